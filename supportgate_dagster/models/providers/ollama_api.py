"""`ollama:MODEL`, through Ollama's own client."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.providers.faults import ServerFault, as_faults, without_login
from supportgate_dagster.models.types import CUT_SHORT, UNFINISHED, Completion, Prompt

if TYPE_CHECKING:
    import httpx
    import ollama


class OllamaProvider:
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self._model = name.partition(":")[2]
        self._settings = settings
        self._host = settings.ollama_host or os.environ.get("OLLAMA_HOST") or "http://127.0.0.1:11434"
        self.address = without_login(self._host)
        self.hosted = (
            self._model.endswith(("-cloud", ":cloud")) or urlsplit(self.address).hostname == "ollama.com"
        )

    def prepare(self) -> None:
        _ = self._client

    def identity(self) -> str:
        with as_faults():
            digests = {str(entry.model).lower(): entry.digest for entry in self._client.list().models}
        wanted = self._model.lower()
        digest = digests.get(wanted) or digests.get(f"{wanted}:latest")
        if not digest:
            raise ServerFault(f"the server has no such model; run `ollama pull {self._model}`", status=404)
        return digest

    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion:
        from ollama import ChatResponse

        body = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "format": schema,
            "options": {
                "temperature": 0,
                "seed": 0,
                "num_ctx": self._settings.context_tokens,
                "num_predict": max_tokens,
            },
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        if not self._settings.reasoning_tokens:
            body["think"] = False
        with as_faults():
            # `chat()` cannot pass `truncate` and `shift`, without which a long prompt is silently cut.
            response = self._client._request(ChatResponse, "POST", "/api/chat", json=body)
        return Completion(
            response.message.content or "",
            response.prompt_eval_count or 0,
            response.eval_count or 0,
            {"stop": None, "length": CUT_SHORT}.get(str(response.done_reason), UNFINISHED),
        )

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with as_faults():
            return self._client.embed(self._model, texts, truncate=True).embeddings

    @cached_property
    def _client(self) -> "ollama.Client":
        import ollama

        return ollama.Client(
            self._host,
            timeout=self._settings.timeout_seconds,
            event_hooks={"response": [_raise_with_headers]},
        )


def _raise_with_headers(response: "httpx.Response") -> None:
    """The client's own error drops Retry-After."""
    if response.is_error:
        response.read()
        raise ServerFault.of_response(response.status_code, response.text, response.headers)

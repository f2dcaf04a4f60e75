"""`ollama:MODEL`, through Ollama's own client."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.network import proxy_options
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.providers.base import Provider
from supportgate_dagster.models.providers.faults import ServerFault, as_faults
from supportgate_dagster.models.types import CUT_SHORT, UNFINISHED, Completion, Prompt

ollama = deferred("ollama")


class OllamaProvider(Provider):
    url_setting, default_url = "ollama_host", "http://127.0.0.1:11434"
    may_truncate = False  # it is told to refuse a long prompt instead

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        self.hosted = name.endswith(("-cloud", ":cloud")) or urlsplit(self.address).hostname == "ollama.com"
        self.thinks = "gpt-oss" in self.model and not settings.reasoning_tokens  # it cannot be told not to

    def connect(self) -> Any:
        hooks = {"response": [_raise_with_headers]}
        return ollama.Client(
            self.url, timeout=self.settings.timeout_seconds, event_hooks=hooks, **proxy_options(self.url)
        )

    def window(self) -> int:
        return self.settings.context_tokens

    def cache_key(self) -> list[Any]:
        return [self.settings.context_tokens]

    def identity(self) -> str:
        with as_faults():
            digests = {str(entry.model).lower(): entry.digest for entry in self.client.list().models}
        wanted = self.model.lower()
        digest = digests.get(wanted) or digests.get(f"{wanted}:latest")
        if not digest:
            raise ServerFault(f"the server has no such model; run `ollama pull {self.model}`", status=404)
        return str(digest)

    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion:
        body = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "format": schema,
            "options": {
                "temperature": 0,
                "seed": 0,
                "num_ctx": self.settings.context_tokens,
                "num_predict": max_tokens,
            },
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        if not self.settings.reasoning_tokens:
            body["think"] = "low" if self.thinks else False
        with as_faults():
            # `chat()` cannot pass `truncate` and `shift`, without which a long prompt is silently cut.
            response = self.client._request(ollama.ChatResponse, "POST", "/api/chat", json=body)
        return Completion(
            response.message.content or "",
            response.prompt_eval_count or 0,
            response.eval_count or 0,
            {"stop": None, "length": CUT_SHORT}.get(str(response.done_reason), UNFINISHED),
            thought=bool(response.message.thinking),
        )

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with as_faults():
            return list(self.client.embed(self.model, texts, truncate=False).embeddings)


def _raise_with_headers(response: Any) -> None:
    """The client's own error drops Retry-After."""
    if response.is_error:
        response.read()
        raise ServerFault.of_response(response)

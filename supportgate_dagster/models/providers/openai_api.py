"""`openai:MODEL`: OpenAI, or any endpoint that speaks its API, through the `openai` SDK."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.providers.faults import (
    ServerFault,
    as_faults,
    require_key,
    require_sdk,
    without_login,
)
from supportgate_dagster.models.types import CUT_SHORT, DECLINED, UNFINISHED, Completion, Prompt

if TYPE_CHECKING:
    import openai

# No one request suits every endpoint. Each of these has a plainer form, for a server that refuses it by name.
NEGOTIABLE = ("max_tokens", "temperature", "response_format")
PROBLEMS = {"stop": None, "length": CUT_SHORT, "content_filter": DECLINED}


class OpenAIProvider:
    hosted = True

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self._model = name.partition(":")[2]
        self._timeout = settings.timeout_seconds
        self._url = (
            settings.openai_base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        )
        self.address = without_login(self._url)
        self._refused: frozenset[str] = frozenset()

    def prepare(self) -> None:
        _ = self._client

    def identity(self) -> str:
        return f"{self.name} at {self.address}"

    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion:
        while True:
            refused = self._refused
            try:
                return self._complete(prompt, schema, max_tokens, refused)
            except ServerFault as fault:
                named = {option for option in NEGOTIABLE if option in str(fault)} - refused
                if fault.status not in (400, 422) or fault.input_problem or not named:
                    raise
                self._refused |= named

    def _complete(
        self, prompt: Prompt, schema: dict[str, Any], max_tokens: int, refused: frozenset[str]
    ) -> Completion:
        options: dict[str, Any] = {
            "max_completion_tokens" if "max_tokens" in refused else "max_tokens": max_tokens
        }
        if "temperature" not in refused:
            options["temperature"] = 0
        if "response_format" in refused:
            options["response_format"] = {"type": "json_object"}
        else:
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            }
        with as_faults():
            response = self._client.chat.completions.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                **options,
            )
            choice, usage = response.choices[0], response.usage
            return Completion(
                str(choice.message.content or ""),
                int(usage.prompt_tokens or 0) if usage else 0,
                int(usage.completion_tokens or 0) if usage else 0,
                DECLINED if choice.message.refusal else PROBLEMS.get(choice.finish_reason, UNFINISHED),
            )

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with as_faults():
            response = self._client.embeddings.create(model=self._model, input=list(texts))
            return [row.embedding for row in sorted(response.data, key=lambda row: row.index)]

    @cached_property
    def _client(self) -> "openai.OpenAI":
        require_sdk("openai")
        import openai

        key = require_key("OPENAI_API_KEY", self.name)
        return openai.OpenAI(api_key=key, base_url=self._url, timeout=self._timeout, max_retries=0)

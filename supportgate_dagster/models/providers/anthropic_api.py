"""`anthropic:MODEL`, through the `anthropic` SDK."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.providers.faults import as_faults, require_key, require_sdk, without_login
from supportgate_dagster.models.types import CUT_SHORT, DECLINED, UNFINISHED, Completion, Prompt

if TYPE_CHECKING:
    import anthropic

PROBLEMS = {"end_turn": None, "max_tokens": CUT_SHORT, "refusal": DECLINED}


class AnthropicProvider:
    hosted = True

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self._model = name.partition(":")[2]
        self._timeout = settings.timeout_seconds
        self._url = (
            settings.anthropic_base_url or os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        )
        self.address = without_login(self._url)

    def prepare(self) -> None:
        _ = self._client

    def identity(self) -> str:
        return f"{self.name} at {self.address}"

    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion:
        from anthropic import transform_schema

        supported = transform_schema(schema)
        with as_faults():
            response = self._client.messages.create(
                model=self._model,
                system=prompt.system,
                messages=[{"role": "user", "content": prompt.user}],
                max_tokens=max_tokens,
                output_config={"format": {"type": "json_schema", "schema": supported}},
            )
            usage = response.usage
            return Completion(
                "".join(block.text for block in response.content if block.type == "text"),
                int(usage.input_tokens + (usage.cache_read_input_tokens or 0)),
                int(usage.output_tokens),
                PROBLEMS.get(str(response.stop_reason), UNFINISHED),
            )

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        raise InputError("Anthropic has no embedding models; choose another encoder.")

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        require_sdk("anthropic")
        import anthropic

        key = require_key("ANTHROPIC_API_KEY", self.name)
        return anthropic.Anthropic(api_key=key, base_url=self._url, timeout=self._timeout, max_retries=0)

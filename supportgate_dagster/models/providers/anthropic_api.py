"""`anthropic:MODEL`, through the `anthropic` SDK."""

from typing import Any

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.models.providers.base import Provider
from supportgate_dagster.models.providers.faults import as_faults
from supportgate_dagster.models.types import CUT_SHORT, DECLINED, UNFINISHED, Completion, Prompt

anthropic = deferred("anthropic")

PROBLEMS = {"end_turn": None, "max_tokens": CUT_SHORT, "refusal": DECLINED}


class AnthropicProvider(Provider):
    url_setting, default_url = "anthropic_base_url", "https://api.anthropic.com"

    def connect(self) -> Any:
        client, key = anthropic.Anthropic, self.key("ANTHROPIC_API_KEY")
        return client(api_key=key, base_url=self.url, timeout=self.settings.timeout_seconds, max_retries=0)

    def complete(self, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> Completion:
        supported = anthropic.transform_schema(schema)
        with as_faults():
            response = self.client.messages.create(
                model=self.model,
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

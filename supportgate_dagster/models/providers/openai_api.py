"""`openai:MODEL`: OpenAI, or any endpoint that speaks its API, through the `openai` SDK."""

from collections.abc import Sequence
from typing import Any

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.models.providers.base import Provider
from supportgate_dagster.models.providers.faults import ServerFault, as_faults
from supportgate_dagster.models.types import CUT_SHORT, DECLINED, UNFINISHED, Completion, Prompt

openai = deferred("openai")

# No one request suits every endpoint. Each of these has a plainer form, for a server that refuses it by name.
NEGOTIABLE = ("max_tokens", "temperature", "response_format")
PROBLEMS = {"stop": None, "length": CUT_SHORT, "content_filter": DECLINED}


class OpenAIProvider(Provider):
    url_setting, default_url = "openai_base_url", "https://api.openai.com/v1"
    _refused: frozenset[str] = frozenset()

    def connect(self) -> Any:
        client, key = openai.OpenAI, self.key("OPENAI_API_KEY")
        return client(api_key=key, base_url=self.url, timeout=self.settings.timeout_seconds, max_retries=0)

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
            response = self.client.chat.completions.create(
                model=self.model,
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
            response = self.client.embeddings.create(model=self.model, input=list(texts))
            return [row.embedding for row in sorted(response.data, key=lambda row: row.index)]

"""The keys of `[systems.NAME]` in `brand.toml`: a bot that the team already runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from supportgate_dagster.core.settings.toml_file import Section

SYSTEM = "system:"  # as in models.drafter = "system:NAME"
SystemName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
AnswerField = Literal["reply", "intent", "confidence", "escalate", "evidence"]


class SystemSettings(Section):
    url: str | None = Field(None, pattern=r"^(https?://|\$\{)")  # ${NAME} is an environment variable
    python: str | None = Field(None, pattern=r"^[\w.]+:[\w.]+$")
    version: str | int | float = ""  # answers are cached by it
    headers: dict[str, str] = Field(default_factory=dict)  # ${NAME} again
    body: JsonValue = None  # with {text} and the like inside its strings; None sends the message as it is
    fields: dict[AnswerField, str] = Field(default_factory=dict)  # dotted paths into the answer
    concurrency: int | None = Field(None, ge=1, le=64)  # None: 4 for a URL, and 1 for a function
    requests_per_minute: float | None = Field(None, gt=0)
    timeout_seconds: float = Field(60, gt=0)
    retries: int = Field(2, ge=0, le=10)

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.url is None) == (self.python is None):
            raise ValueError('give either url or python = "module:function"')
        return self

    @property
    def identity(self) -> dict[str, object]:
        """What determines the answers. Secrets and the pace of calls do not."""
        return self.model_dump(include={"url", "python", "version", "body", "fields"})

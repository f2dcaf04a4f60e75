"""The keys of `[systems.NAME]` in `brand.toml`: a bot that the team already runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from supportgate_dagster.core.settings.toml_file import Section

SYSTEM = "system:"  # as in models.drafter = "system:NAME"
SystemName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
AnswerField = Literal["reply", "intent", "confidence", "escalate", "evidence", "calls", "messages"]


class SystemSettings(Section):
    url: str | None = Field(None, pattern=r"^(https?://|\$\{)")
    """Gets a POST of JSON. `${NAME}` in it is an environment variable."""
    python: str | None = Field(None, pattern=r"^[\w.]+:[\w.]+$")
    """Or `module:function`: in the brand's folder, the home, the working folder, or installed."""
    version: str | int | float = ""
    """Answers are cached by it. Without one, an edit to a function's own file is a change."""
    headers: dict[str, str] = Field(default_factory=dict)
    """For a URL. `${NAME}` in a value is an environment variable."""
    body: JsonValue = None
    """A template for the request. By default the message is sent as it is."""
    fields: dict[AnswerField, str] = Field(default_factory=dict)
    """For each field, a dotted path into the answer or into each streamed event. By default its name."""
    concurrency: int | None = Field(None, ge=1, le=64)
    """Calls at once. By default 4 for a URL, and 1 for a function."""
    requests_per_minute: float | None = Field(None, gt=0)
    """Spaces the calls."""
    timeout_seconds: float = Field(60, gt=0)
    """The deadline of one call to a URL. A function has none."""
    retries: int = Field(2, ge=0, le=10)
    """Further attempts after a call fails."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.url is None) == (self.python is None):
            raise ValueError('give either url or python = "module:function"')
        return self

    @property
    def identity(self) -> dict[str, object]:
        """What determines the answers. Secrets and the pace of calls do not."""
        return self.model_dump(include={"url", "python", "version", "body", "fields"})

"""The keys of `[logs.NAME]` in `brand.toml`: the conversations that a team's bot has had."""

from datetime import date
from typing import Self

from pydantic import Field, model_validator

from supportgate_dagster.core.settings.toml_file import Section


class LogSettings(Section):
    files: tuple[str, ...] = ()
    """Files, folders or zips of the log: absolute, or relative to the brand's folder."""
    desk: bool = False
    """Also read the bot's turns in the history that is pulled from the connected desk."""
    versions: dict[str, date] = Field(default_factory=dict)
    """A version = its first day (UTC), for conversations that have a time and name no version."""
    hand_over_tools: tuple[str, ...] = ()
    """Tools that hand a conversation to a person, where their names do not say so."""
    random_score: str | None = None
    """A score in Langfuse that people gave to conversations drawn at random. It then counts as a review."""
    criteria: tuple[str, ...] = ()
    """What a good conversation does, in plain words, for `models.judge`. They never count towards a go."""
    judged: int = Field(200, ge=1)
    """How many random conversations the judge reads. It also reads up to as many reviewed ones."""
    keep_days: int | None = Field(None, ge=1, le=36_500)
    """Older conversations are not read, and leave the build. By default they stay as long as the files do."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.files or self.desk):
            raise ValueError("give files, or desk = true")
        return self

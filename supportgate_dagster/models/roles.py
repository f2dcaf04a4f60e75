"""The models that a brand's settings name, role by role."""

from functools import cached_property
from typing import Any

from upath import UPath

from supportgate_dagster.home.settings import EMBEDDED, ModelSettings
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.minilm import MiniLM

_MINILM = MiniLM()


class Models:
    def __init__(self, settings: ModelSettings, cache: UPath | None) -> None:
        self.settings = settings
        self._cache = cache

    @cached_property
    def encoder(self) -> Encoder:
        if self.settings.encoder != EMBEDDED:
            raise NotImplementedError
        return Encoder(_MINILM, self._cache)

    def chat(self, role: str) -> Any:
        if getattr(self.settings, role) != EMBEDDED:
            raise NotImplementedError

    def warnings(self) -> list[str]:
        return []

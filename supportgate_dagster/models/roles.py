"""The models that a brand's settings name, role by role. Nothing is loaded or called until it is used."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel
from upath import UPath

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.settings.brand import EMBEDDED, ModelSettings
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.connection import Connection
from supportgate_dagster.models.encoder import SAMPLE_TEXT, Encoder
from supportgate_dagster.models.families import family_of
from supportgate_dagster.models.minilm import MiniLM
from supportgate_dagster.models.providers import PROVIDERS
from supportgate_dagster.models.served_embedder import ServedEmbedder
from supportgate_dagster.models.types import Prompt

CHAT_ROLES = ("classifier", "drafter", "judge", "diagnoser")

_MINILM = MiniLM()  # one copy of the weights, for every brand and step in the process


class Models:
    """With `cache=None`, as in live serving, no text or answer is read from or written to disk."""

    def __init__(self, settings: ModelSettings, cache: UPath | None) -> None:
        self.settings = settings
        self._cache = cache
        self._chats: dict[str, Chat] = {}

    @cached_property
    def encoder(self) -> Encoder:
        name = self.settings.encoder
        return Encoder(_MINILM if name == EMBEDDED else ServedEmbedder(self._connect(name)), self._cache)

    def chat(self, role: str) -> Chat | None:
        """The role's language model, or None where the role is embedded."""
        name: str = getattr(self.settings, role)
        if name == EMBEDDED:
            return None
        if name not in self._chats:
            self._chats[name] = Chat(self._connect(name), self._cache)
        return self._chats[name]

    def warnings(self) -> list[str]:
        judge = self.settings.judge
        writers = {"drafter": self.settings.drafter, "diagnoser": self.settings.diagnoser}
        return [
            f"The judge ({judge}) and the {role} ({name}) are both of the {family_of(judge)} family, "
            "so the judge's scores may be too kind. Choose a judge from another family."
            for role, name in writers.items()
            if EMBEDDED not in (judge, name) and family_of(name) == family_of(judge)
        ]

    def probe(self) -> list[tuple[str, str, str | None]]:
        """(role, model, error) from one real call to each model. A replay only looks in the cache."""
        names: dict[str, str] = {role: getattr(self.settings, role) for role in CHAT_ROLES}
        names = {role: name for role, name in names.items() if name != EMBEDDED}
        errors = {name: self._error_of(name, chat=True) for name in dict.fromkeys(names.values())}
        encoder = self.settings.encoder
        rows = [("encoder", encoder, self._error_of(encoder, chat=False))]
        return rows + [(role, name, errors[name]) for role, name in names.items()]

    def _error_of(self, name: str, chat: bool) -> str | None:
        try:
            if name == EMBEDDED:
                _MINILM.embed([SAMPLE_TEXT])
            elif self.settings.replay:
                _ = self._connect(name).identity
            else:
                connection = Models(self.settings, None)._connect(name)
                _ = connection.identity
                if chat:
                    Chat(connection, None).ask(
                        Prompt("This is a test.", 'Answer {"status": "ok"}'), Probe, 32
                    )
                else:
                    ServedEmbedder(connection).embed([SAMPLE_TEXT])
        except SupportgateError as error:
            return str(error)
        return None

    def _connect(self, name: str) -> Connection:
        return Connection(PROVIDERS[name.partition(":")[0]](name, self.settings), self.settings, self._cache)


class Probe(BaseModel):
    status: Literal["ok"]

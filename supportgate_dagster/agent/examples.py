"""Replies that people approved while teaching, which a language model is shown for similar messages."""

import io
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import compress
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from supportgate_dagster.agent.types import Case
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.knowledge.vectors import message_vectors, rescaled
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors

FILE = "examples.npz"  # of the lessons, and of a release
SHOWN, SIMILAR = 3, 0.5


@dataclass(frozen=True)
class Example:
    """Of the message, only a key and a vector are kept."""

    reply: str  # without its customer's name and details
    wording: str  # the key of the reply as it was reviewed
    answers: tuple[str, ...]  # the ids of those that it rests on
    message: str
    conversation: str | None
    fold: int | None


_ROWS = TypeAdapter(tuple[Example, ...])


@dataclass(frozen=True, eq=False)
class Examples:
    rows: tuple[Example, ...] = ()
    vectors: Vectors = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def like(self, case: Case, encoder: Encoder, held: Collection[str]) -> list[str]:
        """The replies to the closest other messages. `held` are the ids of answers that may not be used."""
        if not self.rows:
            return []
        own = {message_key(case.message.text), message_key(case.message.arrived.as_sent)}
        similarities = rescaled(self.vectors @ message_vectors([case.message], encoder)[0], encoder).round(4)
        order = np.argsort(-similarities, kind="stable")
        usable = (
            each.reply
            for each in (self.rows[row] for row in order[similarities[order] >= SIMILAR])
            if each.message not in own
            and (each.conversation is None or each.conversation != case.conversation)
            and each.wording not in case.withdrawn.wordings
            and not any(answer in held for answer in each.answers)
        )
        return list(dict.fromkeys(usable))[:SHOWN]

    def without(self, is_unwanted: Callable[[Example], bool]) -> Self:
        kept = np.array([not is_unwanted(each) for each in self.rows], bool)
        return type(self)(tuple(compress(self.rows, kept)), self.vectors[kept])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer, rows=np.frombuffer(_ROWS.dump_json(self.rows), np.uint8), vectors=self.vectors
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        return cls(_ROWS.validate_json(stored["rows"].tobytes()), stored["vectors"])


NO_EXAMPLES = Examples()

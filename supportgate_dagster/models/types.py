"""What callers hand to a model, and what they get back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Vectors = NDArray[np.float32]
Schema = TypeVar("Schema", bound=BaseModel)

CUT_SHORT = "the answer reached its token limit"
DECLINED = "the model declined to answer"
UNFINISHED = "the server did not finish the answer"


@dataclass(frozen=True, slots=True)
class Usage:
    """What real model calls took. A cached answer carries the figures of the call that made it."""

    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # dollars; None where a hosted model has no price in brand.toml

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.seconds + other.seconds,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str


@dataclass(frozen=True)
class Reply(Generic[Schema]):
    value: Schema
    usage: Usage


class Embedder(Protocol):
    """A model that turns texts into vectors, without any cache."""

    name: str
    chunk_size: int  # how many texts take a few seconds, which is all that a killed run loses

    def identity(self) -> str:
        """Changes whenever the vectors would."""

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, float]:
        """The vectors, of any length, and the sum of the seconds that each text took."""


@dataclass(frozen=True, slots=True)
class Completion:
    """What a server wrote, before it is checked."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    problem: str | None = None  # why it is unusable, whatever the text says

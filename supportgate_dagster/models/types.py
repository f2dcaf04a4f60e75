"""What callers hand to a model, and what they get back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from supportgate_dagster.agent.types import Usage

Vectors = NDArray[np.float32]
Schema = TypeVar("Schema", bound=BaseModel)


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

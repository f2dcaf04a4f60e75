"""What callers hand to a model, and what they get back."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator

from supportgate_dagster.core.errors import ModelError

Vectors = NDArray[np.float32]
Schema = TypeVar("Schema", bound=BaseModel)
# For a field that a model may leave empty. Where nothing enforces the schema, some write null.
OptionalText = Annotated[str, BeforeValidator(lambda value: value or "")]

CUT_SHORT = "the answer was cut off at its token limit"
DECLINED = "the model declined to answer"
UNFINISHED = "the server did not finish the answer"
INVALID_JSON = "the server found that the answer does not fit its schema"
TOO_LONG = "the prompt does not fit the model's context window"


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
    public: frozenset[str] = frozenset()  # the brand's own addresses and numbers, which are never masked


@dataclass(frozen=True)
class Reply(Generic[Schema]):
    value: Schema
    usage: Usage


class Unusable(ModelError):
    """An answer that cannot be used. It was paid for all the same."""

    def __init__(self, model: str, problem: str, usage: Usage) -> None:
        super().__init__(f"{model}: {problem}")
        self.problem, self.usage = problem, usage


@dataclass(frozen=True, slots=True)
class Completion:
    """What a server wrote, before it is checked."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    problem: str | None = None  # why it is unusable, whatever the text says
    thought: bool = False  # the response shows that the model thought first
    estimated: bool = False  # the server gave no token counts
    cache_write_tokens: int = 0  # those of the input that the provider put in its prompt cache

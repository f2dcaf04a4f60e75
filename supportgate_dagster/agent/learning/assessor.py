"""The trained model as it is released: it gives each message an intent, a confidence and a risk."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.types import Assessment
from supportgate_dagster.history.text import plain
from supportgate_dagster.messages import Message


@dataclass(frozen=True)
class Assessor:
    intents: tuple[str, ...]
    weights: NDArray[Any]
    bias: NDArray[Any]
    unsafe_share: NDArray[Any]

    def affinity(self, vectors: NDArray[Any]) -> NDArray[Any]:
        scores = np.einsum("nd,dk->nk", vectors, self.weights) + self.bias
        scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        return scores / scores.sum(axis=1, keepdims=True)

    def assess(self, messages: Sequence[Message], encoder: Any, chat: Any = None) -> list[Assessment]:
        if not messages:
            return []
        texts = [plain(message.text) for message in messages]
        return [
            Assessment(
                self.intents[row.argmax()],
                float(row.max()),
                float(1 - row.max() * (1 - row @ self.unsafe_share)),
                tuple(row.tolist()),
                None if text else "empty",
            )
            for text, row in zip(texts, self.affinity(encoder.encode(texts)), strict=True)
        ]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **{**vars(self), "intents": np.array(self.intents)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        return cls(
            tuple(stored["intents"].tolist()), stored["weights"], stored["bias"], stored["unsafe_share"]
        )

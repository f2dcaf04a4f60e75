"""An `ollama:` or `openai:` model as the encoder."""

from collections.abc import Sequence

import numpy as np

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.models.connection import CHARS_PER_TOKEN, Connection
from supportgate_dagster.models.embedder import Embedder, split
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import fingerprint

MAX_CHARS = 2000  # of one input; a server that takes less says so, and the text is split further


class ServedEmbedder(Embedder):
    chunk_size = 64

    def __init__(self, connection: Connection) -> None:
        self.name = connection.provider.name
        self._connection = connection

    def identity(self) -> str:
        return fingerprint([self._connection.identity, MAX_CHARS])

    def windows(self, text: str, prefix: str) -> list[str]:
        """Masked first, since a split could part a phone number."""
        return split(
            mask(text) if self._connection.provider.hosted else text, lambda part: len(part) <= MAX_CHARS
        )

    def embed(self, texts: Sequence[str], prefix: str = "") -> tuple[Vectors, float]:
        """Where the server finds a text too long, finds that text and embeds it in halves."""
        texts = [text.strip() for text in texts]
        try:
            return self._embed([prefix + text for text in texts])
        except ModelError as error:
            if len(texts) == 1 and len(texts[0]) < 64:
                raise ModelUnavailableError(f"{self.name} refuses even a short text: {error}") from None
        if len(texts) > 1:
            first, seconds = self.embed(texts[: len(texts) // 2], prefix)
            second, more = self.embed(texts[len(texts) // 2 :], prefix)
            return np.vstack([first, second]), seconds + more
        parts = split(texts[0], lambda part: len(part) < len(texts[0]))
        vectors, seconds = self.embed(parts, prefix)
        return vectors.mean(axis=0, keepdims=True), seconds

    def _embed(self, texts: list[str]) -> tuple[Vectors, float]:
        connection = self._connection
        cost = connection.cost(sum(map(len, texts)) // CHARS_PER_TOKEN, 0)
        with connection.budget.reserve(cost or 0):
            rows, seconds = connection.call(lambda: connection.provider.embed(texts))
            connection.budget.charge(cost)
        try:
            vectors = np.array(rows, np.float32)
        except (ValueError, TypeError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise ModelUnavailableError(f"{self.name} did not give one vector for each text.")
        return vectors, seconds

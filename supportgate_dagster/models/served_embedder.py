"""An `ollama:` or `openai:` model as the encoder."""

from collections.abc import Sequence

import numpy as np

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.models.connection import Connection
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import fingerprint

MAX_CHARS = 2000  # as with the embedded encoder, a long text is known by its beginning


class ServedEmbedder:
    chunk_size = 64

    def __init__(self, connection: Connection) -> None:
        self.name = connection.provider.name
        self._connection = connection

    def identity(self) -> str:
        return fingerprint([self._connection.identity, MAX_CHARS])

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, float]:
        hosted = self._connection.provider.hosted
        rows, seconds = self._rows([(mask(text) if hosted else text).strip()[:MAX_CHARS] for text in texts])
        try:
            vectors = np.array(rows, np.float32)
        except (ValueError, TypeError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise ModelUnavailableError(f"{self.name} did not give one vector for each text.")
        return vectors, seconds

    def _rows(self, texts: list[str]) -> tuple[list[Sequence[float]], float]:
        """Where the server finds a text too long, find that text and halve it until it fits."""
        try:
            rows, seconds = self._connection.call(lambda: self._connection.provider.embed(texts))
        except ModelError as error:
            if len(texts) > 1:
                halves = self._rows(texts[: len(texts) // 2]), self._rows(texts[len(texts) // 2 :])
                return halves[0][0] + halves[1][0], halves[0][1] + halves[1][1]
            if len(texts[0]) < 64:
                raise ModelUnavailableError(f"{self.name} refuses even a short text: {error}") from None
            return self._rows([texts[0][: len(texts[0]) // 2]])
        return list(rows), seconds

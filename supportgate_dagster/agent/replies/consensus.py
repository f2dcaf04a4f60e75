"""What a brand's agents agree on saying to a message like this one, pooled over the whole index.

One past reply may answer a detail that the new message lacks. A ridge regression from a message's vector to
its reply's words keeps what many similar exchanges share, and needs no reply to be embedded.
"""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.models.types import Vectors

sparse = deferred("scipy.sparse")

MIN_REPLIES = 3  # a word in fewer says nothing about agreement
MAX_WORDS = 2500
RIDGE = 3.0
# How much of what agents say to every message is expected. More would favour stock phrases.
STOCK_SHARE = 0.25
ECHO_WEIGHT = 0.3  # of the message's own words


@dataclass(frozen=True, eq=False)
class Consensus:
    columns: dict[str, int]
    rarity: Vectors  # each word's inverse document frequency
    weights: Vectors  # words by dimensions
    offset: Vectors

    def expected(self, text: str, vector: Vectors) -> Vectors:
        """A weight for each word that a reply to this message might use."""
        expected = unit(self.weights @ vector + self.offset)
        columns, weights = self._weighted(text)
        expected[columns] += ECHO_WEIGHT * weights
        return expected

    def agreement(self, reply: str, expected: Vectors) -> float:
        columns, weights = self._weighted(reply)
        return float(expected[columns] @ weights)

    def _weighted(self, text: str) -> tuple[list[int], Vectors]:
        columns = sorted(self.columns[word] for word in content_words(text) if word in self.columns)
        return columns, unit(self.rarity[columns])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        words = np.array(list(self.columns), dtype=str)
        np.savez(buffer, words=words, rarity=self.rarity, weights=self.weights, offset=self.offset)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        columns = {word: column for column, word in enumerate(stored["words"].tolist())}
        return cls(columns, stored["rarity"], stored["weights"], stored["offset"])


def learn_consensus(vectors: Vectors, worded: Sequence[frozenset[str]]) -> Consensus:
    """`worded` has the `content_words` of each reply."""
    counts = Counter(chain.from_iterable(worded))
    common = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_WORDS]
    columns = {word: column for column, word in enumerate(common) if counts[word] >= MIN_REPLIES}
    if not columns:
        empty = np.zeros(0, np.float32)
        return Consensus(columns, empty, np.zeros((0, vectors.shape[1]), np.float32), empty)
    rarity = (1 + np.log([len(worded) / counts[word] for word in columns])).astype(np.float32)
    targets = _tfidf(worded, columns, rarity).T

    centre, stock = vectors.mean(axis=0, dtype=np.float64), np.ravel(targets.mean(axis=1))
    scatter = vectors.T @ vectors - len(worded) * np.outer(centre, centre)
    covariance = targets @ vectors - len(worded) * np.outer(stock, centre)
    weights = np.linalg.solve(scatter + RIDGE * np.eye(len(centre)), covariance.T).T
    offset = STOCK_SHARE * stock - weights @ centre
    return Consensus(columns, rarity, np.ascontiguousarray(weights, np.float32), offset.astype(np.float32))


def _tfidf(worded: Sequence[frozenset[str]], columns: dict[str, int], rarity: Vectors) -> Any:
    """A sparse row of length 1 for each reply. By hand, to spare a run the import of scikit-learn."""
    found = [sorted(columns[word] for word in words if word in columns) for words in worded]
    rows = np.repeat(np.arange(len(found)), list(map(len, found)))
    used = np.fromiter(chain.from_iterable(found), int)
    weights = rarity[used] / np.sqrt(np.bincount(rows, rarity[used] ** 2))[rows]
    return sparse.csr_matrix((weights, (rows, used)), (len(found), len(columns)), np.float32)

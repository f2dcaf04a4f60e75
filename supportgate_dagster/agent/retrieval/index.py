"""Search of a brand's past exchanges for the evidence on which a draft rests."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.vocabulary import Vocabulary
from supportgate_dagster.agent.retrieval.scan import DECIMALS, Scanner
from supportgate_dagster.agent.retrieval.table import read_table, vectors_of
from supportgate_dagster.agent.retrieval.vectors import message_vectors
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.errors import SupportgateError
from supportgate_dagster.messages import Message
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import AnyPath

if TYPE_CHECKING:
    from supportgate_dagster.models.encoder import Encoder

Affinity = Callable[[Vectors], NDArray[Any]]  # from vectors to the probability of each intent

VOCABULARY_FILE = "vocabulary.json"
CANDIDATES = 12  # conversations that compete for the k places, beyond k
INTENT_WEIGHT = 0.1  # the cosine that a certain match of intent is worth
ROWS_A_CONVERSATION = 4


class Index:
    """A table read once into memory. Nothing is written, and no customer's text enters a query."""

    def __init__(
        self,
        conversation_ids: Sequence[str],
        texts: Sequence[str],
        replies: Sequence[str],
        vectors: Vectors,
        vocabulary: Vocabulary,
    ) -> None:
        self.vocabulary = vocabulary
        self._conversation_ids = conversation_ids
        self._texts = texts
        self._replies = replies
        self._scanner = Scanner(vectors)

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        table = read_table(folder, ("conversation_id", "text", "reply", "vector"))
        return cls(
            table["conversation_id"].to_pylist(),
            table["text"].to_pylist(),
            table["reply"].to_pylist(),
            vectors_of(table),
            Vocabulary.from_json((folder / VOCABULARY_FILE).read_bytes()),
        )

    def __len__(self) -> int:
        return len(self._texts)

    def search(
        self,
        messages: Sequence[Message],
        encoder: "Encoder",
        k: int,
        intent_probabilities: Sequence[Sequence[float]] | NDArray[Any] | None = None,
        affinity: Affinity | None = None,
        exact: bool = False,
    ) -> list[list[Evidence]]:
        """For each message, up to k exchanges from as many conversations, closest first.

        The nearest exchange is always among them, since the evidence rule reads its similarity. Given the
        messages' `intent_probabilities` and an `affinity`, the other places favour exchanges of the same
        intent. `exact` compares every vector in full, to measure the usual search against.
        """
        if k == 0 or not messages or len(self) == 0:
            return [[] for _ in messages]
        queries = message_vectors(messages, encoder)
        if queries.shape[1] != self._scanner.vectors.shape[1]:
            raise SupportgateError(f"The index was not built with {encoder.name}. Run `supportgate run`.")
        found = []
        for position, query in enumerate(queries):
            candidates = self._candidates(query, k + CANDIDATES, exact)
            if affinity is not None and intent_probabilities is not None and len(candidates) > k > 1:
                candidates = self._favour_intent(candidates, intent_probabilities[position], affinity, k)
            found.append([self._evidence(row, similarity) for row, similarity in candidates[:k]])
        return found

    def closest_elsewhere(self, row: int) -> float | None:
        """The similarity that this exchange's message would have found, had it come as a new one."""
        own = self._conversation_ids[row]
        closest = self._candidates(self._scanner.vectors[row], 2, exact=False)
        return next(
            (similarity for other, similarity in closest if self._conversation_ids[other] != own), None
        )

    def _candidates(self, query: Vectors, count: int, exact: bool) -> list[tuple[int, float]]:
        """The closest row of each of the closest conversations, with its similarity."""
        if not query.any():
            return []
        wanted = count * ROWS_A_CONVERSATION
        while True:
            rows, similarities = self._scanner.nearest(query, wanted, exact)
            closest: dict[str, tuple[int, float]] = {}
            for row, similarity in zip(rows.tolist(), similarities.tolist(), strict=True):
                closest.setdefault(self._conversation_ids[row], (row, round(similarity, DECIMALS)))
                if len(closest) == count:
                    break
            if len(closest) == count or wanted >= len(self):
                return list(closest.values())
            wanted *= 8  # a few long conversations filled the list

    def _favour_intent(
        self,
        candidates: list[tuple[int, float]],
        probabilities: Sequence[float] | NDArray[Any],
        affinity: Affinity,
        k: int,
    ) -> list[tuple[int, float]]:
        if len(probabilities) == 0:
            return candidates
        nearest, *others = candidates
        same_intent = affinity(self._scanner.vectors[[row for row, _ in others]]) @ np.asarray(probabilities)
        scores = np.array([similarity for _, similarity in others]) + INTENT_WEIGHT * same_intent
        chosen = np.argsort(-scores.round(DECIMALS), kind="stable")[: k - 1]
        return [nearest, *(others[place] for place in sorted(chosen))]

    def _evidence(self, row: int, similarity: float) -> Evidence:
        return Evidence(self._conversation_ids[row], self._texts[row], self._replies[row], similarity)

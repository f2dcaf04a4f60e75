"""Search of a brand's past exchanges for the evidence on which a draft rests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.choosing import Candidate, ranked
from supportgate_dagster.agent.replies.cleaning import clean_reply, thread_words
from supportgate_dagster.agent.replies.consensus import Consensus
from supportgate_dagster.agent.replies.purpose import asks_or_complains, only_cheers
from supportgate_dagster.agent.replies.vocabulary import Vocabulary
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.knowledge.scan import DECIMALS, Scanner
from supportgate_dagster.knowledge.snapshot import read_snapshot
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath

if TYPE_CHECKING:
    from supportgate_dagster.models.encoder import Encoder

Affinity = Callable[[Vectors], NDArray[Any]]  # from vectors to the probability of each intent
Nearest = list[tuple[int, float]]  # rows and their similarities, closest first

VOCABULARY_FILE = "vocabulary.json"
CONSENSUS_FILE = "consensus.npz"
# Beyond k: the conversations that compete for the k places, and those whose replies are cleaned to decide.
CANDIDATES, FINALISTS = 13, 1
MAX_GAP = 0.2  # a message this much less similar than the nearest is about something else
# The similarity that a certain match of intent is worth, and full agreement with the consensus.
INTENT_WEIGHT, CONSENSUS_WEIGHT = 0.1, 1.5
CHEER_PENALTY = 0.3  # a vector hardly tells praise from a complaint, or from a request with "Thanks!"
ROWS_A_CONVERSATION = 4


@dataclass(frozen=True, eq=False)
class Index:
    """A table read once into memory. Nothing is written, and no customer's text enters a query."""

    conversation_ids: Sequence[str]
    texts: Sequence[str]
    replies: Sequence[str]
    scanner: Scanner
    vocabulary: Vocabulary
    consensus: Consensus

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        rows = read_snapshot(folder)
        vectors = np.asarray(rows["vector"].flatten()).reshape(len(rows), rows["vector"].type.list_size)
        return cls(
            rows["conversation_id"].to_pylist(),
            rows["text"].to_pylist(),
            rows["reply"].to_pylist(),
            Scanner(vectors),
            Vocabulary.from_json((folder / VOCABULARY_FILE).read_bytes()),
            Consensus.from_bytes((folder / CONSENSUS_FILE).read_bytes()),
        )

    def __len__(self) -> int:
        return len(self.texts)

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

        The nearest exchange is always among them, since the evidence rule reads its similarity. The other
        places go to close ones whose replies suit the message best and, given the messages'
        `intent_probabilities` and an `affinity`, which share its intent. `exact` compares every vector in
        full, to measure the usual search against.
        """
        if k == 0 or not messages or len(self) == 0:
            return [[] for _ in messages]
        queries = message_vectors(messages, encoder)
        if queries.shape[1] != self.scanner.vectors.shape[1]:
            raise SupportgateError(f"The index was not built with {encoder.name}. Run `supportgate run`.")
        found = []
        for position, (message, query) in enumerate(zip(messages, queries, strict=True)):
            nearest = self.nearest(query, k + CANDIDATES if k > 1 else 1, exact)
            nearest[k:] = [each for each in nearest[k:] if each[1] >= nearest[0][1] - MAX_GAP]
            same_intent = np.zeros(len(nearest))
            if affinity and intent_probabilities is not None and len(intent_probabilities[position]):
                vectors = self.scanner.vectors[[row for row, _ in nearest]]
                same_intent = affinity(vectors) @ np.asarray(intent_probabilities[position])
            found.append(self._best(message, query, nearest, same_intent.tolist(), k))
        return found

    def nearest(self, query: Vectors, count: int, exact: bool = False) -> Nearest:
        """The closest row of each of the closest conversations."""
        if not query.any():
            return []
        wanted = count * ROWS_A_CONVERSATION
        while True:
            rows, similarities = self.scanner.nearest(query, wanted, exact)
            closest: dict[str, tuple[int, float]] = {}
            for row, similarity in zip(rows.tolist(), similarities.tolist(), strict=True):
                closest.setdefault(self.conversation_ids[row], (row, round(similarity, DECIMALS)))
            if len(closest) >= count or wanted >= len(self):
                return list(closest.values())[:count]
            wanted *= 8  # a few long conversations filled the list

    def _best(
        self, message: Message, query: Vectors, nearest: Nearest, same_intent: list[float], k: int
    ) -> list[Evidence]:
        expected, new_words = self.consensus.expected(message.text, query), thread_words(message)
        is_trouble = asks_or_complains(message.text)
        place_of = {self.conversation_ids[row]: place for place, (row, _) in enumerate(nearest)}

        def candidate(place: int, cleaned: bool) -> Candidate:
            row, similarity = nearest[place]
            text, reply = self.texts[row], self.replies[row]
            said = clean_reply(reply, text, self.vocabulary, new_words) if cleaned else reply
            fit = CONSENSUS_WEIGHT * self.consensus.agreement(said, expected)
            fit += INTENT_WEIGHT * same_intent[place] - CHEER_PENALTY * (is_trouble and only_cheers(said))
            source = Evidence(self.conversation_ids[row], text, reply, similarity, round(fit, 3))
            return Candidate(source, said)

        def best_first(candidates: list[Candidate]) -> list[int]:
            return [place_of[each.source.conversation_id] for each in ranked(candidates)]

        if not nearest:
            return []
        # Cleaning is the dear step, so the replies are first ranked as they were written.
        promising = best_first([candidate(place, cleaned=False) for place in range(len(nearest))])
        finalists = {place: candidate(place, cleaned=True) for place in {0, *promising[: k + FINALISTS]}}
        usable = best_first([each for _, each in sorted(finalists.items()) if each.text])
        places = list(dict.fromkeys([0, *usable, *sorted(finalists)]))[:k]
        return [finalists[place].source for place in sorted(places)]

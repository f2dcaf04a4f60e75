"""Search of a brand's past exchanges for the evidence on which a draft rests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.choosing import Candidate, ranked
from supportgate_dagster.agent.replies.cleaning import clean_reply, thread_words
from supportgate_dagster.agent.replies.consensus import Consensus
from supportgate_dagster.agent.replies.purpose import asks_or_complains, only_cheers
from supportgate_dagster.agent.replies.vocabulary import Vocabulary
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.documents import Document
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.knowledge.index import Index, Nearest
from supportgate_dagster.knowledge.table import EXCHANGES, read_table
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath

Affinity = Callable[[Vectors], NDArray[Any]]  # from vectors to the probability of each intent

VOCABULARY_FILE = "vocabulary.json"
CONSENSUS_FILE = "consensus.npz"
# Beyond k: the conversations that compete for the k places, and those whose replies are cleaned to decide.
CANDIDATES, FINALISTS = 13, 1
MAX_GAP = 0.2  # a message this much less similar than the nearest is about something else
# The similarity that a certain match of intent is worth, and full agreement with the consensus.
INTENT_WEIGHT, CONSENSUS_WEIGHT = 0.1, 1.5
CHEER_PENALTY = 0.3  # a vector hardly tells praise from a complaint, or from a request with "Thanks!"


@dataclass(frozen=True, eq=False)
class PastReplies:
    index: Index
    vocabulary: Vocabulary
    consensus: Consensus

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        rows, vectors = read_table(folder, EXCHANGES, ["exchange_id", "conversation_id", "text", "reply"])
        return cls(
            Index(list(map(Document, *rows.values())), vectors),
            Vocabulary.from_json((folder / VOCABULARY_FILE).read_bytes()),
            Consensus.from_bytes((folder / CONSENSUS_FILE).read_bytes()),
        )

    def __len__(self) -> int:
        return len(self.index.documents)

    def search(
        self,
        messages: Sequence[Message],
        encoder: Encoder,
        k: int,
        intent_probabilities: Sequence[Sequence[float]] | NDArray[Any] | None = None,
        affinity: Affinity | None = None,
    ) -> list[list[Evidence]]:
        """For each message, up to k exchanges from as many conversations, closest first.

        The nearest exchange is always among them, since the evidence rule reads its similarity. The other
        places go to close ones whose replies suit the message best and, given the messages'
        `intent_probabilities` and an `affinity`, which share its intent.
        """
        if k == 0 or not messages or len(self) == 0:
            return [[] for _ in messages]
        queries = message_vectors(messages, encoder)
        if queries.shape[1] != self.index.vectors.shape[1]:
            raise SupportgateError(f"The index was not built with {encoder.name}. Run `supportgate run`.")
        found = []
        for position, (message, query) in enumerate(zip(messages, queries, strict=True)):
            nearest = self.index.nearest(query, k + CANDIDATES if k > 1 else 1)
            nearest[k:] = [each for each in nearest[k:] if each[1] >= nearest[0][1] - MAX_GAP]
            same_intent = np.zeros(len(nearest))
            if affinity and intent_probabilities is not None and len(intent_probabilities[position]):
                vectors = self.index.vectors[[row for row, _ in nearest]]
                same_intent = affinity(vectors) @ np.asarray(intent_probabilities[position])
            found.append(self._best(message, query, nearest, same_intent.tolist(), k))
        return found

    def _best(
        self, message: Message, query: Vectors, nearest: Nearest, same_intent: list[float], k: int
    ) -> list[Evidence]:
        expected, new_words = self.consensus.expected(message.text, query), thread_words(message)
        is_trouble = asks_or_complains(message.text)
        documents = [self.index.documents[row] for row, _ in nearest]
        place_of = {document.parent_id: place for place, document in enumerate(documents)}

        def candidate(place: int, cleaned: bool) -> Candidate:
            past, similarity = documents[place], nearest[place][1]
            said = clean_reply(past.reply, past.text, self.vocabulary, new_words) if cleaned else past.reply
            fit = CONSENSUS_WEIGHT * self.consensus.agreement(said, expected)
            fit += INTENT_WEIGHT * same_intent[place] - CHEER_PENALTY * (is_trouble and only_cheers(said))
            source = Evidence(past.parent_id, past.text, past.reply, similarity, round(fit, 3))
            return Candidate(source, said)

        def best_first(candidates: list[Candidate]) -> list[int]:
            return [place_of[each.source.conversation_id] for each in ranked(candidates)]

        if not nearest:
            return []
        # Cleaning is slow, so the replies are first ranked as they were written.
        promising = best_first([candidate(place, cleaned=False) for place in range(len(nearest))])
        finalists = {place: candidate(place, cleaned=True) for place in {0, *promising[: k + FINALISTS]}}
        usable = best_first([each for _, each in sorted(finalists.items()) if each.text])
        places = list(dict.fromkeys([0, *usable, *sorted(finalists)]))[:k]
        return [finalists[place].source for place in sorted(places)]

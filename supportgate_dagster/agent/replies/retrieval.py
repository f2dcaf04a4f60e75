"""Search of a brand's past exchanges for the evidence on which a draft rests."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.addressing import stray_names
from supportgate_dagster.agent.replies.choosing import ranked
from supportgate_dagster.agent.replies.cleaning import CleanedReplies, clean_reply, is_fragment
from supportgate_dagster.agent.replies.consensus import Consensus
from supportgate_dagster.agent.replies.exchanges import DERIVED, GIVEN, describe
from supportgate_dagster.agent.replies.masking import masked
from supportgate_dagster.agent.replies.purpose import asks_or_complains, only_cheers
from supportgate_dagster.agent.replies.turns import already_sent, is_first, refers_back
from supportgate_dagster.agent.replies.vocabulary import Vocabulary
from supportgate_dagster.agent.replies.wording import NOTHING, Wording, sentence_key
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.knowledge.index import Document, Index, Nearest
from supportgate_dagster.knowledge.table import EXCHANGES, read_table
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.memo import remembered
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import AnyPath

Affinity = Callable[[Vectors], NDArray[Any]]  # from vectors to the probability of each intent

VOCABULARY_FILE, CONSENSUS_FILE, CHANNEL_FILE = "vocabulary.json", "consensus.npz", "channel.json"
CANDIDATES = 13  # beyond k, the conversations that compete; as many recurring wordings join them
MAX_GAP = 0.2  # a message this much less similar than the nearest is about something else
# The similarity that a certain match of intent is worth, full agreement with the consensus, and being new.
INTENT_WEIGHT, CONSENSUS_WEIGHT, RECENCY_WEIGHT = 0.1, 1.5, 0.15
HALF_LIFE_DAYS = 180
NEIGHBOUR_SCALE = 0.08  # a neighbour that is this much less similar counts about a third as much
CHEER_PENALTY = 0.3  # a vector hardly tells praise from a complaint, or from a request with "Thanks!"


@dataclass(frozen=True, eq=False)
class PastReplies:
    index: Index
    columns: dict[str, NDArray[Any]]  # those that `exchanges.describe` derives
    wording: Wording
    vocabulary: Vocabulary
    consensus: Consensus
    channel: str | None
    folder: str  # each build of an index has its own
    hidden: frozenset[int] = NOTHING  # rows that the message being scored must not find

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        rows, vectors = read_table(folder, EXCHANGES, [*GIVEN[:4], *DERIVED])
        vocabulary = Vocabulary.from_json((folder / VOCABULARY_FILE).read_bytes())
        if "sentences" not in rows:  # an index from before the derived columns were stored
            given = pd.DataFrame(read_table(folder, EXCHANGES, GIVEN)[0], dtype="string")
            rows = describe(given, vectors, CleanedReplies.of(given.reply.tolist(), vocabulary)).to_dict(
                "list"
            )
        columns = {
            name: np.array(rows[name], bool) for name in ("is_first", "can_open", "recurs", "is_replaced")
        }
        days = np.array(rows["day"], float)
        age = np.nan_to_num(np.nanmax(days, initial=0) - days)
        columns |= {
            "conversation": np.array(rows["conversation_id"], object),
            "core": pd.factorize(pd.Series(rows["core"]))[0],
            "staleness": 1 - 0.5 ** (age / HALF_LIFE_DAYS),
        }
        return cls(
            Index(list(map(Document, *(rows[name] for name in GIVEN[:4]))), vectors),
            columns,
            Wording(rows["sentences"], rows["customer"]),
            vocabulary,
            Consensus.from_bytes((folder / CONSENSUS_FILE).read_bytes()),
            json.loads((folder / CHANNEL_FILE).read_bytes()) if (folder / CHANNEL_FILE).exists() else None,
            str(folder),
        )

    def __len__(self) -> int:
        return len(self.index.documents)

    def without(self, conversation: str | None) -> Self:
        if conversation is None:
            return self
        own = np.flatnonzero(self.columns["conversation"] == conversation).tolist()
        return replace(self, hidden=self.hidden.union(own))

    def search(
        self,
        messages: Sequence[Message],
        encoder: Encoder,
        k: int,
        intent_probabilities: Sequence[Sequence[float]] | NDArray[Any] | None = None,
        affinity: Affinity | None = None,
    ) -> list[list[Evidence]]:
        """For each message, up to k exchanges from as many conversations, closest first, with masks.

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
            nearest = self._candidates(message, query, k)
            same_intent = np.zeros(len(nearest))
            if (
                nearest
                and affinity
                and intent_probabilities is not None
                and len(intent_probabilities[position])
            ):
                vectors = self.index.vectors[[row for row, _ in nearest]]
                same_intent = affinity(vectors) @ np.asarray(intent_probabilities[position])
            found.append(self._best(message, query, nearest, same_intent.tolist(), k))
        return found

    def _candidates(self, message: Message, query: Vectors, k: int) -> Nearest:
        """The closest conversations, and the closest use of each of the closest recurring wordings."""
        current = self.index.without(self.hidden) & ~self.columns["is_replaced"]
        if is_first(message):
            current &= self.columns["can_open"]
        closest = partial(self.index.nearest, query, scan=self.index.vectors @ query)
        nearest = closest(k + CANDIDATES if k > 1 else 1, current)
        if k == 1 or not nearest:
            return nearest
        recurring = closest(CANDIDATES, current & self.columns["recurs"], self.columns["core"])
        close = [hit for hit in (*nearest[k:], *recurring) if hit[1] >= nearest[0][1] - MAX_GAP]
        return sorted({*nearest[:k], *close}, key=lambda hit: (-hit[1], hit[0]))

    def _best(
        self, message: Message, query: Vectors, nearest: Nearest, same_intent: list[float], k: int
    ) -> list[Evidence]:
        expected, is_trouble = self.consensus.expected(message.text, query), asks_or_complains(message.text)
        cheerful = self._cheerful_share(nearest)
        candidates = []
        for (row, similarity), shared_intent in zip(nearest, same_intent, strict=True):
            past, (draft, recurs) = self.index.documents[row], self._draft(row, message)
            fit = CONSENSUS_WEIGHT * self.consensus.agreement(draft, expected) + INTENT_WEIGHT * shared_intent
            fit -= CHEER_PENALTY * only_cheers(draft) * (1 - cheerful + is_trouble)
            fit -= RECENCY_WEIGHT * float(self.columns["staleness"][row])
            candidates.append(
                Evidence(
                    past.parent_id, past.text, past.reply, similarity, round(fit, 3), past.id, draft, recurs
                )
            )
        chosen: dict[str, Evidence] = {}
        for each in (*candidates[:1], *ranked([each for each in candidates if each.draft]), *candidates):
            chosen.setdefault(each.conversation_id, each)
        return [self._masked(each) for each in sorted(list(chosen.values())[:k], key=candidates.index)]

    def _cheerful_share(self, nearest: Nearest) -> float:
        """Of the replies to these messages, with the closest counting most."""
        weights = np.exp(np.array([similarity for _, similarity in nearest]) / NEIGHBOUR_SCALE)
        cheers = [only_cheers(self.index.documents[row].reply) for row, _ in nearest]
        return float(np.average(cheers, weights=weights)) if nearest else 0.0

    def _draft(self, row: int, message: Message) -> tuple[str, bool]:
        """What would be said of the row's reply, if it suits this turn, and whether that wording recurs."""
        recurring = self.wording.recurring(row, self.hidden) if self.columns["recurs"][row] else []
        sentences = recurring or self.wording.replies[row]
        draft = "".join(sentences).strip()
        if is_first(message):
            suits = not refers_back(draft) and self.wording.can_open(
                row, self.columns["is_first"], self.hidden
            )
        else:
            suits = not already_sent(draft, message)
        suits = suits and not is_fragment(self.index.documents[row].reply)
        return (draft, bool(recurring)) if suits and sentence_key(draft) else ("", False)

    def _masked(self, past: Evidence) -> Evidence:
        text, reply, draft = self._mask(past.text, past.reply, "" if past.recurs else past.draft)
        return replace(past, text=text, reply=reply, draft=past.draft if past.recurs else draft)

    @remembered(lambda self, *texts: (self.folder, sorted(self.hidden), texts))
    def _mask(self, text: str, reply: str, draft: str) -> list[str]:
        cleaned = clean_reply(reply, self.vocabulary)
        is_public = partial(self.wording.is_public, hidden=self.hidden)
        names = self.vocabulary.names.union(cleaned.names, stray_names(cleaned.text, is_public, text))
        return [masked(each, is_public, names) for each in (text, reply, draft)]

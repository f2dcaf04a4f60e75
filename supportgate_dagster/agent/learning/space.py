"""How alike two of a brand's messages are: in meaning, in wording, and in the replies that they would get."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from supportgate_dagster.agent.learning.texts import BUCKETS, Array, Texts
from supportgate_dagster.core.vectors import unit

WORDING_SHARE = 0.3
REPLY_SHARE = 0.2  # of what is left, where the history is large enough to tell
REPLY_PENALTY = 3.0
COMMON_NGRAM_SHARE = 0.02


@dataclass(frozen=True)
class Points:
    """Texts placed in a Space. Every row has length 1."""

    meaning: Array
    wording: sparse.csr_array

    def __len__(self) -> int:
        return len(self.meaning)

    def take(self, rows: Array) -> "Points":
        return Points(self.meaning[rows], self.wording[rows])

    def similarity(self, others: "Points") -> Array:
        """One row for each of the others, one column for each of these."""
        meaning: Array = others.meaning @ self.meaning.T
        return (1 - WORDING_SHARE) * meaning + WORDING_SHARE * self.shared_wording(others)

    def shared_wording(self, others: "Points") -> Array:
        if len(others) == 1:  # as in serving, where a sparse product is mostly overhead
            return np.array([others.wording.data @ self._holders[others.wording.indices]])
        shared: Array = (others.wording @ self._holders).toarray()
        return shared

    def bulk_similarity(self, others: "Points") -> Array:
        """`similarity` for thousands at once: the n-grams that many texts share become dense columns."""
        common = np.diff(self._holders.indptr) > COMMON_NGRAM_SHARE * len(self)
        own = self._dense(common)
        result: Array = (own if others is self else others._dense(common)) @ own.T
        rare, own_rare = others.wording[:, ~common] * WORDING_SHARE, self._holders[~common]
        for start in range(0, len(others), 1000):
            result[start : start + 1000] += (rare[start : start + 1000] @ own_rare).toarray()
        return result

    def _dense(self, ngrams: Array) -> Array:
        wording = self.wording[:, ngrams].toarray()
        return np.hstack([self.meaning * (1 - WORDING_SHARE) ** 0.5, wording * WORDING_SHARE**0.5])

    @cached_property
    def _holders(self) -> sparse.csr_array:
        """For each n-gram, the texts that hold it."""
        return self.wording.T.tocsr()


@dataclass(frozen=True)
class Space:
    """Learned without labels."""

    centre: Array  # what all of a brand's messages share, such as its trade, tells no intents apart
    rarity: Array  # each n-gram's inverse document frequency
    to_reply: Array  # from a centred vector to the topics of the reply that it would get; may have no columns

    def place(self, texts: Texts) -> Points:
        meaning = self.centred(texts.vectors)
        if self.to_reply.size:
            reply = unit(meaning @ self.to_reply)
            meaning = np.hstack([meaning * (1 - REPLY_SHARE) ** 0.5, reply * REPLY_SHARE**0.5])
        counts = texts.ngrams
        weights = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        rows = np.repeat(np.arange(len(texts)), np.diff(counts.indptr))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return Points(meaning, sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape))

    def centred(self, vectors: Array) -> Array:
        return unit(vectors - self.centre)


def learn_space(texts: Texts, history: Texts, reply_topics: Array) -> Space:
    """`reply_topics` has a row for each message of `history`."""
    centre = texts.vectors.mean(axis=0)
    holders = np.bincount(texts.ngrams.indices, minlength=BUCKETS)
    rarity = (1 + np.log((1 + len(texts)) / (1 + holders))).astype(np.float32)
    asked = unit(history.vectors - centre)
    penalty = REPLY_PENALTY * np.eye(len(centre), dtype=np.float32)
    return Space(centre, rarity, np.linalg.solve(asked.T @ asked + penalty, asked.T @ reply_topics))

"""The feature space in which messages are compared: embedding, predicted reply topics, and TF-IDF."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from supportgate_dagster.agent.learning.texts import Array, Features, SparseArray, sparse
from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.vectors import unit

sklearn_text = deferred("sklearn.feature_extraction.text")

WORDING_SHARE = 0.3
REPLY_SHARE = 0.2  # of what is left, where the history is large enough to tell
REPLY_PENALTY = 3.0
COMMON_NGRAM_SHARE = 0.05


@dataclass(frozen=True)
class Points:
    """Features as a Space transformed them. Every row has length 1."""

    meaning: Array  # the centred embedding and the predicted reply topics
    wording: SparseArray  # TF-IDF of character n-grams

    def __len__(self) -> int:
        return len(self.meaning)

    def take(self, rows: Array) -> "Points":
        return Points(self.meaning[rows], self.wording[rows])

    def similarity(self, others: "Points") -> Array:
        """One row for each of the others, one column for each of these."""
        if len(others) == 1:
            meaning: Array = others.meaning @ self.meaning.T
            return (1 - WORDING_SHARE) * meaning + WORDING_SHARE * self.shared_wording(others)
        # For many at once, the n-grams that many texts share are faster as dense columns.
        common = np.diff(self._postings.indptr) > COMMON_NGRAM_SHARE * len(self)
        own = self._dense(common)
        result: Array = (own if others is self else others._dense(common)) @ own.T
        rare, own_rare = others.wording[:, ~common] * WORDING_SHARE, self._postings[~common]
        for start in range(0, len(others), 500):
            result[start : start + 500] += (rare[start : start + 500] @ own_rare).toarray()
        return result

    def shared_wording(self, others: "Points") -> Array:
        if len(others) == 1:  # as in serving, where a sparse product is mostly overhead
            return np.array([others.wording.data @ self._postings[others.wording.indices]])
        shared: Array = (others.wording @ self._postings).toarray()
        return shared

    def _dense(self, ngrams: Array) -> Array:
        wording = self.wording[:, ngrams].toarray()
        return np.hstack([self.meaning * (1 - WORDING_SHARE) ** 0.5, wording * WORDING_SHARE**0.5])

    @cached_property
    def _postings(self) -> SparseArray:
        """The inverted index: for each n-gram, the texts that hold it."""
        return self.wording.T.tocsr()


@dataclass(frozen=True)
class Space:
    """Fitted without labels. `transform` is plain NumPy, so that answering never imports scikit-learn."""

    centre: Array  # the mean vector: what all of a brand's messages share tells no intents apart
    rarity: Array  # each n-gram's inverse document frequency
    to_reply: Array  # from a centred vector to the topics of the reply that it would get; may have no columns

    def transform(self, texts: Features) -> Points:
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


def fit_space(texts: Features, history: Features, reply_topics: Array) -> Space:
    """`reply_topics` has a row for each message of `history`."""
    centre = texts.vectors.mean(axis=0)
    rarity = sklearn_text.TfidfTransformer().fit(texts.ngrams.astype(float)).idf_.astype(np.float32)
    asked = unit(history.vectors - centre)
    penalty = REPLY_PENALTY * np.eye(len(centre), dtype=np.float32)
    return Space(centre, rarity, np.linalg.solve(asked.T @ asked + penalty, asked.T @ reply_topics))

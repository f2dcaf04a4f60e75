"""Zero-shot signals, which need no labels: from descriptions, anchors, history and silver labels."""

from dataclasses import dataclass

import numpy as np

from supportgate_dagster.agent.learning.background import Background, means
from supportgate_dagster.agent.learning.pooling import special
from supportgate_dagster.agent.learning.ridge import fit_ridge, kernel
from supportgate_dagster.agent.learning.space import Points, Space
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.core.vectors import unit

KIND_PENALTY = 0.3
KIND_SHARPNESS = 18.0
NEIGHBOUR_SHARPNESS = 15.0
SILVER_SHRINKAGE = 3  # an intent with this many silver labels counts half
USUAL_NGRAMS = 200  # of a tweet


@dataclass(frozen=True)
class PriorScores:
    """One row a message."""

    signals: dict[str, Array]  # by (message, intent)
    # Unit vectors in which messages of one intent lie closer together than in the encoder's own.
    views: dict[str, Array]
    kinds: Array  # the probability of each kind of `anchors.toml`
    length: Array  # on a log scale, 0 for a usual tweet


@dataclass(frozen=True)
class Priors:
    descriptions: Points
    prototypes: Array  # a unit vector for each intent
    phrases: Array
    phrase_starts: Array  # where each intent's phrases begin
    anchors: Points
    anchor_starts: Array  # where each kind's anchors begin
    kind_weights: Array
    kind_intents: Array
    unlabelled: Array  # the vectors of the history and the anchors
    silver: Array  # a unit vector for each intent, or zeros
    fallback: Array

    def scores(self, points: Points) -> PriorScores:
        meaning = unit(points.meaning[:, : self.prototypes.shape[1]])
        to_anchors = self.anchors.similarity(points)
        profile = kernel(to_anchors) @ self.kind_weights
        kind = special.softmax(KIND_SHARPNESS * profile, axis=1)
        nearest_anchor = np.maximum.reduceat(to_anchors, self.anchor_starts, axis=1).clip(0)
        neighbours = np.exp(NEIGHBOUR_SHARPNESS * (points.meaning @ self.unlabelled.T))
        length = np.log(np.diff(points.wording.indptr) / USUAL_NGRAMS + 0.05)
        signals = {
            "description": meaning @ self.prototypes.T,
            "phrase": np.maximum.reduceat(meaning @ self.phrases.T, self.phrase_starts, axis=1),
            "wording": self.descriptions.shared_wording(points),
            "kind": kind @ self.kind_intents,
            "anchor": (nearest_anchor[:, :, None] * self.kind_intents).max(axis=1),
            "silver": meaning @ self.silver.T,
            # No description can say what a fallback's messages are like, except that they tend to be short.
            "fallback": np.outer(np.ones(len(points)), self.fallback),
            "brevity": np.outer(-length, self.fallback),
        }
        views = {"profile": unit(profile), "neighbourhood": unit(neighbours @ self.unlabelled)}
        return PriorScores(signals, views, kind, length)


def fit_priors(background: Background, space: Space) -> Priors:
    count, phrases, silver = len(background.taxonomy), background.phrases, background.silver
    described = unit(background.descriptions.vectors + means(phrases.texts.vectors, phrases.tags, count))
    anchors, targets = (
        space.transform(background.anchors.texts),
        np.eye(len(background.kinds))[background.anchors.tags],
    )
    kind_weights, _ = fit_ridge(anchors, targets - targets.mean(axis=0), KIND_PENALTY, np.empty(0, int))
    silver_counts = np.bincount(silver.tags, minlength=count)[:, None]
    silver_trust = silver_counts / (silver_counts + SILVER_SHRINKAGE)
    return Priors(
        descriptions=space.transform(background.descriptions),
        prototypes=_contrasts(described),
        phrases=_contrasts(phrases.texts.vectors),
        phrase_starts=np.searchsorted(phrases.tags, np.arange(count)),
        anchors=anchors,
        anchor_starts=np.searchsorted(background.anchors.tags, np.arange(len(background.kinds))),
        kind_weights=kind_weights,
        kind_intents=background.kind_intents.astype(np.float32),
        unlabelled=np.vstack([space.transform(background.history).meaning, anchors.meaning]),
        silver=silver_trust * means(space.centred(silver.texts.vectors), silver.tags, count),
        fallback=np.array([intent.fallback for intent in background.taxonomy.values()], dtype=float),
    )


def _contrasts(vectors: Array) -> Array:
    """Descriptions are written in another style than messages, so they are centred on their own mean."""
    return unit(vectors - vectors.mean(axis=0))

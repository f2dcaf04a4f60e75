"""What speaks for each intent before there are labels: its description, kinds of message, silver labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from supportgate_dagster.agent.learning.anchors import kinds
from supportgate_dagster.agent.learning.background import Background, means
from supportgate_dagster.agent.learning.ridge import fit_ridge, kernel
from supportgate_dagster.agent.learning.space import Points, Space
from supportgate_dagster.agent.learning.texts import Array, unit

KIND_PENALTY = 0.3
KIND_SHARPNESS = 12.0
SILVER_SHRINKAGE = 3  # an intent with this many silver labels counts half


@dataclass(frozen=True)
class Priors:
    descriptions: Points
    prototypes: Array  # one direction an intent
    phrases: Array
    phrase_starts: Array  # where each intent's phrases begin
    anchors: Points
    kind_weights: Array
    kind_intents: Array
    silver: Array  # one direction an intent, or zeros
    fallback: Array

    def kinds(self, points: Points) -> Array:
        """By (message, kind of `anchors.toml`), the probability that the message is of that kind."""
        scores = kernel(self.anchors.similarity(points)) @ self.kind_weights
        probabilities: Array = softmax(KIND_SHARPNESS * scores, axis=1)
        return probabilities

    def scores(self, points: Points, kind_probabilities: Array) -> dict[str, Array]:
        """Each signal by (message, intent)."""
        meaning = unit(points.meaning[:, : self.prototypes.shape[1]])
        length = np.log(np.diff(points.wording.indptr) / 200 + 0.05)
        return {
            "description": meaning @ self.prototypes.T,
            "phrase": np.maximum.reduceat(meaning @ self.phrases.T, self.phrase_starts, axis=1),
            "wording": self.descriptions.shared_wording(points),
            "kind": kind_probabilities @ self.kind_intents,
            "silver": meaning @ self.silver.T,
            # No description can say what a fallback's messages are like, except that they tend to be short.
            "fallback": np.outer(np.ones(len(points)), self.fallback),
            "brevity": np.outer(-length, self.fallback),
        }


def learn_priors(background: Background, space: Space) -> Priors:
    count, phrases, silver = len(background.taxonomy), background.phrases, background.silver
    described = unit(background.descriptions.vectors + means(phrases.texts.vectors, phrases.tags, count))
    anchors = space.place(background.anchors.texts)
    targets = np.eye(len(kinds()))[background.anchors.tags]
    kind_weights, _ = fit_ridge(anchors, targets - targets.mean(axis=0), KIND_PENALTY, np.empty(0, int))
    silver_counts = np.bincount(silver.tags, minlength=count)[:, None]
    return Priors(
        space.place(background.descriptions),
        _contrasts(described),
        _contrasts(phrases.texts.vectors),
        np.searchsorted(phrases.tags, np.arange(count)),
        anchors,
        kind_weights,
        background.kind_intents,
        means(space.centred(silver.texts.vectors), silver.tags, count)
        * (silver_counts / (silver_counts + SILVER_SHRINKAGE)),
        np.array([intent.fallback for intent in background.taxonomy.values()], dtype=float),
    )


def _contrasts(vectors: Array) -> Array:
    """Descriptions are written in another style than messages, so they are centred on their own mean."""
    return unit(vectors - vectors.mean(axis=0))

"""Pools several signals into one probability, with weights that start at defaults and move with the labels.

This is a conditional logit under a Gaussian prior. scikit-learn's logistic regression shrinks its weights
towards zero; here a brand with few labels, or none, must end up with the defaults.
"""

import numpy as np

from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.core.deferred import deferred

optimize, special = deferred("scipy.optimize"), deferred("scipy.special")


class WeightPriors:
    """Each signal's default weight, and the standard deviation of brands' own weights around it."""

    def __init__(self, **priors: tuple[float, float]) -> None:
        self.names = tuple(priors)
        self.defaults, self.spread = np.array(list(priors.values())).T

    def stack(self, **signals: Array) -> Array:
        return np.stack([signals[name] for name in self.names], axis=-1, dtype=float)

    def named(self, weights: Array) -> dict[str, float]:
        return dict(zip(self.names, weights.round(2).tolist(), strict=True))

    def fit(self, scores: Array, chosen: Array, looseness: float = 1.0) -> Array:
        """The posterior's mode, given scores by (message, option, signal) and the right options."""
        rows, flat = np.arange(len(chosen)), scores.reshape(-1, len(self.names))
        precision, observed = 1 / (looseness * self.spread) ** 2, scores[rows, chosen].sum(axis=0)

        def loss(weights: Array) -> tuple[float, Array]:
            logs, shift = special.log_softmax(scores @ weights, axis=-1), weights - self.defaults
            gradient = np.exp(logs).ravel() @ flat - observed + precision * shift
            return precision @ shift**2 / 2 - logs[rows, chosen].sum(), gradient

        def hessian(weights: Array) -> Array:
            weighted = scores * pool(scores, weights)[..., None]
            expected = weighted.sum(axis=1)
            return np.asarray(
                weighted.reshape(flat.shape).T @ flat - expected.T @ expected + np.diag(precision)
            )

        return np.asarray(
            optimize.minimize(loss, self.defaults, method="trust-exact", jac=True, hess=hessian).x
        )


def pool(scores: Array, weights: Array) -> Array:
    """From scores by (message, option, signal) to probabilities by (message, option)."""
    probabilities: Array = special.softmax(scores @ weights, axis=-1)
    return probabilities


def yes_or_no(scores: Array) -> Array:
    """Scores by (message, signal) as those of two options, no and yes: plain logistic regression."""
    return np.stack([np.zeros_like(scores), scores], axis=1)

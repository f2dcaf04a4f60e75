"""Pools several signals into one probability, with weights that start at defaults and move with the labels.

This is a conditional logit under a Gaussian prior. scikit-learn's logistic regression shrinks its weights
towards zero; here a brand with few labels, or none, must end up with the defaults.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from supportgate_dagster.agent.learning.texts import Array

MAX_STEPS = 50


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
        """The likeliest weights, given scores by (message, option, signal) and the right options."""
        rows, flat = np.arange(len(chosen)), scores.reshape(-1, len(self.names))
        precision = 1 / (looseness * self.spread) ** 2

        def loss(weights: Array) -> float:
            fit = log_softmax(scores @ weights, axis=-1)[rows, chosen].sum()
            return float(precision @ (weights - self.defaults) ** 2 / 2 - fit)

        weights: Array = self.defaults
        for _ in range(MAX_STEPS):
            probabilities = pool(scores, weights)
            expected = np.einsum("nk,nks->ns", probabilities, scores)
            gradient = (expected - scores[rows, chosen]).sum(axis=0) + precision * (weights - self.defaults)
            curvature = (flat * probabilities.reshape(-1, 1)).T @ flat - expected.T @ expected
            step = np.linalg.solve(curvature + np.diag(precision), gradient)
            if step @ gradient < 1e-6:
                break
            before = loss(weights)
            while loss(weights - step) > before:  # Newton's step can overshoot far from the optimum
                step /= 2
            weights = weights - step
        return weights


def pool(scores: Array, weights: Array) -> Array:
    """From scores by (message, option, signal) to probabilities by (message, option)."""
    probabilities: Array = softmax(scores @ weights, axis=-1)
    return probabilities


def yes_or_no(scores: Array) -> Array:
    """Scores by (message, signal) as those of two options, no and yes: plain logistic regression."""
    return np.stack([np.zeros_like(scores), scores], axis=1)

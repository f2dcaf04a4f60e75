"""Pools several scores into one probability, with weights that start at defaults and move with the labels.

This is a conditional logit under a Gaussian prior. scikit-learn's logistic regression shrinks its weights
towards zero; here a brand with few labels, or none, must end up with the defaults.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from supportgate_dagster.agent.learning.texts import Array

MAX_STEPS = 50


def pool(scores: Array, weights: Array) -> Array:
    """From scores by (message, option, signal) to probabilities by (message, option)."""
    probabilities: Array = softmax(scores @ weights, axis=-1)
    return probabilities


def fit_weights(scores: Array, chosen: Array, defaults: Array, spread: Array) -> Array:
    """The likeliest weights, given each message's right option, and a standard deviation for each default."""
    rows, flat = np.arange(len(chosen)), scores.reshape(-1, len(defaults))
    precision = 1 / spread**2

    def loss(weights: Array) -> float:
        fit = log_softmax(scores @ weights, axis=-1)[rows, chosen].sum()
        return float(precision @ (weights - defaults) ** 2 / 2 - fit)

    weights = defaults.astype(float)
    for _ in range(MAX_STEPS if len(chosen) else 0):
        probabilities = pool(scores, weights)
        expected = np.einsum("nk,nks->ns", probabilities, scores)
        gradient = (expected - scores[rows, chosen]).sum(axis=0) + precision * (weights - defaults)
        curvature = (flat * probabilities.reshape(-1, 1)).T @ flat - expected.T @ expected
        step = np.linalg.solve(curvature + np.diag(precision), gradient)
        if step @ gradient < 1e-6:
            break
        before = loss(weights)
        while loss(weights - step) > before:  # Newton's step can overshoot far from the optimum
            step /= 2
        weights = weights - step
    return weights


def yes_or_no(signals: Array) -> Array:
    """Signals by (message, signal) as scores for two options, no and yes: plain logistic regression."""
    return np.stack([np.zeros_like(signals), signals], axis=1)

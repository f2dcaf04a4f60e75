"""How well each label fits its message, according to models that never saw that label."""

import numpy as np
import pandas as pd

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import plain
from supportgate_dagster.evaluation.audits.collapse import Floats, Ints
from supportgate_dagster.models.encoder import Encoder

special = deferred("scipy.special")

USUAL_ERROR_RATE = 0.05
TINY = 1e-9


def held_out_opinion(rows: pd.DataFrame, taxonomy: Taxonomy, encoder: Encoder) -> Floats:
    """The classifier's held-out `probabilities`, pooled with each message's likeness to the descriptions.

    Bad labels in bulk corrupt the classifier that is meant to find them. They cannot corrupt a description.
    """
    intents = [f"{name.replace('_', ' ')}. {taxonomy[name].description}" for name in sorted(taxonomy)]
    vectors = encoder.encode([plain(text) for text in (*intents, *rows.text)]).astype(float)
    likeness = vectors[len(intents) :] @ vectors[: len(intents)].T
    likeness -= likeness.mean(axis=0)
    log_odds = np.log(np.stack(list(rows.probabilities)) + TINY) + likeness / max(likeness.std(), TINY)
    return np.asarray(special.softmax(log_odds, axis=1))


def lifts(probabilities: Floats) -> Floats:
    """How much likelier each intent is for this message than for any. This discounts an overused label."""
    return np.asarray(probabilities / probabilities.mean(axis=0))


def agreement(probabilities: Floats, labels: Ints) -> Floats:
    """The chance that a row's label fits its message better than an intent drawn at random does.

    A near miss on a hard message stays close to 1, and a label given without reading averages one half.
    """
    lift = lifts(probabilities)
    own = lift[np.arange(len(labels)), labels][:, None]
    ties = (lift == own).sum(axis=1) - 1
    return np.asarray(((lift < own).sum(axis=1) + ties / 2) / max(lift.shape[1] - 1, 1))


def separation(probabilities: Floats, labels: Ints) -> Floats:
    """The chance that a row's message fits its label better than a message with another label does.

    Unlike `agreement`, it stays at one half when the model has learned to give that label to anything.
    """
    shares = np.ones(len(labels))
    for label in np.unique(labels):
        own, others = probabilities[labels == label, label], np.sort(probabilities[labels != label, label])
        if len(others):
            beaten = others.searchsorted(own, "left") + others.searchsorted(own, "right")
            shares[labels == label] = beaten / (2 * len(others))
    return shares


def suspicion(probabilities: Floats, labels: Ints, error_rates: Floats) -> Floats:
    """Bayes' rule for "this label was given without regard to the message", from a prior for each row.

    Such a label is taken to be as often a pick from the list of intents as a habit that favours common ones.
    """
    by_chance = (probabilities.mean(axis=0) + 1 / probabilities.shape[1]) / 2
    lift = (probabilities / by_chance)[np.arange(len(labels)), labels]
    return np.asarray(error_rates / (error_rates + (1 - error_rates) * lift))

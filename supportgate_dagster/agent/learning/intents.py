"""The intent model: the priors, and what the labels add to them, pooled into probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from supportgate_dagster.agent.learning.background import Background
from supportgate_dagster.agent.learning.labelled import Labelled
from supportgate_dagster.agent.learning.pooling import fit_weights, pool
from supportgate_dagster.agent.learning.priors import Priors, learn_priors
from supportgate_dagster.agent.learning.ridge import fit_ridge, kernel
from supportgate_dagster.agent.learning.space import Points, Space
from supportgate_dagster.agent.learning.texts import Array, join

# Each signal's default weight, and how far from it a brand's own is expected to lie.
SIGNALS = {
    "description": (3.0, 1.0),
    "phrase": (2.5, 1.0),
    "wording": (3.0, 1.0),
    "kind": (2.7, 0.6),
    "silver": (5.0, 3.0),
    "fallback": (0.7, 0.4),
    "brevity": (0.7, 0.3),
    "nearest": (4.0, 1.0),
    "ridge": (4.0, 1.0),
}
DEFAULTS, SPREAD = np.array(list(SIGNALS.values())).T
PENALTY = 0.1


@dataclass(frozen=True)
class Reading:
    """What the intent model makes of some messages, one row each."""

    probabilities: Array
    kinds: Array
    escalation: Array  # how much more often than usual the labelled messages like it needed a person
    length: Array


@dataclass(frozen=True)
class IntentModel:
    priors: Priors
    known: Points  # each intent's description and examples, then the labelled messages
    by_intent: Array  # the order that sorts `known` by intent
    intent_starts: Array  # where each intent begins in that order
    ridge_weights: Array  # a column an intent, and a last one for `should_escalate`
    weights: Array

    def read(self, points: Points) -> Reading:
        similarity = self.known.similarity(points)
        return self.reading(points, similarity, kernel(similarity) @ self.ridge_weights)

    def reading(self, points: Points, similarity: Array, ridge: Array) -> Reading:
        scores, kinds = self.scores(points, similarity, ridge)
        return Reading(pool(scores, self.weights), kinds, ridge[:, -1], np.diff(points.wording.indptr))

    def scores(self, points: Points, similarity: Array, ridge: Array) -> tuple[Array, Array]:
        kinds = self.priors.kinds(points)
        signals = self.priors.scores(points, kinds) | {
            "nearest": np.maximum.reduceat(similarity[:, self.by_intent], self.intent_starts, axis=1),
            "ridge": ridge[:, :-1],
        }
        return np.stack([signals[name] for name in SIGNALS], axis=-1, dtype=float), kinds


def learn_intents(background: Background, space: Space, labelled: Labelled) -> tuple[IntentModel, Reading]:
    """The model, and its reading of the tuning rows, each as if its conversation had not been labelled."""
    count, examples = len(background.taxonomy), background.examples
    known = space.place(join(background.descriptions, examples.texts, labelled.texts))
    intents = np.concatenate([np.arange(count), examples.tags, labelled.intents])
    escalation = np.concatenate([np.zeros(count + len(examples.tags)), _centred(labelled.should_escalate)])
    targets = np.column_stack([np.eye(count)[intents] - 1 / count, escalation])
    groups = labelled.tuning_groups
    ridge_weights, ridge = fit_ridge(known, targets, PENALTY, groups)

    tuning = np.arange(len(known) - len(groups), len(known))
    points = known.take(tuning)
    similarity = known.similarity(points)
    similarity[:, tuning] = np.where(groups[:, None] == groups, -1, similarity[:, tuning])
    by_intent = np.argsort(intents, kind="stable")
    starts = np.searchsorted(intents[by_intent], np.arange(count))
    model = IntentModel(learn_priors(background, space), known, by_intent, starts, ridge_weights, DEFAULTS)
    weights = fit_weights(model.scores(points, similarity, ridge)[0], intents[tuning], DEFAULTS, SPREAD)
    model = replace(model, weights=weights)
    return model, model.reading(points, similarity, ridge)


def _centred(answers: Array) -> Array:
    """Less their mean, and 0 where there is no answer."""
    given = ~np.isnan(answers)
    return np.where(given, answers - answers[given].sum() / max(given.sum(), 1), 0)

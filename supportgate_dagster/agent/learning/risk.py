"""The probability that sending a reply without a person would be unsafe, as `golden.unsafe` defines it."""

from dataclasses import dataclass, replace

import numpy as np

from supportgate_dagster.agent.learning.intents import IntentScores
from supportgate_dagster.agent.learning.pooling import WeightPriors, pool, special, yes_or_no
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.agent.learning.training_data import Background, Labelled
from supportgate_dagster.judgements.golden import unsafe

SIGNALS = WeightPriors(
    expected=(1.0, 0.2),
    constant=(0.0, 0.3),
    neighbours=(2.0, 1.2),
    kind=(1.5, 0.7),
    length=(0.0, 0.3),
)
# An intent's rate of escalation starts from a guess that counts as this many labels.
GUESS_LABELS = 4
SENSITIVE_GUESS = 0.85
EPSILON = 1e-4


@dataclass(frozen=True)
class RiskModel:
    sensitive: Array
    escalation_rates: Array  # for each intent
    labelled_share: float  # of the labels that say `should_escalate`
    wrong_intent_is_unsafe: bool
    person_kinds: Array  # 1 for the kinds of message that usually take a person
    weights: Array

    def predict(self, predicted: IntentScores) -> Array:
        return pool(self.scores(predicted, self.escalation_rates), self.weights)[:, 1]

    def scores(self, predicted: IntentScores, escalation_rates: Array) -> Array:
        """The risk that the intent's probabilities imply, and the signals that may correct it."""
        probabilities, share = predicted.probabilities, self.labelled_share
        top = np.eye(len(self.sensitive))[predicted.intents]
        allowed = top if self.wrong_intent_is_unsafe else 1
        safe_by_label = (probabilities * allowed * (1 - escalation_rates)).sum(axis=1)
        safe_by_intent = (probabilities * top) @ (1 - self.sensitive)
        expected = 1 - share * safe_by_label - (1 - share) * safe_by_intent
        return yes_or_no(
            SIGNALS.stack(
                expected=special.logit(np.clip(expected, EPSILON, 1 - EPSILON)),
                constant=np.ones(len(expected)),
                neighbours=predicted.escalation,
                kind=share * (predicted.kinds @ self.person_kinds - self.person_kinds.mean()),
                length=predicted.length,
            )
        )


def fit_risk(
    background: Background, labelled: Labelled, held_out: IntentScores, wrong_intent_is_unsafe: bool
) -> RiskModel:
    """`held_out` scores the tuning rows, each without its own conversation's labels."""
    taxonomy, names = background.taxonomy, list(background.taxonomy)
    sensitive = np.array([intent.sensitive for intent in taxonomy.values()], dtype=float)
    given = ~np.isnan(labelled.should_escalate)
    asked = np.eye(len(names))[labelled.intents] * given[:, None]
    escalated = asked * np.nan_to_num(labelled.should_escalate)[:, None]
    model = RiskModel(
        sensitive,
        _rates(escalated.sum(axis=0), asked.sum(axis=0), sensitive),
        float(given.sum() / max(len(given), 1)),
        wrong_intent_is_unsafe,
        np.array([kind.person for kind in background.kinds], dtype=float),
        SIGNALS.defaults,
    )

    def without_own_conversation(counts: Array) -> Array:
        together = labelled.tuning_groups[:, None] == labelled.tuning_groups
        rest: Array = counts.sum(axis=0) - together @ counts[labelled.tuning]
        return rest

    rates = _rates(without_own_conversation(escalated), without_own_conversation(asked), sensitive)
    predicted = [names[intent] for intent in held_out.intents]
    outcomes = unsafe(labelled.rows.iloc[labelled.tuning], predicted, wrong_intent_is_unsafe).astype(int)
    return replace(model, weights=SIGNALS.fit(model.scores(held_out, rates), outcomes))


def _rates(escalated: Array, asked: Array, sensitive: Array) -> Array:
    """The last axis is the intents. The guess for an ordinary one is the rate over all ordinary ones."""
    usual = (escalated @ (1 - sensitive) + 0.5) / (asked @ (1 - sensitive) + 2)
    guess = np.where(sensitive, SENSITIVE_GUESS, usual[..., None])
    rates: Array = (escalated + GUESS_LABELS * guess) / (asked + GUESS_LABELS)
    return rates

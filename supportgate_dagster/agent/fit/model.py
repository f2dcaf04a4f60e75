"""From a draft's signals to its fit: one logistic regression for each thing that a draft can rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from supportgate_dagster.agent.learning.pooling import WeightPriors, yes_or_no
from supportgate_dagster.agent.types import FitFeatures

ANSWER, PRECEDENT, WORDING, QUESTION = "answer", "precedent", "wording", "question"

# Each signal's default weight, and how far a brand's reviews may be expected to move it.
FAULTS = {"incomplete": (-9.0, 3.0), "rival": (-7.0, 4.0)}
PRIORS = {
    # The draft says what an approved answer says.
    ANSWER: WeightPriors(
        base=(-0.9, 1.5),
        lead=(0.8, 0.4),
        similarity=(1.0, 1.5),
        words=(1.3, 2.5),
        departure=(-9.0, 2.0),
        margin=(0.0, 3.0),
        served=(2.0, 3.0),
        unserved=(-2.0, 3.0),
        other_section=(-1.0, 1.5),
        aside=(-0.5, 1.5),
        asks_us=(-3.0, 2.0),
        persists=(-4.5, 3.0),
        unsupported=(-3.0, 1.5),
        **FAULTS,
    ),
    # It says what the brand replied to a similar message.
    PRECEDENT: WeightPriors(
        base=(-3.7, 0.7),
        similarity=(4.0, 1.5),
        relevance=(2.0, 1.5),
        agreement=(0.6, 1.0),
        consensus=(3.0, 1.5),
        evasion=(-7.0, 2.0),
        distance=(-20.0, 6.0),
        open_question=(-3.0, 1.5),
        passed_over=(-8.0, 3.0),
        repetition=(-3.0, 1.5),
        departure=(-9.0, 2.0),
        **FAULTS,
    ),
    # It rests on nothing that the brand has said, and can only be compared with the message.
    WORDING: WeightPriors(base=(-3.3, 0.7), relevance=(9.0, 2.0), **FAULTS),
    # It is a language model's question to the customer. Only reviews can lift its fit above a half.
    QUESTION: WeightPriors(base=(-2.0, 1.5), relevance=(2.0, 2.0), share=(-1.0, 2.0)),
}


@dataclass(frozen=True)
class FitModel:
    """Without weights of its own, it has the defaults."""

    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @classmethod
    def fit(cls, drafts: Sequence[FitFeatures], fits: Sequence[bool]) -> Self:
        weights = {}
        for basis, priors in PRIORS.items():
            rows = [row for row, features in enumerate(drafts) if features.basis == basis]
            if rows:
                signals = yes_or_no(np.array([_values(drafts[row]) for row in rows]))
                weights[basis] = priors.named(priors.fit(signals, np.array(fits, dtype=int)[rows]))
        return cls(weights)

    def probability(self, features: FitFeatures) -> float:
        priors, learned = PRIORS[features.basis], self.weights.get(features.basis, {})
        # A signal that is newer than a release's weights has its default.
        weights = [
            learned.get(name, default) for name, default in zip(priors.names, priors.defaults, strict=True)
        ]
        probability = float(1 / (1 + np.exp(-np.dot(weights, _values(features)))))
        return round(probability, 4)


def _values(features: FitFeatures) -> list[float]:
    return [
        1.0 if name == "base" else features.signals.get(name, 0.0) for name in PRIORS[features.basis].names
    ]

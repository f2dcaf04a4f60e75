"""The fitted parameters of the classifier, as a release stores them in `model.npz`.

The file's keys are the field names of this dataclass and of those in it: renaming one changes the format.
"""

from dataclasses import dataclass, replace

import numpy as np

from supportgate_dagster.agent.learning.affinity import Affinity
from supportgate_dagster.agent.learning.intents import IntentModel, IntentScores
from supportgate_dagster.agent.learning.risk import RiskModel
from supportgate_dagster.agent.learning.screening import Screen
from supportgate_dagster.agent.learning.space import Space
from supportgate_dagster.agent.learning.texts import Features
from supportgate_dagster.agent.learning.voting import Ask, Cascade, Vote
from supportgate_dagster.agent.types import Classification


@dataclass(frozen=True)
class FittedModel:
    intents: tuple[str, ...]  # sorted
    space: Space
    model: IntentModel
    risk: RiskModel
    screen: Screen
    cascade: Cascade
    affinity: Affinity
    local_weights: str | None = None  # the identity of a `local:` encoder, whose files can change under it

    def classify(self, features: Features, ask: Ask | None) -> list[Classification]:
        """`ask` gets a language model's votes on the messages of low confidence."""
        messages, rows = features.messages, range(len(features))
        # One at a time: a product of larger matrices rounds differently, and a threshold could tell.
        scores = [self.model.predict(self.space.transform(features.take(np.array([row])))) for row in rows]
        rejected = [self.screen.reason(messages[row].text, features.vectors[row]) for row in rows]
        uncertain = [
            row for row in rows if not rejected[row] and scores[row].confidence[0] < self.cascade.below
        ]
        votes = dict(zip(uncertain, ask([messages[row] for row in uncertain]), strict=True)) if ask else {}
        return [self._classification(scores[row], votes.get(row, Vote()), rejected[row]) for row in rows]

    def _classification(self, scores: IntentScores, vote: Vote, rejected: str | None) -> Classification:
        if vote.intent is not None:
            scores = replace(scores, probabilities=self.cascade.revise(scores.probabilities, [vote]))
        [probabilities], [best] = scores.probabilities, scores.intents
        return Classification(
            self.intents[best],
            float(probabilities[best]),
            float(self.risk.predict(scores)[0]),
            tuple(probabilities.tolist()),
            rejected or ("a fallback intent" if self.model.priors.fallback[best] else None),
            vote.usage,
            vote.error,
        )

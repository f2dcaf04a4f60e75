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

    def classify(self, features: Features, ask: Ask | None, batch_size: int = 1) -> list[Classification]:
        """`ask` gets a language model's votes on the messages of low confidence.

        Products of larger matrices round differently, and a threshold could tell. So only a model that will
        never answer live messages, such as a fold's, may be given a `batch_size`.
        """
        messages, rows = features.messages, np.arange(len(features))
        batches = [rows[start : start + batch_size] for start in rows[::batch_size]]
        scores = [self.model.predict(self.space.transform(features.take(batch))) for batch in batches]
        confidence = [value for batch in scores for value in batch.confidence]
        rejected = [self.screen.reason(messages[row].text, features.vectors[row]) for row in rows]
        uncertain = [row for row in rows if not rejected[row] and confidence[row] < self.cascade.below]
        votes = dict(zip(uncertain, ask([messages[row] for row in uncertain]), strict=True)) if ask else {}
        results = []
        for batch, scored in zip(batches, scores, strict=True):
            results += self._decide(
                scored, [votes.get(row, Vote()) for row in batch], [rejected[row] for row in batch]
            )
        return results

    def _decide(
        self, scores: IntentScores, votes: list[Vote], rejected: list[str | None]
    ) -> list[Classification]:
        if any(vote.intent is not None for vote in votes):
            scores = replace(scores, probabilities=self.cascade.revise(scores.probabilities, votes))
        columns = (
            scores.intents,
            scores.probabilities.tolist(),
            self.risk.predict(scores).tolist(),
            votes,
            rejected,
        )
        return [
            Classification(
                self.intents[best],
                probabilities[best],
                risk,
                tuple(probabilities),
                reason or ("a fallback intent" if self.model.priors.fallback[best] else None),
                vote.usage,
                vote.error,
            )
            for best, probabilities, risk, vote, reason in zip(*columns, strict=True)
        ]

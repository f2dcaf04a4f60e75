"""The trained model as it is released: it gives each message an intent, a confidence and a risk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from supportgate_dagster.agent.learning import arrays, intents, risk, voting
from supportgate_dagster.agent.learning.affinity import Affinity
from supportgate_dagster.agent.learning.intents import IntentModel, IntentScores
from supportgate_dagster.agent.learning.risk import RiskModel
from supportgate_dagster.agent.learning.screening import Screen
from supportgate_dagster.agent.learning.space import Space
from supportgate_dagster.agent.learning.texts import Texts, read_messages
from supportgate_dagster.agent.learning.voting import Cascade, Vote, Voter
from supportgate_dagster.agent.types import Classification
from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.core.messages import Message

if TYPE_CHECKING:
    from supportgate_dagster.models.chat import Chat
    from supportgate_dagster.models.encoder import Encoder

Ask = Callable[[Sequence[Message]], list[Vote]]


@dataclass(frozen=True)
class Assessor:
    """Safe to share between threads."""

    intents: tuple[str, ...]  # sorted
    space: Space
    model: IntentModel
    risk: RiskModel
    screen: Screen
    cascade: Cascade
    affinity: Affinity

    def assess(
        self, messages: Sequence[Message], encoder: "Encoder", chat: "Chat | None" = None
    ) -> list[Classification]:
        """For live messages: a language model that is down is an error of those alone that needed it."""

        ask = partial(self._ask_live, chat) if chat else None
        return self.assess_read(messages, read_messages(messages, encoder), ask)

    def assess_read(self, messages: Sequence[Message], texts: Texts, ask: Ask | None) -> list[Classification]:
        """The same for messages that are read already. `ask` gives the uncertain ones their votes."""
        # One at a time: a product of larger matrices rounds differently, and a threshold could tell.
        readings = [
            self.model.read(self.space.place(texts.take(np.array([row])))) for row in range(len(texts))
        ]
        unfit = [
            self.screen.reason(one.text, vector) for one, vector in zip(messages, texts.vectors, strict=True)
        ]
        votes = {}
        if ask:
            uncertain = [
                row
                for row, reading in enumerate(readings)
                if unfit[row] is None and reading.confidence[0] < self.cascade.below
            ]
            votes = dict(zip(uncertain, ask([messages[row] for row in uncertain]), strict=True))
        return [self._conclude(one, votes.get(row, Vote()), unfit[row]) for row, one in enumerate(readings)]

    def _ask_live(self, chat: "Chat", messages: Sequence[Message]) -> list[Vote]:
        try:
            return Voter(chat, self.cascade.intents).votes(messages, "Classifying")
        except ModelUnavailableError as error:
            return [Vote(error=str(error))] * len(messages)

    def _conclude(self, reading: IntentScores, vote: Vote, unfit: str | None) -> Classification:
        if vote.intent is not None:
            reading = replace(reading, probabilities=self.cascade.revise(reading.probabilities, [vote]))
        [probabilities], [best] = reading.probabilities, reading.intents
        return Classification(
            self.intents[best],
            float(probabilities[best]),
            float(self.risk.risk(reading)[0]),
            tuple(probabilities.tolist()),
            unfit or ("a fallback intent" if self.model.priors.fallback[best] else None),
            vote.usage,
            vote.error,
        )

    def weights(self) -> dict[str, dict[str, float]]:
        """How much each signal counts for this brand."""
        return {
            "intent_weights": intents.SIGNALS.named(self.model.weights),
            "risk_weights": risk.SIGNALS.named(self.risk.weights),
            "cascade_weights": voting.SIGNALS.named(self.cascade.weights),
        }

    def to_bytes(self) -> bytes:
        return arrays.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return arrays.load(cls, data)

"""Made-up labels and answers: small fixed tables, and random worlds whose truth is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.evaluation.outcomes import Outcomes


def golden(intents, **columns):
    """Scored rows with these intents, each from a conversation of its own."""
    ids = [str(n) for n in range(len(intents))]
    rows = {
        "id": ids,
        "text": [f"message {n}" for n in ids],
        "context": "[]",
        "intent": list(intents),
        "should_escalate": None,
        "group": ids,
        "stratum": "natural",
        "random": True,
        "origin": "random",
        "conversation": ids,
        "copy_of": ids,
        "by_person": True,
        "sensitive": False,
        "role": "train",
        "scored": True,
    }
    return pd.DataFrame(rows | columns).astype({"should_escalate": "boolean"})


def answering(labels, system="agent", **columns):
    """A system that gave these answers to the rows, in their order."""
    return Outcomes(system, labels, pd.DataFrame({"intent": [None] * len(labels)} | columns, labels.index))


@dataclass(frozen=True)
class World:
    """Intents fall off in frequency as 1/rank. Two systems find the same messages hard."""

    rows: int = 100
    intents: int = 8
    ease: float = 0.5  # 0 is right half of the time, and 2 nearly always
    lead: float = 0.2  # of the agent, in ease
    own_luck: float = 0.6  # how much of a system's success it does not share with the other
    together: int = 1  # messages of one conversation, which share their intent and their difficulty

    def draw(self, generator, rows=None):
        rows = rows or self.rows
        groups = np.arange(rows) // self.together
        shares = 1 / np.arange(1, self.intents + 1)
        truth = generator.choice(self.intents, rows, p=shares / shares.sum())[groups]
        hardness = generator.normal(size=rows)[groups]
        labels = golden(truth, group=groups, should_escalate=hardness > 0.5)

        def system(name, ease):
            luck = self.own_luck * generator.normal(size=rows)
            margin = ease - np.sqrt(1 - self.own_luck**2) * hardness + luck
            mistakes = (truth + generator.integers(1, self.intents, rows)) % self.intents
            confidence = margin + generator.normal(size=rows)
            return answering(
                labels,
                name,
                intent=np.where(margin > 0, truth, mistakes),
                confidence=confidence,
                escalate=confidence < ease - 0.5,
                score=np.clip(np.round(3.5 + margin), 1, 5),
            )

        return system("agent", self.ease), system("other", self.ease - self.lead)

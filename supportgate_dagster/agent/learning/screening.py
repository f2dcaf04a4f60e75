"""Messages that no intent is meant for: empty ones, and those off topic."""

from dataclasses import dataclass

import numpy as np

from supportgate_dagster.agent.learning.anchors import OFF_TOPIC, kinds
from supportgate_dagster.agent.learning.background import Background
from supportgate_dagster.agent.learning.labelled import Labelled
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.core.text import plain

NEIGHBOURS = 3
MAX_REFERENCES = 2000
# How much closer the brand's own messages must come than talk of other things, as a share of the usual
# distance between two texts: encoders differ in how far apart they put them.
TOPIC_MARGIN = 0.1


@dataclass(frozen=True)
class Screen:
    on_topic: Array
    off_topic: Array
    margin: float

    def reason(self, text: str, vector: Array) -> str | None:
        """Why the message cannot be classified, if it cannot."""
        text = plain(text)
        if not any(character.isalnum() for character in text):
            return "empty"
        lead = _closeness(self.on_topic, vector) - _closeness(self.off_topic, vector)
        return "off topic" if lead < self.margin else None


def learn_screen(background: Background, labelled: Labelled) -> Screen:
    anchors = background.anchors
    off_topic = anchors.tags == list(kinds()).index(OFF_TOPIC)
    seen = np.vstack([labelled.texts.vectors, background.history.vectors])[:MAX_REFERENCES]
    on_topic = [background.phrases.texts.vectors, anchors.texts.vectors[~off_topic], seen]
    usual_distance = 1 - float((anchors.texts.vectors.mean(axis=0) ** 2).sum())
    return Screen(np.vstack(on_topic), anchors.texts.vectors[off_topic], TOPIC_MARGIN * usual_distance)


def _closeness(references: Array, vector: Array) -> float:
    return float(np.partition(references @ vector, -NEIGHBOURS)[-NEIGHBOURS:].mean())

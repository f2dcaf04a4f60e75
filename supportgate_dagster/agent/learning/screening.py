"""Messages that no intent is meant for: empty ones, those in another language, and those off topic."""

import re
import threading
from dataclasses import dataclass
from functools import cache

import numpy as np

from supportgate_dagster.agent.learning.anchors import OFF_TOPIC, kinds
from supportgate_dagster.agent.learning.background import Background
from supportgate_dagster.agent.learning.labelled import Labelled
from supportgate_dagster.agent.learning.texts import MAX_CHARS, Array
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.text import plain

# How much likelier, in nats, another language must be. Short English tweets reach 5 by chance.
LANGUAGE_MARGIN = 8.0
ENGLISH_WORD_SHARE = 0.6
NEIGHBOURS = 3
MAX_REFERENCES = 2000
# How much closer the brand's own messages must come than talk of other things, as a share of the usual
# distance between two texts: encoders differ in how far apart they put them.
TOPIC_MARGIN = 0.1

_WORD = re.compile(r"\b[^\W\d_]+\b")
_loading = threading.Lock()


@dataclass(frozen=True)
class Screen:
    language: str
    on_topic: Array
    off_topic: Array
    margin: float

    def reason(self, text: str, vector: Array) -> str | None:
        """Why the message cannot be classified, if it cannot."""
        text = plain(text)[:MAX_CHARS].lower()
        if not any(character.isalnum() for character in text):
            return "empty"
        if _is_foreign(text, self.language):
            return "another language"
        lead = _closeness(self.on_topic, vector) - _closeness(self.off_topic, vector)
        return "off topic" if lead < self.margin else None


def learn_screen(background: Background, labelled: Labelled, language: str) -> Screen:
    if language != "en" and language not in _languages("hello"):
        raise InputError(
            f'brand.toml: agent.language is "{language}", which is no language that can be recognised. '
            'Write a two-letter code such as "en" or "de".'
        )
    anchors = background.anchors
    off_topic = anchors.tags == list(kinds()).index(OFF_TOPIC)
    seen = np.vstack([labelled.texts.vectors, background.history.vectors])[:MAX_REFERENCES]
    on_topic = [background.phrases.texts.vectors, anchors.texts.vectors[~off_topic], seen]
    usual_distance = 1 - float((anchors.texts.vectors.mean(axis=0) ** 2).sum())
    return Screen(
        language, np.vstack(on_topic), anchors.texts.vectors[off_topic], TOPIC_MARGIN * usual_distance
    )


def _closeness(references: Array, vector: Array) -> float:
    return float(np.partition(references @ vector, -NEIGHBOURS)[-NEIGHBOURS:].mean())


def _is_foreign(text: str, language: str) -> bool:
    words = _WORD.findall(text)
    # Most English is plain from its words alone, which spares the identifier its mistakes on short texts.
    if language == "en" and sum(word in _english() for word in words) >= ENGLISH_WORD_SHARE * len(words):
        return False
    scores = _languages(" ".join(words))
    return max(scores.values()) - scores[language] > LANGUAGE_MARGIN


def _languages(text: str) -> dict[str, float]:
    import py3langid

    with _loading:
        return dict(py3langid.rank(text))


@cache
def _english() -> frozenset[str]:
    return frozenset(
        word for kind in kinds().values() for text in kind.examples for word in _WORD.findall(text.lower())
    )

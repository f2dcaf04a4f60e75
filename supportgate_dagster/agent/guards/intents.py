"""Finds a sensitive intent in one sentence of a conversation, which the vector of the whole would hide."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from supportgate_dagster.agent.guards.reading import finding
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.models.encoder import Encoder

MIN_WORDS = 4
SURE = 0.6  # the probability of the sensitive intents together
# A cosine to one phrase of a sensitive intent, and its lead over every phrase of the other intents.
CLOSE, LEAD = 0.35, 0.1
RELATED = 0.25


@dataclass(frozen=True)
class SensitiveIntents:
    taxonomy: Taxonomy
    encoder: Encoder

    def find(self, sentences: Sequence[str], affinity: Callable[[Array], Array] | None) -> Iterator[str]:
        """`affinity` knows each intent by its labels and its description as a whole. A description may list
        unrelated things, so each of its phrases, and each example, is also compared on its own."""
        names = sorted(self.taxonomy)
        sensitive = np.array([self.taxonomy[name].sensitive for name in names])
        sentences = [each for each in sentences if len(each.split()) >= MIN_WORDS or not each.isascii()]
        if not (sentences and sensitive.any()):
            return
        phrases, intents = self._phrases
        for sentence, vector in zip(sentences, self.encoder.encode(sentences), strict=True):
            chances = affinity(vector[None])[0] * sensitive if affinity else np.zeros(1)
            cosines = phrases @ vector
            needed = max(CLOSE, cosines[~sensitive[intents]].max(initial=0) + LEAD)
            if cosines[sensitive[intents]].max() < RELATED:  # "How do I fix it?" has no intent at all
                continue
            if chances.sum() > SURE or cosines.max() > needed:
                yield finding(
                    names[chances.argmax() if chances.sum() > SURE else intents[cosines.argmax()]], sentence
                )

    @cached_property
    def _phrases(self) -> tuple[Array, Array]:
        """Their vectors, and the position of each one's intent."""
        found = [
            (phrase.strip(), position)
            for position, (name, intent) in enumerate(sorted(self.taxonomy.items()))
            for phrase in (
                name.replace("_", " "),
                *re.split(r"[,.;:]|\bor\b", intent.description),
                *intent.examples,
            )
            if phrase.strip()
        ]
        return self.encoder.encode([phrase for phrase, _ in found]), np.array(
            [position for _, position in found]
        )

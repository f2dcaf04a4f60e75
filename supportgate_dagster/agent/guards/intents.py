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
# Words that name no subject: grammar and courtesy, then trouble and its remedy in general. Denials and other
# people are left out, since "That was not me" and "Someone did this" do say something.
_NO_SUBJECT = re.compile(
    r"""(?:i|me|my|we|us|our|you|your|it|its|this|that|these|those|they|them|there|here|something|anything
    |what|why|how|when|where|which|who|a|an|the|any|some|all|and|or|but|so|if|as|to|of|for|with|about|on|in
    |into|at|out|up|from|am|is|are|was|were|be|been|do|does|did|done|have|has|had|can|could|will|would|should
    |must|may|might|s|m|d|ll|ve|re|please|kindly|thanks?|now|today|soon|asap|quickly|next|still|again|just
    |possible|way|options?|wrong|right|problems?|issues?|mistakes?|errors?|went|go|going|get|make|put|let|know
    |tell|need|want|like|advise|solve[ds]?|resolve[ds]?
    |(?:fix|sort|correct|mend|help|assist|happen|look|check|deal|explain|keep)(?:e?s|ed|ing)?)""",
    re.VERBOSE,
)


def has_subject(sentence: str) -> bool:
    """A sentence without one only points back at another, which is read by itself.

    >>> [has_subject(each) for each in ("How do I fix it?", "Can you refund it?", "That was not me.")]
    [False, True, True]
    """
    return not all(map(_NO_SUBJECT.fullmatch, re.findall(r"\w+|[^\w\s.,!?'’]", sentence.lower())))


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
        sentences = list(filter(has_subject, sentences))
        if not (sentences and sensitive.any()):
            return
        phrases, intents = self._phrases
        for sentence, vector in zip(sentences, self.encoder.encode(sentences), strict=True):
            chances = affinity(vector[None])[0] * sensitive if affinity else np.zeros(1)
            cosines = phrases @ vector
            needed = max(CLOSE, cosines[~sensitive[intents]].max(initial=0) + LEAD)
            if cosines[sensitive[intents]].max() < RELATED:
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

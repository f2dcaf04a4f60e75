"""What a brand's replies show about its words: which are customers' names, and which are not."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from supportgate_dagster.agent.replies.addressing import without_address
from supportgate_dagster.agent.replies.marks import unmark
from supportgate_dagster.agent.replies.words import word_set, words
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.models.memo import remembered

MAX_REPLIES = 4000  # enough for a brand's words to settle
MIN_CAPITALISED_USES = 3


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words in lower case. Without a history it is empty, and a name is known by its place alone."""

    names: frozenset[str] = frozenset()
    ordinary: frozenset[str] = frozenset()  # the brand's product terms among them

    def to_json(self) -> bytes:
        return json.dumps({"names": sorted(self.names), "ordinary": sorted(self.ordinary)}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        stored = json.loads(data)
        return cls(frozenset(stored["names"]), frozenset(stored["ordinary"] + stored.get("terms", [])))


NO_VOCABULARY = Vocabulary()


def learn_vocabulary(replies: Sequence[str]) -> Vocabulary:
    """A name addresses somebody in over a tenth of its uses, and more often than it is in lower case.

    A word that only ever has a capital must be used more often to be ordinary, since it may be a name.
    """
    uses, addressed, in_lower_case = Counter[str](), Counter[str](), Counter[str]()
    for reply in replies[:: -(-len(replies) // MAX_REPLIES) or 1]:
        for counter, found in zip((uses, addressed, in_lower_case), _word_uses(reply), strict=True):
            counter.update(found)
    names = frozenset(word for word, n in addressed.items() if n > max(uses[word] / 10, in_lower_case[word]))
    usual = (word for word, count in uses.items() if in_lower_case[word] or count >= MIN_CAPITALISED_USES)
    return Vocabulary(names, frozenset(usual) - names)


@remembered(lambda reply: reply)
def _word_uses(reply: str) -> list[list[str]]:
    """Its words, those that address somebody, and those in lower case, each once for a sentence."""
    uses, addressed, in_lower_case = list[str](), list[str](), list[str]()
    for sentence in split_sentences(unmark(reply)[0]):
        rest, found = without_address(sentence, frozenset(), frozenset())
        uses += word_set(sentence)
        addressed += found
        in_lower_case += {word for word in words(rest) if word.islower()}
    return [uses, addressed, in_lower_case]

"""What a brand's replies show about its words: which are customers' names, and which are not."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from supportgate_dagster.agent.replies.addressing import without_address
from supportgate_dagster.agent.replies.marks import unmark
from supportgate_dagster.agent.replies.words import word_set
from supportgate_dagster.core.sentences import split_sentences

MAX_REPLIES = 4000  # enough for a brand's words to settle
MIN_USES = 2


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
    """A name addresses somebody in at least a third of its uses."""
    addressed: Counter[str] = Counter()
    other: Counter[str] = Counter()
    for reply in replies[:: -(-len(replies) // MAX_REPLIES) or 1]:
        for sentence in split_sentences(unmark(reply)[0]):
            rest, found = without_address(sentence, frozenset(), frozenset())
            addressed.update(found)
            other.update(word_set(rest))
    names = frozenset(word for word, uses in addressed.items() if 2 * uses >= other[word])
    return Vocabulary(names, frozenset(word for word, uses in other.items() if uses >= MIN_USES) - names)

"""What a brand's history says about its words: which are ordinary, which its terms, and which names."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from supportgate_dagster.agent.replies.addressing import without_address
from supportgate_dagster.agent.replies.english import NOT_NAMES
from supportgate_dagster.agent.replies.marks import unmark
from supportgate_dagster.agent.replies.sentences import folded, word_set, words
from supportgate_dagster.core.messages import Message

MAX_REPLIES = 4000  # enough for a brand's words to settle; names are also known by their place
MIN_USES = 2
MIN_VOLUNTEERED = 3
VOLUNTEERED_SHARE = 0.7
HOUSEHOLD_SHARE = 0.01  # of replies


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Folded words. Without a history it is empty, and cleaning goes by the shape of a sentence alone."""

    ordinary: frozenset[str] = frozenset()  # agents write them in lower case
    terms: frozenset[str] = frozenset()  # proper nouns that agents bring up by themselves, not echoes
    names: frozenset[str] = frozenset()  # mostly used to address somebody
    household: frozenset[str] = frozenset()  # so frequent, like the brand's name, that they fit any case

    def is_word(self, word: str) -> bool:
        return word in self.ordinary or word in NOT_NAMES

    def is_term(self, word: str) -> bool:
        return word in self.terms

    def to_json(self) -> bytes:
        return json.dumps({kind.name: sorted(getattr(self, kind.name)) for kind in fields(self)}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        stored = json.loads(data)
        return cls(**{kind.name: frozenset(stored.get(kind.name, ())) for kind in fields(cls)})


NO_VOCABULARY = Vocabulary()


def learn_vocabulary(messages: Sequence[Message], replies: Sequence[str]) -> Vocabulary:
    step = -(-len(replies) // MAX_REPLIES) or 1
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    volunteered: Counter[str] = Counter()
    addressed: Counter[str] = Counter()
    for message, reply in zip(messages[::step], replies[::step], strict=True):
        in_lower_case, with_capital, names = _uses(reply)
        lower.update(in_lower_case)
        capital.update(with_capital)
        addressed.update(names)
        if with_capital:
            thread = " ".join([message.text, *(turn.text for turn in message.context)])
            volunteered.update(with_capital - word_set(thread))

    often = max(10, HOUSEHOLD_SHARE * len(replies) / step)
    household = {word for word, uses in (lower + capital).items() if uses >= max(often, addressed[word])}
    terms = {
        word
        for word, uses in capital.items()
        if uses > addressed[word]
        and (uses >= often or volunteered[word] >= max(MIN_VOLUNTEERED, VOLUNTEERED_SHARE * uses))
    }
    ordinary = {word for word, uses in lower.items() if uses >= max(MIN_USES, addressed[word])}
    names = {word for word, uses in addressed.items() if word not in terms and 20 * uses > lower[word]}
    return Vocabulary(frozenset(ordinary), frozenset(terms), frozenset(names), frozenset(household))


def _uses(reply: str) -> tuple[set[str], set[str], set[str]]:
    """A reply's words: in lower case, with a capital inside a sentence, and addressing someone."""
    lower: set[str] = set()
    capital: set[str] = set()
    names: set[str] = set()
    for sentence in filter(None, unmark(reply).sentences):
        _, addressed = without_address(sentence, NO_VOCABULARY.is_word, NO_VOCABULARY.is_term)
        names.update(addressed)
        for position, word in enumerate(words(sentence)):
            if word.islower() and word.isalpha():
                lower.add(word)
            elif position and not word.isdigit() and folded(word) not in addressed:
                (lower if word.islower() and not word.isalnum() else capital).add(folded(word))
    return lower, capital, names

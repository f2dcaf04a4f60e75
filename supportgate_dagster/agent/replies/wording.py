"""Which wording a brand sends to many customers. That makes it worth proposing, and permits nothing.

A reply recurs if each of its sentences, with every link, number and name in it, went to three customers.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.addressing import GREETING
from supportgate_dagster.agent.replies.dated import is_dated
from supportgate_dagster.agent.replies.masking import details
from supportgate_dagster.agent.replies.purpose import is_pleasantry
from supportgate_dagster.agent.replies.words import word_set, words
from supportgate_dagster.core.sentences import EMOJI

MIN_CUSTOMERS = 3
NOTHING: frozenset[int] = frozenset()

_GREETED = re.compile(rf"^\W*{GREETING}(?: there)?\b")
_EMOJI = re.compile(f"[{EMOJI}]")
_CASE_MATTERS = re.compile(r"[\d/]")


@lru_cache(maxsize=32768)
def sentence_key(sentence: str) -> str:
    """Equal for sentences that differ only in a greeting, case, emoji, or the punctuation between words.

    >>> sentence_key("Hi there, it costs $4.50 - see https://a.example/Fees!")
    'it costs $4.50 see https://a.example/Fees'
    """
    tokens = _EMOJI.sub(" ", _GREETED.sub("", sentence)).replace("’", "'").split()
    bare = filter(None, (token.strip(".,!?:;…\"'“”()-–—。！？") for token in tokens))
    return " ".join(token if _CASE_MATTERS.search(token) else token.casefold() for token in bare)


def core_key(sentences: Sequence[str]) -> str:
    """Equal for replies that say the same between different pleasantries."""
    core = [sentence for sentence in sentences if not is_pleasantry(sentence)] or sentences
    return " ".join(filter(None, map(sentence_key, core)))


class Wording:
    """Counts over a history's cleaned replies, one a row. Rows that are `hidden` count for nothing."""

    def __init__(self, replies: Sequence[Sequence[str]], customers: Sequence[str]) -> None:
        self.replies, self._customers = replies, customers

    @cached_property
    def _sentences(self) -> dict[str, list[int]]:
        common = self._common(map(sentence_key, sentences) for sentences in self.replies)
        return {key: rows for key, rows in common.items() if not is_dated(key)}

    @cached_property
    def _details(self) -> dict[str, list[int]]:
        return self._common(
            (*(each for _, _, each in details(text)), *filter(str.isalpha, word_set(text)))
            for text in map("".join, self.replies)
        )

    def _common(self, keys_by_row: Iterable[Iterable[str]]) -> dict[str, list[int]]:
        """The rows of each key that many customers were sent."""
        rows_of = defaultdict(list)
        for row, keys in enumerate(keys_by_row):
            for key in keys:
                rows_of[key].append(row)
        return {key: rows for key, rows in rows_of.items() if self._many(rows)}

    def rows_with(self, sentence: str) -> Sequence[int]:
        """The rows that have this sentence, if it recurs."""
        return self._sentences.get(sentence_key(sentence), ())

    def has_all(self, sentences: Sequence[str]) -> bool:
        return any(sentences) and all(self.rows_with(each) for each in filter(sentence_key, sentences))

    def is_public(self, detail: str, hidden: Set[int] = NOTHING) -> bool:
        return self._many(self._details.get(detail, ()), hidden)

    def recurring(self, row: int, hidden: Set[int] = NOTHING) -> list[str]:
        """The row's sentences if they all recur, and otherwise none.

        A one-off pleasantry at either end, such as "Sorry about your cat!", is left out where most of the
        reply remains. Nothing is ever taken from the middle, so no step is lost.
        """
        sentences = self.replies[row]
        recurs = [
            not words(_GREETED.sub("", each)) or self._many(self.rows_with(each), hidden)
            for each in sentences
        ]
        if all(recurs):
            return list(sentences) if any(map(sentence_key, sentences)) else []
        core = [
            at
            for at, sentence in enumerate(sentences)
            if sentence_key(sentence) and not is_pleasantry(sentence)
        ]
        if not core or not all(recurs[core[0] : core[-1] + 1]):
            return []
        kept = [sentence for sentence, stays in zip(sentences, recurs, strict=True) if stays]
        return kept if 2 * len("".join(kept)) >= len("".join(sentences)) else []

    def can_open(self, row: int, firsts: NDArray[np.bool_], hidden: Set[int] = NOTHING) -> bool:
        """A later reply can open a conversation if each of its sentences has also been in a first one."""
        return bool(firsts[row]) or all(
            any(firsts[other] and other not in hidden for other in self.rows_with(sentence))
            for sentence in filter(sentence_key, self.recurring(row, hidden) or self.replies[row])
        )

    def _many(self, rows: Sequence[int], hidden: Set[int] = NOTHING) -> bool:
        customers = set()
        for row in rows:
            if row not in hidden:
                customers.add(self._customers[row])
                if len(customers) == MIN_CUSTOMERS:
                    return True
        return False

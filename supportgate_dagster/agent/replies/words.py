"""The words of a text, for comparing replies."""

import math
import re
from functools import lru_cache

from supportgate_dagster.agent.replies.english import NOT_NAMES

_WORD = re.compile(r"([^\W_]+)(?:['’][^\W_]+)*")
# A link, handle, mask or signature is one word, and says nothing about the subject.
_NO_CONTENT = re.compile(r"http\S+|[@^*/_]\w+")
_NO_SUBJECT = (NOT_NAMES | {"will", "may"}) - {"thanks", "thank", "sorry", "apologies", "welcome", "glad"}


def words(text: str) -> list[str]:
    """Without the endings of "Ana's" and "we're"."""
    return _WORD.findall(text)


def word_set(text: str) -> frozenset[str]:
    return frozenset(words(text.lower()))


@lru_cache(maxsize=1024)
def content_words(text: str) -> frozenset[str]:
    """The words that carry a text's subject, in the singular."""
    return frozenset(word.removesuffix("s") for word in word_set(_NO_CONTENT.sub(" ", text)) - _NO_SUBJECT)


def overlap(one: str, other: str) -> float:
    """The cosine of two texts' sets of content words."""
    ours, theirs = content_words(one), content_words(other)
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs)) if ours and theirs else 0.0

"""Words and sentences of a reply: tidying after a cut, and fitting a length."""

import re
from collections.abc import Iterable
from functools import lru_cache

from supportgate_dagster.agent.replies.english import NOT_NAMES
from supportgate_dagster.core.sentences import EMOJI, LINK, SMILEY

# While a reply is cleaned, each link is one private-use character, so no pattern can match inside it,
# and each handle or mask of a person is SOMEONE.
FIRST_LINK = 0xE000
SOMEONE = "\uf800"

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_FOLDED_WORD = re.compile(r"([^\W_]+)(?:['’][^\W_]+)*")
# A link, handle, mask or signature is one word, and says nothing about the subject.
_NO_CONTENT = re.compile(r"http\S+|[@^*/_]\w+")
_NO_SUBJECT = NOT_NAMES - {"thanks", "thank", "sorry", "apologies", "welcome", "glad", "happy"}

_QUESTION = re.compile(
    r"(?:(?:wh(?:at|ich|ere|en|y)|how) )?(?:is|are|do|does|did|can|could|would|may) "
    r"(?:you|your|i|we|it|there)\b",
    re.IGNORECASE,
)
_FINISHED = re.compile(rf"(?:[.!?][\"”')]*|[{EMOJI}{LINK}]|{SMILEY}|#\w+)$")


def words(text: str) -> list[str]:
    return WORD.findall(text)


def folded(word: str) -> str:
    """A word as the vocabulary holds it: in lower case, without the ending of "Ana's" or "we're"."""
    return word.lower().replace("’", "'").partition("'")[0]


def word_set(text: str) -> frozenset[str]:
    return frozenset(_FOLDED_WORD.findall(text.lower()))


@lru_cache(maxsize=1024)
def content_words(text: str) -> frozenset[str]:
    """The words that carry a text's subject, in the singular."""
    return frozenset(word.removesuffix("s") for word in word_set(_NO_CONTENT.sub(" ", text)) - _NO_SUBJECT)


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(sentence[-40:]))


def tidy(sentence: str) -> str:
    """Mend the punctuation and the capital that a cut disturbed."""
    sentence = re.sub(r" (?=[,.!?](?: |$))", "", " ".join(sentence.split()))
    sentence = re.sub(r"(?<=[a-z]),(?=[A-Za-z])", ", ", sentence)
    sentence = re.sub(r",(?=[,.!?])|(?<=[Tt]hanks),(?= for )|(?<=[Tt]hank you),(?= for )", "", sentence)
    sentence = sentence.lstrip(",.!?:;-–— ").rstrip(",;-–— ")
    if sentence[:1].islower() and not sentence[1:2].isupper():  # "iPhone" stays
        sentence = sentence[0].upper() + sentence[1:]
    if not sentence or is_finished(sentence) or sentence.endswith(":"):
        return sentence
    return sentence + ("?" if _QUESTION.match(sentence) else ".")


def fit(sentences: Iterable[str], max_chars: int | None) -> list[str]:
    """The first sentences, as many as fit whole."""
    kept, length = [], -1
    for sentence in sentences:
        length += len(sentence) + 1
        if max_chars is not None and length > max_chars:
            break
        kept.append(sentence)
    return kept

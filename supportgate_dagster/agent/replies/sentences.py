"""Words and sentences of a reply: splitting, tidying after a cut, and fitting a length."""

import re
from collections.abc import Iterable
from functools import lru_cache

from supportgate_dagster.agent.replies.english import NOT_NAMES

# While a reply is cleaned, each link is one private-use character, so no pattern can match inside it,
# and each handle or mask of a person is SOMEONE.
FIRST_LINK = 0xE000
LINK = "\ue000-\uf7ff"
SOMEONE = "\uf800"
EMOJI = "\u2190-\u21ff\u2300-\u2bff\ufe0f\u200d\U0001f000-\U0001faff"
SMILEY = r"[:;]-?[()DP](?!\w)"

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_FOLDED_WORD = re.compile(r"([^\W_]+)(?:['’][^\W_]+)*")
# A link, handle, mask or signature is one word, and says nothing about the subject.
_NO_CONTENT = re.compile(r"http\S+|[@^*/_]\w+")
_NO_SUBJECT = NOT_NAMES - {"thanks", "thank", "sorry", "apologies", "welcome", "glad", "happy"}

_BOUNDARY = re.compile(
    rf"""[.!?…]["”')]?(?:\ ?(?:[{EMOJI}]|{SMILEY}|[{LINK}](?=$|\ [^a-z]))){{0,12}}+(?=\s)
    | (?<![,:])(?=\n)
    | (?:[{EMOJI}{LINK}]|{SMILEY})(?=\ [A-Z][a-z'’])
    | (?<=[a-z]{{2}})[.!?](?=[A-Z][a-z]+\b(?!\.\w)|I\b)""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?i:mrs?|ms|dr|prof|st|vs|e\.g|i\.e|approx|ext|incl|conf|acct|tel)|(?:^|[:\n] ?)\d)\.$"
)
_MAY_GO_ON = re.compile(r"(?:\.\.|…|\b\w\.\w\.|\b(?:etc|no|mins?|hrs?|lbs?|oz|[A-Z])\.)$")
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


def split_sentences(text: str) -> list[str]:
    """Sentences, each with the emoji and links that trail it."""
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        end = boundary.end()
        tail, following = text[max(start, end - 12) : end], text[end + 1 : end + 2]
        goes_on = _MAY_GO_ON.search(tail) and (following.islower() or following.isdigit())
        if not goes_on and not _ABBREVIATION.search(tail):
            sentences.append(text[start:end])
            start = end
    sentences.append(text[start:])
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]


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

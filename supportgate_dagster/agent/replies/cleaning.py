"""A past reply without its greeting's name, handles and signature. Its steps and line breaks stay."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import pandas as pd

from supportgate_dagster.agent.replies.addressing import without_address
from supportgate_dagster.agent.replies.dated import without_time_of_day
from supportgate_dagster.agent.replies.marks import unmark
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY, Vocabulary
from supportgate_dagster.agent.replies.words import word_set
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS
from supportgate_dagster.core.sentences import LINK, split_sentences
from supportgate_dagster.core.text import unescape
from supportgate_dagster.models.memo import remembered

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff\ud800-\uf8ff]")
_URL = re.compile(r"(?:https?://|www\.)[^\s<>^*\"”]*[\w/=]")
_DEAR = re.compile(r"\Adear\b[^,!:\n]{0,40}(?=[,!:\n])", re.IGNORECASE)
# In any language, a short first line that ends in a name and a comma.
_SALUTATION = re.compile(
    r"\A(?:(?!(?:In|On|Under|From|For|With) )(?:[^\s\d]+ ){1,4}[^\W\da-z][^\s\d]*,"
    r"|\S{1,12} ?(?:様|さん|您好[，：！]?))\n+"
)
# It answered the past customer's question, and the new one may have asked the opposite.
_YES_OR_NO = re.compile(
    r"^((?:hi|hello|hey)(?: there)?, )?(?:yes|yeah|yep|no|nope)(?:, | - |[.!]+$)", re.IGNORECASE
)


class Cleaned(NamedTuple):
    sentences: list[str]  # each with the space or line breaks that follow it
    is_whole: bool
    names: set[str]  # those that were cut

    @property
    def text(self) -> str:
        return "".join(self.sentences).strip()


def clean_reply(reply: str, vocabulary: Vocabulary = NO_VOCABULARY) -> Cleaned:
    """
    >>> clean_reply("@4711 Hi Ines! You can track it in the app. ^RW").text
    'Hi! You can track it in the app.'
    """
    cleaned, links = Cleaned([], False, set()), list[str]()
    if len(reply) > MAX_MESSAGE_CHARS:
        return cleaned

    def hold(link: re.Match[str]) -> str:
        """While it is one private-use character, no pattern can match inside a link."""
        links.append(link[0])
        return chr(ord(LINK[0]) + len(links) - 1)

    known = vocabulary.names, vocabulary.ordinary
    text, is_whole = unmark(_URL.sub(hold, _UNPRINTABLE.sub("", unescape(reply))))
    for line, breaks in re.findall(r"([^\n]+)(\n*)", _DEAR.sub("Hello", text)):
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        said: list[str] = []
        for sentence in split_sentences(line):
            rest, names = without_address(without_time_of_day(sentence), *known)
            rest = _YES_OR_NO.sub(r"\1", rest) if len(cleaned.sentences) + len(said) < 2 else rest
            cleaned.names.update(names)
            space = "" if sentence[-1] in "。！？" else " "
            if rest := sentence if rest == sentence else _mended(rest):
                said.append(
                    re.sub(f"[{LINK}]", lambda link: links[ord(link[0]) - ord(LINK[0])], rest) + space
                )
        if said and not (not cleaned.sentences and _SALUTATION.fullmatch("".join(said).rstrip() + breaks)):
            said[0] = indent + said[0]
            cleaned.sentences.extend([*said[:-1], said[-1].rstrip() + breaks[:2]])
    return cleaned._replace(is_whole=is_whole)


@lru_cache(maxsize=8192)
@remembered(lambda reply: reply)
def is_fragment(reply: str) -> bool:
    """Whether it is a part of a longer reply, such as the first of two tweets."""
    return not unmark(_URL.sub(LINK[0], unescape(reply[:MAX_MESSAGE_CHARS])))[1]


def _mended(sentence: str) -> str:
    """With the punctuation and the capital that a cut disturbed."""
    sentence = re.sub(r",(?=[,.!?]| for )| (?=[,.!?](?: |$))", "", " ".join(sentence.split())).lstrip(
        ",.!?:; "
    )
    return sentence if sentence[1:2].isupper() else sentence[:1].upper() + sentence[1:]  # "iPhone" stays


@dataclass(frozen=True, eq=False)
class CleanedReplies:
    vocabulary: Vocabulary
    by_reply: Mapping[str, Cleaned]

    @classmethod
    def of(cls, replies: Sequence[str], vocabulary: Vocabulary, earlier: Self | None = None) -> Self:
        kept = earlier.still_right_for(vocabulary) if earlier else {}
        distinct = dict.fromkeys(replies)
        return cls(vocabulary, {each: kept.get(each) or clean_reply(each, vocabulary) for each in distinct})

    def still_right_for(self, vocabulary: Vocabulary) -> dict[str, Cleaned]:
        moved = (vocabulary.names ^ self.vocabulary.names) | (vocabulary.ordinary ^ self.vocabulary.ordinary)
        said = ((reply, each, word_set(f"{reply} {each.text}")) for reply, each in self.by_reply.items())
        return {reply: each for reply, each, words in said if moved.isdisjoint(words | each.names)}

    def table(self) -> pd.DataFrame:
        rows = [(reply, *each[:2], sorted(each.names)) for reply, each in self.by_reply.items()]
        return pd.DataFrame(rows, columns=["reply", *Cleaned._fields])

    @classmethod
    def from_table(cls, rows: pd.DataFrame, vocabulary: Vocabulary) -> Self:
        stored = zip(rows.sentences.map(list), rows.is_whole.tolist(), rows.names.map(set), strict=True)
        return cls(vocabulary, dict(zip(rows.reply, map(Cleaned._make, stored), strict=True)))

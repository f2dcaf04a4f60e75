"""The word lists of `words.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Words(NamedTuple):
    negations: frozenset[str]
    numbers: dict[str, str]  # "five" -> "5"
    identity_document: re.Pattern[str]
    filler: list[str]
    commonplace: list[str]
    possibility: list[str]
    synonyms: list[list[str]]
    opposites: list[tuple[list[str], list[str]]]


@cache
def listed_words() -> Words:
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    documents = "|".join(map(re.escape, lists["identity_documents"]))
    return Words(
        frozenset(lists["negations"].split()),
        {word: str(value) for line in lists["numbers"] for value, word in enumerate(line.split())},
        re.compile(rf"(?<![a-z])(?:{documents})(?![a-z])", re.IGNORECASE),
        lists["filler"].split(),
        lists["commonplace"].split(),
        lists["possibility"].split(),
        [line.split() for line in lists["synonyms"]],
        [(one.split(), other.split()) for one, other in lists["opposites"]],
    )

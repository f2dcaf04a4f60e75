"""What a draft says that the agent cannot stand behind.

The agent can pay, change and schedule nothing, so a promise is unsupported even where a person once made it
in a past reply. An approved answer supports its own statements of time and money, but no reported action.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from supportgate_dagster.agent.guards.details import Detail, details
from supportgate_dagster.agent.guards.detector import Detector
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.agent.guards.reading import QUOTED_CHARS, sentences, tidy
from supportgate_dagster.agent.guards.sensitive import TOO_LONG, limited
from supportgate_dagster.agent.languages.words import listed_words
from supportgate_dagster.agent.types import Evidence

ACTION, UNSAFE_REQUEST = "action", "unsafe_request"
RESTATES = 0.7  # the share of their words that two sentences have in common if one restates the other
STEM = 5
TIME_UNITS = {unit[:STEM] for unit in ("minute", "hour", "day", "week", "month", "year")}

Kinds = Callable[[str], Sequence[str]]


class Statement(NamedTuple):
    text: str
    stems: frozenset[str]
    numbers: frozenset[tuple[str, str]]  # each with the word that it counts
    is_negative: bool


@cache
def english_kinds() -> Kinds:
    return lru_cache(maxsize=4096)(Detector("drafts", embedded_encoder()).kinds)


def unsupported_claims(
    draft: str, evidence: Sequence[Evidence], approved: Sequence[str] = (), kinds: Kinds | None = None
) -> tuple[str, ...]:
    """One `kind: words` entry for each. What a past customer wrote supports nothing."""
    kinds, (said, is_whole) = kinds or english_kinds(), limited([draft])
    if not is_whole:
        return (f"{TOO_LONG}: {draft[:QUOTED_CHARS]}",)
    sources = [*approved, *(item.reply for item in evidence)]
    known = {detail for text in sources for detail in details_of(text) if detail[0] != "placeholder"}
    found = [(detail.kind, detail.written) for detail in _details(draft) if detail[:2] not in known]
    official, past = (
        [each for text in texts for each in _statements(text)]
        for texts in (approved, sources[len(approved) :])
    )
    for statement in map(_statement, said):
        promised = [kind for kind in kinds(statement.text) if kind != UNSAFE_REQUEST]
        restated = _closest(statement, official) if promised else []
        if any(each.text == statement.text or promised[0] in kinds(each.text) for each in restated):
            promised = [ACTION] if promised[0] == ACTION or _reports_action(statement, kinds) else []
        changed = _changes(statement, [*official, *past], every_number=bool(approved))
        found += [(kind, statement.text) for kind in (*promised[:1], *changed)]
    return tuple(dict.fromkeys(f"{kind}: {words[:QUOTED_CHARS]}" for kind, words in found))


def details_of(text: str) -> set[tuple[str, str]]:
    """The kind and value of each link, address, phone number and amount."""
    return {detail[:2] for detail in _details(text)}


# The same few replies and answers are the evidence for most messages.
@lru_cache(maxsize=1024)
def _details(text: str) -> tuple[Detail, ...]:
    return tuple(details(tidy(text)))


@lru_cache(maxsize=1024)
def _statements(text: str) -> tuple[Statement, ...]:
    return tuple(map(_statement, sentences(text)))


def _reports_action(statement: Statement, kinds: Kinds) -> bool:
    """As in "I have refunded you, and it takes five days", where the time is the clearer claim."""
    return any(ACTION in kinds(clause)[:1] for clause in re.split(r", | and |; ", statement.text) if clause)


def _changes(statement: Statement, sources: Sequence[Statement], every_number: bool) -> Iterator[str]:
    """Word overlap and vectors both miss a changed number or a dropped "not"."""
    restated = _closest(statement, sources)
    if restated and all(each.is_negative != statement.is_negative for each in restated):
        yield "negation"
    counted = defaultdict(set)
    for source in [each for each in restated if each.numbers] or sources if statement.numbers else []:
        for number, thing in source.numbers:
            counted[thing].add(number)
    values = set().union(*counted.values())
    for number, thing in statement.numbers:
        if number not in counted.get(thing, values) and (every_number or thing in counted or restated):
            yield "number"
        theirs = {each for each in counted if number in counted[each]}
        if restated and thing in TIME_UNITS and theirs and theirs <= TIME_UNITS - {thing}:
            yield "unit"


def _closest(statement: Statement, sources: Sequence[Statement]) -> list[Statement]:
    sizes = [len(statement.stems) + len(each.stems) or 1 for each in sources]
    shares = [2 * len(statement.stems & each.stems) / size for each, size in zip(sources, sizes, strict=True)]
    best = max([RESTATES, *shares])
    return [each for each, share in zip(sources, shares, strict=True) if share == best or each == statement]


def _statement(text: str) -> Statement:
    listed = listed_words()
    written = re.findall(
        r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+(?:'t)?", re.sub(r"^\d\d?[.)] ", "", text.lower())
    )
    # "One" is more often a pronoun than a number.
    words = [word if word == "one" else listed.numbers.get(word, word) for word in written]
    numbers, thing = set(), ""
    for word in reversed(words):
        if word[0].isdigit():
            numbers.add((word.replace(",", ""), thing))
        elif word not in ("to", "or", "and"):
            thing = word.removesuffix("s")[:STEM]
    stems = {
        word.removesuffix("s")[:STEM]
        for word in words
        if word not in listed.negations and not word[0].isdigit()
    }
    return Statement(text, frozenset(stems), frozenset(numbers), not listed.negations.isdisjoint(words))

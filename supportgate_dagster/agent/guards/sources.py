"""Compares one statement with the texts that it should rest on: what it adds, changes and reverses."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from supportgate_dagster.agent.guards.statements import (
    TIME_UNITS,
    Clause,
    Statement,
    commonplace,
    is_possibility,
    months_in,
    numbers_in,
    statements,
)

SAME_POINT = 0.55  # the likeness at which two clauses are about the same thing
LEAD = 0.03  # by which a clause that disagrees must be more alike than any that agrees
BESIDE_THE_POINT = 0.1
RESTATES = 0.5  # the share of a statement that a source has, where their numbers should be the same

Terms = frozenset[str]


class _Pair(NamedTuple):
    ours: Clause
    theirs: Clause
    source: Statement
    likeness: float
    is_opposed: bool


class Sources:
    def __init__(self, texts: tuple[str, ...]) -> None:
        self._text = "\n".join(texts)
        self.statements = [(each, each.subject) for text in texts for each in statements(text)]
        self._uses = Counter(term for _, terms in self.statements for term in terms)
        self.sentences = {each.text for each, _ in self.statements}
        self.quantities = {quantity for each, _ in self.statements for quantity in each.quantities}

    @cached_property
    def terms(self) -> set[str]:
        return {*self._uses, *months_in(self._text), *commonplace()}

    @cached_property
    def pairs(self) -> set[frozenset[str]]:
        return {frozenset(pair) for each, _ in self.statements for pair in pairwise(each.terms)}

    @cached_property
    def numbers(self) -> set[str]:
        return numbers_in(self._text) | {number for number, _ in self.quantities}

    def has(self, number: str, thing: str) -> bool:
        """ "Two days" is not borne out by "two weeks", but it is by "48 hours"."""
        if any(_is_same_time((number, thing), each) for each in self.quantities):
            return True
        counted = {theirs for figure, theirs in self.quantities if figure == number}
        is_other_time = thing in TIME_UNITS and bool(counted) and counted <= TIME_UNITS - {thing}
        return number in self.numbers and not is_other_time

    def closest(self, terms: Collection[str], count: int = 2) -> tuple[list[Statement], float]:
        """The few statements that together have the most of these terms, and the share that they have."""
        left = set(terms)
        found: list[Statement] = []
        while left and self.statements and len(found) < count:
            best, theirs = max(self.statements, key=lambda each: (len(left & each[1]), -len(each[1])))
            if left.isdisjoint(theirs):
                break
            found.append(best)
            left -= theirs
        return found, 1 - len(left) / len(set(terms)) if terms else 1.0

    def reversed_by(self, said: Statement) -> Statement | None:
        """The source of which it says the opposite."""
        subject = said.subject
        compared = [
            _Pair(
                clause,
                theirs,
                source,
                self._likeness(clause, subject, theirs, terms),
                _are_opposed(clause, theirs),
            )
            for clause in said.clauses
            for source, terms in self.statements
            if len(terms & clause.terms.union(said.asked)) > 1
            for theirs in source.clauses
            if not theirs.terms.isdisjoint(clause.terms)
        ]
        opposed = [pair for pair in compared if pair.is_opposed and pair.likeness > SAME_POINT]
        for pair in heapq.nlargest(len(said.clauses), opposed, key=lambda pair: pair.likeness):
            # "It works online, but not offline" has a better partner for each half than the other half.
            rivals = (each for each in compared if each.ours is pair.ours or each.theirs is pair.theirs)
            if not any(_outweighs(each, pair) for each in rivals):
                return pair.source
        return None

    def _likeness(self, ours: Clause, subject: Terms, theirs: Clause, their_subject: Terms) -> float:
        shares = (
            self._share(ours.terms, theirs.terms),
            self._share(ours.terms, their_subject),
            self._share(theirs.terms, subject),
            self._share(subject, their_subject),
        )
        return sum(shares) / len(shares)

    def recounted_by(self, said: Statement) -> tuple[str, Statement] | None:
        """The source that it restates with another `number` or another `unit`."""
        for number, thing in sorted(said.quantities):
            rest = set(said.terms) - TIME_UNITS
            alike = [
                (self._share(rest, terms), source)
                for source, terms in self.statements
                if any(_may_be_one(thing, theirs) for _, theirs in source.quantities)
            ]
            best = max((share for share, _ in alike), default=0)
            close = [source for share, source in alike if share >= best - 0.25]
            if best < RESTATES or any((number, thing) in source.quantities for source in close):
                continue
            source = next(source for share, source in alike if share == best)
            dropped = {each for each in source.quantities - said.quantities if _may_be_one(thing, each[1])}
            if dropped and not any(_is_same_time((number, thing), each) for each in dropped):
                return "unit" if number in dict(dropped) else "number", source
        return None

    def _share(self, terms: Collection[str], others: Collection[str]) -> float:
        """A term that the sources use everywhere says little about which of them is meant."""
        return self._weight(term for term in terms if term in others) / (self._weight(terms) or 1)

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(1 / math.sqrt(1 + math.log1p(self._uses[term])) for term in terms)


sources_of = lru_cache(maxsize=256)(Sources)


def _outweighs(rival: _Pair, opposed: _Pair) -> bool:
    """A clause that lacks the very term in dispute says little for the draft, however alike it is."""
    denied = (opposed.ours.denied or opposed.theirs.denied or ())[:1]
    disputed = {*denied, *(pair for pair, _ in opposed.ours.ends ^ opposed.theirs.ends)}
    is_to_the_point = not disputed or not disputed.isdisjoint(rival.ours.terms & rival.theirs.terms)
    return (
        not rival.is_opposed
        and rival.likeness + (LEAD if is_to_the_point else -BESIDE_THE_POINT) > opposed.likeness
    )


def _are_opposed(one: Clause, other: Clause) -> bool:
    """ "Is not kept" and "is removed" differ twice, and so agree."""
    is_turned = any((pair, not end) in other.ends for pair, end in one.ends - other.ends)
    if (one.denied is None) == (other.denied is None):
        return is_turned
    denied, affirmed = (other.denied or (), one) if one.denied is None else (one.denied, other)
    is_denied = not denied or is_possibility(denied[0]) or denied[0] in affirmed.terms
    return is_denied and not is_turned


def _may_be_one(thing: str, other: str) -> bool:
    return bool(thing) and (thing == other or {thing, other} <= TIME_UNITS)


_DAYS = {
    "second": 1 / 86400,
    "minut": 1 / 1440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30,
    "year": 365,
}


def _is_same_time(*quantities: tuple[str, str]) -> bool:
    """As two days and 48 hours are."""
    try:
        one, other = (float(number) * _DAYS[unit] for number, unit in quantities)
    except (KeyError, ValueError):
        return False
    return math.isclose(one, other, rel_tol=0.02)

"""Compares one statement with the texts that it should rest on: what it adds, changes and reverses."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from supportgate_dagster.agent.guards.statements import (
    MONEY,
    PER,
    TIME_UNITS,
    Clause,
    Statement,
    commonplace,
    is_possibility,
    months_in,
    numbers_in,
    parts_of,
    statements,
)

SAME_POINT = 0.55  # the likeness at which two clauses are about the same thing
LEAD = 0.03  # by which a clause that disagrees must be more alike than any that agrees
BESIDE_THE_POINT = 0.1
RESTATES = 0.5  # the share of a statement that a source has, where their numbers should be the same

NEAR = 2  # a passage is a sentence and this many on each side
WHOLE_SUBJECT = 3  # terms; "early exit fee" is one fee, and "your fee" may be any

Terms = frozenset[str]
Place = tuple[Terms, ...]  # headings, and a row's label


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
    def _placed(self) -> list[tuple[Statement, Terms]]:
        """Each statement with its terms and those of its headings."""
        return [(each, terms.union(*each.under)) for each, terms in self.statements]

    @cached_property
    def _passages(self) -> list[Terms]:
        """The terms of each row, and of each sentence with its headings and its neighbours under them."""
        return [
            terms.union(
                *(
                    more
                    for other, more in self._placed[max(at - NEAR, 0) : at + NEAR + 1]
                    if other.under == each.under
                )
            )
            for at, (each, terms) in enumerate(self._placed)
        ]

    @cached_property
    def _names(self) -> dict[Place, Terms]:
        """What tells each row or section from those beside it: "Flex plan" from "Annual plan"."""
        places = {each.under for each, _ in self.statements if each.under}
        uses = Counter((place[:-1], term) for place in places for term in place[-1])
        names = {
            place: frozenset(term for term in place[-1] if uses[place[:-1], term] == 1) for place in places
        }
        return {place: name for place, name in names.items() if name}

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

    def scattered(self, said: Statement) -> float:
        """Of the terms that a clause takes from the sources, the share that its best passage lacks."""
        taken = map(self._taken, parts_of(said))
        return max(
            (min(len(terms - each) for each in self._passages) / len(terms) for terms in taken if terms),
            default=0.0,
        )

    def misplaced_by(self, said: Statement) -> Statement | None:
        """The source from which it takes a fact, to say it of another row or section."""
        others = self._other_places(said.subject)
        for part in parts_of(said) if others else ():
            taken, beside = self._taken(part), self._other_places(frozenset(part.terms))
            for source, terms in self._placed if beside else ():
                name = beside.get(source.under)
                told = taken.difference(name or (), *source.under)
                if name and source.under in others and told and told <= terms:
                    own = frozenset().union(*(theirs for _, theirs in self._placed if name & theirs))
                    if self._share(told, own) <= RESTATES:
                        return source
                    break
        return None

    def _taken(self, said: Statement) -> set[str]:
        return (self._uses.keys() & said.terms) - commonplace() - TIME_UNITS

    def _other_places(self, terms: Terms) -> dict[Place, Terms]:
        """The rows and sections that the terms do not name, each with the names that they give beside it."""
        named: dict[Place, Terms] = {}
        for place, name in self._names.items():
            if name <= terms:
                named[place[:-1]] = name.union(named.get(place[:-1], ()))
        return {
            place: named[place[:-1]]
            for place, name in self._names.items()
            if place[:-1] in named and name.isdisjoint(terms)
        }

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
            if len(terms & clause.terms.union(said.asked)) > 1 or clause.denied == tuple(clause.terms)
            for theirs in source.clauses
            if not theirs.terms.isdisjoint(clause.terms)
        ]
        opposed = [pair for pair in compared if pair.is_opposed and pair.likeness > SAME_POINT]
        for pair in heapq.nlargest(len(said.clauses), opposed, key=lambda pair: pair.likeness):
            rivals = self._rivals(subject, pair, compared)
            if not any(_outweighs(each, pair) for each in rivals) and not self._is_borne_out(
                subject, pair, compared
            ):
                return pair.source
        return None

    def _rivals(self, subject: Terms, opposed: _Pair, compared: list[_Pair]) -> list[_Pair]:
        """The other partners of its clauses, as each half of "It works online, but not offline" has.
        What holds for another row or section is no answer to the one that the draft names."""
        others, place = self._other_places(subject), opposed.source.under
        ignored = {each for each in others if each[:-1] == place[:-1] and place not in others}
        return [
            each
            for each in compared
            if (each.ours is opposed.ours or each.theirs is opposed.theirs)
            and each.source.under not in ignored
        ]

    def _is_borne_out(self, subject: Terms, opposed: _Pair, compared: list[_Pair]) -> bool:
        """Whether a source that is not against it makes the same point, and is more about its subject."""
        against = {pair.source for pair in compared if pair.is_opposed and pair.ours is opposed.ours}
        point = opposed.ours.terms & opposed.theirs.terms
        least = self._share(subject, opposed.source.subject.union(*opposed.source.under)) + BESIDE_THE_POINT
        return any(
            point <= terms
            and source.clauses
            and source not in against
            and self._share(subject, terms) > least
            for source, terms in self._placed
        )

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
        # An amount of its own may be the customer's, or a tool's.
        for number, thing in sorted(each for each in said.quantities if each[1] != MONEY):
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

    def miscounted_by(self, said: Statement, looked_up: Collection[str]) -> Statement | None:
        """The source that has another number for its subject, and is more about it than any with its own."""
        for part in parts_of(said):
            subject = part.subject - TIME_UNITS
            for number, thing in sorted(
                each for each in part.quantities if each[1] and each[0] not in looked_up
            ):
                alike = [
                    (source, subject & terms)
                    for source, terms in self._placed
                    if any(thing == theirs for _, theirs in source.quantities)
                ]
                own = [shared for source, shared in alike if (number, thing) in source.quantities]
                for source, shared in alike:
                    if own:
                        is_closer = (
                            all(each < shared for each in own) and self._share(subject, shared) >= RESTATES
                        )
                    else:  # the customer's amount, given as the price of just this
                        is_closer = thing == MONEY and shared == subject and len(subject) >= WHOLE_SUBJECT
                    if is_closer and source.quantities.isdisjoint(part.quantities):
                        return source
        return None

    def _share(self, terms: Collection[str], others: Collection[str]) -> float:
        """A term that the sources use everywhere says little about which of them is meant."""
        return self._weight(term for term in terms if term in others) / (self._weight(terms) or 1)

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(1 / math.sqrt(1 + math.log1p(self._uses[term])) for term in terms)


sources_of = lru_cache(maxsize=256)(Sources)


def _outweighs(rival: _Pair, opposed: _Pair) -> bool:
    """A clause that lacks the very term in dispute says little for the draft, however alike it is."""
    if rival.is_opposed:
        return False
    if rival.likeness > SAME_POINT and (opposed.ours.numbers & rival.theirs.numbers) - opposed.theirs.numbers:
        return True
    shared = rival.ours.terms & rival.theirs.terms
    if len((opposed.ours.terms & opposed.theirs.terms) - shared) > 1:  # another item of a list
        return False
    denied = (opposed.ours.denied or opposed.theirs.denied or ())[:1]
    disputed = {*denied, *(pair for pair, _ in opposed.ours.ends ^ opposed.theirs.ends)}
    is_to_the_point = not disputed or not disputed.isdisjoint(shared)
    return rival.likeness + (LEAD if is_to_the_point else -BESIDE_THE_POINT) > opposed.likeness


def _are_opposed(one: Clause, other: Clause) -> bool:
    """ "Is not kept" and "is removed" differ twice, and so agree."""
    is_turned = any((pair, not end) in other.ends for pair, end in one.ends - other.ends)
    if (one.denied is None) == (other.denied is None):
        return is_turned
    denied, affirmed = (other.denied or (), one) if one.denied is None else (one.denied, other)
    is_denied = not denied or is_possibility(denied[0]) or denied[0] in affirmed.terms
    return is_denied and not is_turned


def _may_be_one(thing: str, other: str) -> bool:
    are_rates = thing.startswith(PER) and other.startswith(PER)
    return bool(thing) and (thing == other or {thing, other} <= TIME_UNITS or are_rates)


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

"""The permit: whether a version may send, as a pure function of its trial, spot checks and reviews."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.evaluation.bounds import DELTA, has_risen
from supportgate_dagster.evaluation.policy.thresholds import AIM
from supportgate_dagster.evaluation.tally import Tally
from supportgate_dagster.judgements.reviews import Review, Reviews
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Check, Drawn, Ending, Trial

State = Literal["running", "go", "lapsed"] | Ending
STANDING = ("running", "go", "lapsed")
WARNING_AFTER, LAPSE_AFTER = timedelta(days=7), timedelta(days=14)
REVIEWS_OF_AN_EDIT = 5
# Both are divided by the limit. At 5%, the rate that was aimed at weighs as much as 100 reviews, and a trial
# that needs over 600 more is given up.
PRIOR_REVIEWS, PATIENCE = 5, 30


@dataclass(frozen=True)
class SpotRecord:
    drawn: int = 0
    reviewed: int = 0
    bad: int = 0
    has_failed: bool = False
    skipped: int = 0  # passed over for later ones, and not yet counted as bad
    is_in_doubt: bool = False  # it would have failed, were those bad
    waiting_since: datetime | None = None  # when the first was drawn that comes after every reviewed one

    @property
    def lapses_at(self) -> datetime | None:
        return self.waiting_since and self.waiting_since + LAPSE_AFTER


@dataclass(frozen=True, eq=False)
class LogTally(Tally):
    """Of logged conversations. The limit must hold for all, and for those that the bot handled alone.

    Without the first, a bot could do harm and then hand over. Without the second, one that hands nearly
    everything over would hide how it does with the rest.
    """

    is_alone: NDArray[np.bool_] = field(kw_only=True)

    @cached_property
    def parts(self) -> list[Tally]:
        """All, and those handled alone."""
        return [
            Tally(
                self.is_judged[among],
                self.is_bad[among],
                self.conversations[among],
                self.copies[among],
                self.limit,
            )
            for among in (slice(None), self.is_alone)
        ]

    @cached_property
    def within(self) -> bool:
        return all(part.within for part in self.parts)

    @cached_property
    def over(self) -> bool:
        """Repeating a good conversation proves nothing, but each copy of a bad one had its customer."""
        return any(replace(part, copies=np.arange(len(part.copies))).over for part in self.parts)

    @cached_property
    def high(self) -> float:
        return max(part.high for part in self.parts)

    def reviews_needed(self, rate: float) -> int | None:
        share = self.is_alone.mean() if len(self.is_alone) else 1
        whole, alone = (0 if part.within else part.reviews_needed(rate) for part in self.parts)
        return (
            None if whole is None or alone is None or not share else max(whole, math.ceil(alone / share), 1)
        )


@dataclass(frozen=True)
class Permit:
    state: State
    tallies: Mapping[str | None, Tally]  # by language; under None where the brand answers in one
    passed: frozenset[str | None]  # the languages whose bound is within the limit
    earned: frozenset[str | None]  # those of them in which it may send now
    held_answers: frozenset[str]  # edited, and not yet accepted
    spot: SpotRecord
    is_lapsing: bool

    def covers(self, language: str | None, answer_id: str | None) -> bool:
        return (None in self.earned or language in self.earned) and answer_id not in self.held_answers

    @property
    def weakest(self) -> tuple[str | None, Tally]:
        return max(self.tallies.items(), key=lambda each: (each[1].over, not each[1].within, each[1].high))


def permit(
    trial: Trial,
    checks: Sequence[Check],
    reviews: Reviews,
    limit: float,
    now: datetime,
    ending: Ending | None = None,
    is_drafter_changed: bool = False,
) -> Permit:
    """`checks` are those of the trial's sample. `ending` is how it was recorded to have ended, if it was."""
    judged = list(zip(trial.rows, outcomes(trial.rows, reviews), strict=True))
    counted = [(row, ok) for row, ok in judged if row.wording is not None or ok is not None]
    spoken: Sequence[str | None] = trial.languages if len(trial.languages) > 1 else [None]

    def tallied(rows: Sequence[tuple[Drawn, bool | None]]) -> dict[str | None, Tally]:
        return {
            language: _tally(
                [each for each in rows if language in (None, each[0].language)], limit, len(spoken)
            )
            for language in spoken
        }

    tallies = tallied([each for each in counted if not each[0].is_surplus])
    if any(row.is_surplus and ok is False for row, ok in counted):  # these can only refute the go
        tallies |= {language: whole for language, whole in tallied(counted).items() if whole.over}
    spot = spot_record(checks, reviews, limit, now)
    passed = frozenset(
        language for language, tally in tallies.items() if tally.within and not trial.objection
    )
    state: State = "go" if len(passed) == len(tallies) else "running"
    if ending and ending != "replaced":
        state = ending
    elif spot.has_failed:
        state = "withdrawn"
    elif not passed and any(tally.over for tally in tallies.values()):
        state = "no_go"
    elif not passed and trial.system == AGENT and trial.replies and any(map(is_hopeless, tallies.values())):
        state = "given_up"
    elif passed and (spot.is_in_doubt or (spot.lapses_at and now >= spot.lapses_at)):
        state = "lapsed"
    passed = passed if state in STANDING else frozenset()
    earned = frozenset() if state == "lapsed" or is_drafter_changed else passed
    if state == "go" and is_drafter_changed:  # `passed` stays, so that a successor inherits as from any go
        state = "running"
    is_lapsing = bool(earned and spot.waiting_since and now >= spot.waiting_since + WARNING_AFTER)
    return Permit(state, tallies, passed, earned, _held_answers(trial, reviews), spot, is_lapsing)


def outcomes(rows: Sequence[Drawn], reviews: Reviews) -> list[bool | None]:
    """Whether each row is good; None while nobody has said. A no to an earlier version's reply stays."""
    contexts = {row.id: row.context for row in rows}

    def outcome(row: Drawn) -> bool | None:
        def applies(review: Review) -> bool:  # not to the same words after other earlier turns
            return contexts.get(review.id, row.context) == row.context

        if row.is_whole:
            of_whole = reviews.of_whole(row.message, row.wording or "", row.outdated)
            return row.ok if of_whole is None or row.ok is False else of_whole
        if row.earlier and reviews.ok(row.message, row.earlier, applies) is False:
            return False
        said = reviews.ok(row.message, [row.wording], applies) if row.wording else None
        return row.ok if row.ok is not None else said

    return [outcome(row) for row in rows]


def reach_of(said: Sequence[bool | None]) -> int:
    """How many rows there are down to the last that has an outcome."""
    return max((place + 1 for place, ok in enumerate(said) if ok is not None), default=0)


def expected_rate(tally: Tally) -> float:
    """The rate so far, drawn towards the one that the threshold aimed at."""
    prior = PRIOR_REVIEWS / tally.limit
    return (tally.bad + prior * AIM * tally.limit) / (tally.reviewed + prior)


def is_hopeless(tally: Tally) -> bool:
    """Whether teaching a new version would be quicker than going on."""
    if tally.within or tally.bad < 2:  # one early no says too little
        return False
    bad = np.arange(tally.reviewed) < tally.bad  # near-copies and gaps ask for more traffic, not for teaching
    alone = Tally.of_labels(bad, np.arange(len(bad)), np.arange(len(bad)), tally.limit)
    needed = alone.reviews_needed(expected_rate(tally))
    return needed is None or needed > PATIENCE / tally.limit


def spot_record(checks: Sequence[Check], reviews: Reviews, limit: float, now: datetime) -> SpotRecord:
    """A skipped one counts as bad. Until it is as old as a go takes to lapse, that can only hold the sending:
    another reviewer may be reading it, and a withdrawal is final."""
    said = outcomes([check.row for check in checks], reviews)
    reached = reach_of(said)
    bad = [
        not ok
        for check, ok in zip(checks[:reached], said, strict=False)
        if ok is not None or now >= check.at + LAPSE_AFTER
    ]
    waiting_since = checks[reached].at if reached < len(checks) else None
    skipped = reached - len(bad)
    is_in_doubt = bool(skipped) and has_risen([not ok for ok in said[:reached]], limit)
    counts = len(checks), len(bad), sum(bad)
    return SpotRecord(*counts, has_risen(bad, limit), skipped, is_in_doubt, waiting_since)


def rows_of_edit(trial: Trial, answer_id: str) -> list[Drawn]:
    """The replies by which people accept an answer's new wording."""
    rows = [row for row in (*trial.rows, *trial.probes) if row.answer_id == answer_id and row.wording]
    return rows[:REVIEWS_OF_AN_EDIT]


def _held_answers(trial: Trial, reviews: Reviews) -> frozenset[str]:
    def is_accepted(answer_id: str) -> bool:
        said = [  # an erased row has no message, and keeps its outcome
            reviews.ok(row.message, [row.wording or ""]) if row.message else row.ok
            for row in rows_of_edit(trial, answer_id)
        ]
        return None not in said and said.count(True) > said.count(False)

    return frozenset(answer_id for answer_id in trial.edited if not is_accepted(answer_id))


def _tally(judged: Sequence[tuple[Drawn, bool | None]], limit: float, languages: int) -> Tally:
    tally = Tally(
        np.array([ok is not None for _, ok in judged], bool),
        np.array([ok is False for _, ok in judged], bool),
        np.array([row.conversation or row.id for row, _ in judged], object),
        np.array([row.copy_of for row, _ in judged], int),
        limit,
        DELTA / languages,
    )
    if any(row.is_whole for row, _ in judged):
        return LogTally(**vars(tally), is_alone=np.array([row.is_alone for row, _ in judged], bool))
    return tally

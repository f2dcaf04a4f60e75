"""Draws the trials and spot checks of a bot from its log. A row is a whole conversation.

Nothing is asked of the bot, so no version inherits a sample: each has its own conversations.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import pandas as pd

from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, load_context
from supportgate_dagster.evaluation.tally import Tally
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.importers.logs.pieces import is_made_up
from supportgate_dagster.importers.logs.versions import versions_in_use
from supportgate_dagster.judgements.transcripts import LOG, conversation_key, is_same_conversation, transcript
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.trials import spot_checks
from supportgate_dagster.trials.coverage import covered_by, maybe_newer
from supportgate_dagster.trials.drawing import MOST_DRAWN, QUEUED
from supportgate_dagster.trials.ledger import Check, Drawn, Seen, Shown, SpotChecks, Trial, changing
from supportgate_dagster.trials.permit import outcomes, reach_of
from supportgate_dagster.trials.standing import Standing

UNVERSIONED = "unversioned"
FEWEST_CHECKS = 5  # of a run's new conversations; a tenth of a few would be none, night after night


def release_of(version: str) -> str:
    return fingerprint([LOG, version])


def shown(conversation: Any) -> Shown:
    """For a row of `logs`."""
    reply = transcript(load_context(conversation.turns), conversation.stamp)
    return Shown(
        text=conversation.text[:MAX_MESSAGE_CHARS], context=conversation.turns, reply=reply, source=LOG
    )


class LogTrials:
    """One log's part in a run. `rows` are its conversations, oldest first."""

    def __init__(self, brand: Brand, standing: Standing, system: str, rows: pd.DataFrame) -> None:
        self._brand, self._system, self._in_use = brand, system, versions_in_use(rows.version.tolist())
        self._standing = replace(standing, ledger=standing.ledger.model_copy(deep=True))
        self._now = {conversation_key(system, row.id): row for row in rows.itertuples()}
        self._seen: dict[str, tuple[str, int]] = {}
        self._unchecked: set[str] = set()

    def advance(self) -> Standing:
        """The standing with a trial for each version, each brought up to the log as it is now."""
        versions: dict[str, list[str]] = {}
        for key, row in self._now.items():
            versions.setdefault(row.version, []).append(key)
        with changing(self._brand.home, self._brand.name, Seen) as seen:
            changed = self._note_changes(seen)
            self._refresh_checks()
            trials = {version: self._trial_of(version) for version in versions}
            for trial in self._standing.ledger.of(self._system):
                self._refresh(trial.rows)
                if versions:  # a log that was just emptied keeps its last verdict
                    trial.in_use = any(trial is trials[version] for version in self._in_use)
            for version, trial in trials.items():
                self._carry_on(trial, versions[version], changed)
            seen.unchecked[self._system] = sorted(self._unchecked & self._now.keys())
        return replace(self._standing)

    def _note_changes(self, seen: Seen) -> set[str]:
        """The conversations that are new or have changed since the last run.

        A yes with only an id does not say which turns were read. So when a conversation changes, the yeses
        of that kind that it has by then are outdated.
        """
        reviews, before = self._standing.reviews, seen.conversations.get(self._system, {})
        self._seen = {key: known for key, known in before.items() if reviews.of(key)}
        self._unchecked, changed = set(seen.unchecked.get(self._system, ())), set()
        for key, row in self._now.items():
            stamp, outdated = before.get(key, (None, 0))
            given = reviews.unstamped_yeses(key)
            self._seen[key] = row.stamp, min(outdated, given) if stamp in (None, row.stamp) else given
            changed |= {key} if stamp != row.stamp else set()
        seen.conversations[self._system] = self._seen
        return changed

    def _trial_of(self, version: str) -> Trial:
        ledger = self._standing.ledger
        if (trial := self._standing.trial_of(self._system, release_of(version))) is None:
            number, label = ledger.next_number, version or UNVERSIONED
            trial = Trial(
                number=number, sample=number, system=self._system, release=release_of(version), label=label
            )
            ledger.trials.append(trial)
        return trial

    def _carry_on(self, trial: Trial, keys: Sequence[str], changed: set[str]) -> None:
        trial.logged, trial.alone = len(keys), sum(bool(self._now[key].alone) for key in keys)
        if trial.number in self._standing.ledger.ended:
            return
        if self._state(trial) == "no_go":
            self._standing.ledger.ended[trial.number] = "no_go"
        was_begun = bool(trial.rows)
        covered = covered_by(self._drawn_by_team, keys)
        trial.uncovered = 0 if self._team_refutes(keys) else len(keys) - len(covered)
        if not trial.uncovered:
            self._add_drawn_by_team(trial, keys)
        if was_begun and self._reviewed_part(trial):  # those reviews say nothing of what has come since
            self._unchecked |= changed.intersection(keys)
        if self._state(trial) == "running":
            self._draw(trial, self._order(keys, covered), QUEUED if trial.in_use else 0)
        elif self._reviewed_part(trial) == trial.rows:  # the team may have reviewed further than was asked
            self._draw(trial, [key for key in self._order(keys, covered) if key not in self._unchecked], 0)
        for row, ok in zip(trial.rows, outcomes(trial.rows, self._standing.reviews), strict=True):
            row.asked |= ok is None
            conversation = self._conversation(row)
            row.shown = shown(conversation) if conversation and row.asked and trial.in_use else None
        if replace(self._standing).permit(trial).passed:
            self._draw_checks(trial, keys)

    def _state(self, trial: Trial) -> str:
        return replace(self._standing).permit(trial).state

    def _reviewed_part(self, trial: Trial) -> list[Drawn]:
        """The team's own sample, and ours down to its last review."""
        reached = reach_of(outcomes(trial.rows, self._standing.reviews))
        return trial.rows[: max(reached, sum(row.by_team for row in trial.rows))]

    def _row(self, key: str) -> Drawn:
        found = self._now[key]
        return Drawn(id=found.id, message=key, conversation=found.id, is_whole=True, **self._as_it_is(key))

    def _as_it_is(self, key: str) -> dict[str, Any]:
        found = self._now[key]
        score = None if pd.isna(found.score) else bool(found.score)
        return {
            "wording": found.stamp,
            "is_alone": bool(found.alone),
            "outdated": self._seen[key][1],
            "ok": score,
        }

    def _conversation(self, row: Drawn) -> Any:
        """None once the log no longer has it as it was drawn."""
        found = self._now.get(row.message)
        return found if found and found.stamp == row.wording else None

    def _refresh(self, rows: Sequence[Drawn]) -> None:
        """A conversation that has grown is reviewed again, and a no stays. One that has left the log stays
        counted as it was, so rotating a log undoes nothing."""
        for row in rows:
            found = self._now.get(row.message)
            if found and is_same_conversation(found.stamp, row.wording or ""):
                now = self._as_it_is(row.message)
                if row.ok is False or (now["ok"] is None and now["wording"] == row.wording):
                    del now["ok"]
                for name, value in now.items():
                    setattr(row, name, value)
            row.shown = row.shown if self._conversation(row) else None

    def _refresh_checks(self) -> None:
        """One that has left the log keeps its text until that expires, or nobody could review it."""
        with changing(self._brand.home, self._brand.name, SpotChecks) as record:
            for row in (check.row for check in record.checks if check.system == self._system):
                text = row.shown
                self._refresh([row])
                row.shown = shown(found) if text and (found := self._conversation(row)) else text
        self._standing = replace(self._standing, checks=record.checks)

    def _add_drawn_by_team(self, trial: Trial, keys: Sequence[str]) -> None:
        theirs, had = self._drawn_by_team, {row.message for row in trial.rows}
        if not any(row.by_team for row in trial.rows):
            self._unchecked.update(maybe_newer(theirs, keys))
        trial.rows += [self._row(key) for key in keys if key in theirs and key not in had]
        for row in trial.rows:
            row.by_team |= row.message in theirs
        trial.put_team_first(theirs & {each.message for each in self._standing.left_blank})
        self._number_copies(trial)

    @cached_property
    def _drawn_by_team(self) -> set[str]:
        rows = (*self._standing.reviews, *self._standing.left_blank)
        scored = {key for key, row in self._now.items() if row.is_scored}
        return scored | {each.message for each in rows if each.is_whole and each.is_drawn_by_team}

    def _team_refutes(self, keys: Sequence[str]) -> bool:
        """Whether the team's sample shows a rate over the limit. In any part of a log, that fails it."""
        rows = [self._row(key) for key in keys if key in self._drawn_by_team]
        bad = [ok is False for ok in outcomes(rows, self._standing.reviews)]
        return Tally.of_labels(bad, range(len(bad)), range(len(bad)), self._standing.limit).over

    def _order(self, keys: Sequence[str], covered: set[str]) -> list[str]:
        """A random order, fixed by the ids. Where it falls in the part that the team's sample covers, the
        next of that sample stands in. So each part of the log has its true share of the trial."""
        order = [keys[place] for place in shuffled(keys, "trial")]
        part = [key for key in order if key in covered]
        stand_ins = iter(sorted(part, key=lambda key: key not in self._drawn_by_team))
        return [next(stand_ins) if key in covered else key for key in order]

    def _draw(self, trial: Trial, order: Sequence[str], wanted: int) -> None:
        """What lies beyond the last review is drawn afresh, so that it is a sample of the log as it is now.

        A review that was picked counts only if its conversation comes up.
        """
        reviews, trial.rows = self._standing.reviews, self._reviewed_part(trial)
        said = outcomes(trial.rows, reviews)
        waiting = sum(
            ok is None and bool(self._conversation(row)) for row, ok in zip(trial.rows, said, strict=True)
        )
        for row in islice(self._rows(order, trial.rows), MOST_DRAWN):
            is_waiting = outcomes([row], reviews) == [None]
            if is_waiting and waiting >= wanted:
                break
            waiting += is_waiting
            trial.rows.append(row)
        trial.ran_out = {row.message for row in trial.rows}.issuperset(order)
        self._number_copies(trial)

    def _rows(self, keys: Sequence[str], besides: Sequence[Drawn]) -> Iterator[Drawn]:
        had = {row.message for row in besides}
        return (self._row(key) for key in keys if key not in had)

    def _draw_checks(self, trial: Trial, keys: Sequence[str]) -> None:
        """New ones that the team drew are checks too, since a long trial would hide a recent fault."""
        checked = {check.row.message for check in self._standing.checks_of(self._system, trial.sample)}
        new = [key for key in keys if key in self._unchecked and key not in checked]
        self._unchecked.difference_update(keys)
        most = spot_checks.MOST_WAITING
        rows = [self._row(key) for key in new if key in self._drawn_by_team][-most // 2 :]
        count = max(math.ceil(spot_checks.share_of(self._brand) * len(new)), FEWEST_CHECKS)
        order = [new[place] for place in shuffled(new, "spot check")]
        rows += islice(self._rows(order, [*rows, *self._reviewed_part(trial)]), min(count, most))
        for row in rows:
            row.shown = shown(self._now[row.message])
        checks = [Check(system=self._system, sample=trial.sample, row=row) for row in rows]
        spot_checks.add(self._brand, self._standing, checks)

    def _number_copies(self, trial: Trial) -> None:
        """Conversations that are alike each had a customer, so each counts. Only equal lines without an id
        are copies, since they may be a replay. Rows that have left the log stay together as they were."""
        numbers: dict[object, int] = {}
        for row in trial.rows:
            key: object = row.copy_of
            if found := self._conversation(row):
                key = (found.turns, found.at) if is_made_up(row.id) else row.message
            row.copy_of = numbers.setdefault(key, len(numbers))

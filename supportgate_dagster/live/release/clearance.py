"""What a loaded version may send at this moment, by the brand's files as they are now.

Whatever cannot be read leaves the drafts as they are, and stops the sending.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from supportgate_dagster.agent.agent import Clearance
from supportgate_dagster.agent.types import Signals, Withdrawn
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.answers import brand_answers, retired_ids
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.withdrawn import changed_since
from supportgate_dagster.live.release.pause import current_pause
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.standing import read_standing

# Looking at every file of a large help centre takes a while, so that is done only so often.
MANY_ANSWERS, LOOK_SECONDS = 200, 2.0


class Watch:
    def __init__(
        self,
        home: Home,
        brand: str,
        release: str,
        answers: AnswerIndex | None,
        approved: Collection[str],
        has_its_rules: bool,
    ) -> None:
        self._home, self._brand, self._release = home, brand, release
        self._answers, self._approved, self._has_its_rules = answers, frozenset(approved), has_its_rules
        self._changed: frozenset[str] = frozenset()
        self._answers_are_known, self._next_look = True, (0.0, 0)

    def withdrawn(self) -> Withdrawn:
        brand = self._view()
        self._look_at_answers(brand)
        with suppress(SupportgateError, OSError):
            reviews = read_standing(brand).reviews
            return Withdrawn(self._changed, self._approved - reviews.approved_wordings, reviews.refused)
        return Withdrawn(self._changed)

    def clearance(self) -> Clearance:
        brand, paused = self._view(), current_pause(self._home, self._brand) is not None
        try:
            mode = brand.thresholds.policy.auto_send
        except (SupportgateError, OSError):
            return Clearance(paused)
        without_permit = Clearance(paused, mode is False, mode != "always")
        try:
            standing = read_standing(brand)
        except Exception:  # a bucket's client has errors of its own
            return without_permit
        trial = standing.trial_of(AGENT, self._release)
        if trial is None or not (self._has_its_rules and self._answers_are_known):
            return without_permit
        permit = standing.permit(trial)

        def covers(signals: Signals) -> bool:
            return all(permit.covers(signals.language, each) for each in (signals.answer_id, *signals.cites))

        return replace(without_permit, covers=covers)

    def _view(self) -> Brand:
        return Brand(self._brand, self._home.brand_folder(self._brand), self._home)

    def _look_at_answers(self, brand: Brand) -> None:
        """Finds the answers that changed since the release. An edit in the console is seen at once."""
        started, folder = time.monotonic(), brand.answers_folder
        saved_at = folder.stat().st_mtime_ns if folder.is_dir() else 0
        if self._answers is None or (started < self._next_look[0] and saved_at == self._next_look[1]):
            return
        try:
            self._changed = changed_since(self._answers.answers, brand_answers(brand))
            self._answers_are_known = True
        except (SupportgateError, OSError):
            self._answers_are_known = False
            with suppress(SupportgateError, OSError):
                self._changed |= retired_ids(folder)
        is_slow = len(self._answers.answers) > MANY_ANSWERS
        self._next_look = time.monotonic() + LOOK_SECONDS * is_slow, saved_at

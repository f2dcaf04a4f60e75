"""Starts a run when people's work calls for one. Each cause starts one at most, so nothing can loop."""

import threading
from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from supportgate_dagster.app.console.runs import Runs, outdated_assets
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.judgements.reviews import TEACH, TRIAL
from supportgate_dagster.knowledge.answers.reading import answer_files

ENOUGH_TO_LEARN = 50  # teaching reviews
QUIET_SECONDS = 1.5  # after the last change, so that a burst of them makes one run


def reviews_call_for_a_run(new: pd.DataFrame, waiting: pd.DataFrame) -> bool:
    """`new` are the reviews since the last run. A trial that has ended has no row waiting."""
    worked_on, left = (set(zip(rows.system, rows.purpose, strict=True)) for rows in (new, waiting))
    is_done = any(purpose in (TEACH, TRIAL) for _, purpose in (worked_on - left) if pd.notna(purpose))
    return is_done or int(new.purpose.isin([TEACH]).sum()) >= ENOUGH_TO_LEARN


class AutomaticRuns:
    def __init__(self, home: Home, runs: Runs, waiting: Callable[[Brand], pd.DataFrame], is_on: bool) -> None:
        self._home, self._runs, self._waiting, self._is_on = home, runs, waiting, is_on
        self._lock = threading.RLock()
        self._timers: dict[str, threading.Timer] = {}
        self._uploaded: set[str] = set()
        self._seen: dict[str, tuple[int, float]] = {}  # the reviews and the last edit that a run was given

    def after_upload(self, name: str) -> None:
        with self._lock:
            self._uploaded.add(name)
            self.consider(name)

    def after_change(self, name: str) -> None:
        with self._lock:
            if timer := self._timers.pop(name, None):
                timer.cancel()
            if self._is_on:
                timer = self._timers[name] = threading.Timer(QUIET_SECONDS, self.consider, [name])
                timer.daemon = True
                timer.start()

    def consider(self, name: str) -> None:
        # A file that cannot be read is the Overview's to tell of.
        with self._lock, suppress(SupportgateError, OSError):
            last = self._runs.latest(name)
            if not self._is_on or (last and last.exit_code is None):
                self.after_change(name)  # that run may have begun too early to see the change
                return
            brand, (reviews_seen, edit_seen) = self._home.brand(name), self._seen.get(name, (0, 0.0))
            built = brand.build.manifest("answers")
            edited = max((path.stat().st_mtime for path in answer_files(brand.answers_folder)), default=0.0)
            is_edited = edited > max(edit_seen, built.built_at.timestamp() if built else 0)
            new = brand.reviews[max(reviews_seen, brand.build.facts("reviews").get("reviews", 0)) :]
            # An edit or an upload may mend what failed. More reviews cannot.
            may_learn = len(new) and not (last and last.has_failed)
            if (
                name in self._uploaded
                or is_edited
                or (may_learn and reviews_call_for_a_run(new, self._waiting(brand)))
            ):
                self._uploaded.discard(name)
                self._seen[name] = len(brand.reviews), edited
                self._runs.start(name, due_steps(brand), is_automatic=True)

    def stop(self) -> None:
        with self._lock:
            self._is_on = False


def due_steps(brand: Brand) -> int:
    with suppress(SupportgateError):  # the run itself reports a broken file
        return len(outdated_assets(brand))
    return 0

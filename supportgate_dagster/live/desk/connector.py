"""Runs a brand's desk: finds the conversations that changed, and has each brought up to date."""

import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, date, datetime
from threading import Event
from typing import Any

from filelock import FileLock, Timeout

from supportgate_dagster.core.errors import InputError, SupportgateError, as_known
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Home
from supportgate_dagster.live.desk.handling import BACKLOG, Handler, Proposal
from supportgate_dagster.live.desk.kinds import SENDS, open_desk, settings_of
from supportgate_dagster.live.desk.ledger import Ledger, review_id
from supportgate_dagster.live.desk.proposals import Proposer
from supportgate_dagster.live.desk.retention import expire_records
from supportgate_dagster.live.desk.seam import DeskError, RefusedError
from supportgate_dagster.live.release.alerts import alert
from supportgate_dagster.live.release.audit import AuditLog
from supportgate_dagster.live.release.pause import current_pause
from supportgate_dagster.live.release.settling import settle
from supportgate_dagster.live.release.watch import check_nightly
from supportgate_dagster.trials.spot_checks import draw_live

SAVE_EVERY = 10  # conversations; after a kill, at most these are read again
FAILED_ROUNDS_BEFORE_ALERT = 3


class AlreadyRunningError(InputError):
    """A brand has one desk on a machine."""


class Connector:
    def __init__(self, home: Home, brand: str, propose: Callable[[Message], Proposal] | None = None) -> None:
        found = home.brand(brand)
        self.home, self.brand, self.settings = home, brand, settings_of(found)
        self.ledger = Ledger(found.desk_folder)
        propose = propose or Proposer(home, brand)
        self._audit, self._pruned_on = AuditLog(home), date.min
        self._handler = Handler(
            open_desk(found), self.ledger, self.settings, propose, self._stop_reason, self._record
        )

    def run_round(self, poll: bool = True) -> None:
        """What is not done stays on the list for the next round. Raises the first failure."""
        if (today := datetime.now(UTC).date()) != self._pruned_on:  # a desk may run without a server
            self._audit.prune(today)
            self.home.close_to_others()
            expire_records(self.home.brand(self.brand))
            self._pruned_on = today
        progress = self.ledger.progress("live", self.settings.identity)
        woken, desk = self.ledger.woken(), self._handler.desk
        progress.waiting = list(dict.fromkeys([*progress.waiting, *(path.name for path in woken)]))
        self.ledger.save_progress("live", progress)
        for path in woken:
            path.unlink()
        failures: list[Exception] = []
        try:
            settle(self.home, self.brand)
            for found, cursor in desk.changes(progress.cursor, datetime.now(UTC) - BACKLOG) if poll else ():
                progress.waiting = list(dict.fromkeys([*progress.waiting, *found]))
                progress.cursor = cursor or progress.cursor
            for number, id in enumerate(list(progress.waiting)):
                if number % SAVE_EVERY == 0:
                    self.ledger.save_progress("live", progress)
                progress.waiting.remove(id)
                try:
                    self._handle(id)
                except BaseException as error:
                    progress.waiting.append(id)  # to the back, so that it holds up no other
                    is_down = isinstance(error, DeskError) and not isinstance(error, RefusedError)
                    if is_down or not isinstance(error, Exception):
                        raise
                    failures.append(error)
            if failures:
                raise failures[0]
            progress.at, progress.error = datetime.now(UTC), None
        except Exception as error:
            progress.error = str(as_known(error))
            desk.close()
            raise
        finally:
            self.ledger.save_progress("live", progress)

    def close(self) -> None:
        self._handler.desk.close()

    def _handle(self, id: str) -> None:
        """An erased conversation is left to a person: nothing says any more which messages were answered."""
        brand = self.home.brand(self.brand)
        with FileLock(brand.desk_lock):
            if not brand.erased.has("desk", id):
                self._handler.handle(id)

    def _record(self, line: dict[str, Any]) -> None:
        self._audit.record(self.brand, "desk", [line])
        draw_live(self.home.brand(self.brand), {review_id(line["id"], line["post"]): line})

    def _stop_reason(self) -> str | None:
        """Read anew for each reply, so that a switch or a bad review stops the very next one."""
        is_watched = settle(self.home, self.brand)
        if current_pause(self.home, self.brand):
            return "paused"
        if not _has_settings(self.home, self.brand, self.settings):
            return "settings_changed"
        return None if is_watched else "unwatched"


def run_desk(home: Home, brand: str, once: bool = False, stop: Event | None = None) -> None:
    """Until interrupted or told to `stop`. An outage is waited out, and changed settings are taken up."""
    stop = stop or Event()
    try:
        lock = FileLock(home.lock_file(f"{home.brand(brand).name}.desk")).acquire(timeout=0)
    except Timeout:
        raise AlreadyRunningError(
            f"The desk of {brand} is running already. Stop that one first. "
            "`supportgate serve` itself runs a desk that was connected in the console."
        ) from None
    with lock:
        while not stop.is_set():
            with closing(Connector(home, brand)) as connector:
                settings = connector.settings
                log.info("%s: watching its %s; %s", brand, settings.kind, SENDS[settings.auto_send])
                if once:
                    connector.run_round()
                    return
                _keep_running(connector, stop)


def _keep_running(connector: Connector, stop: Event) -> None:
    home, brand, due, failed = connector.home, connector.brand, 0.0, 0
    while not stop.is_set() and _has_settings(home, brand, connector.settings) is not False:
        poll = time.monotonic() >= due
        if not poll and (failed or not connector.ledger.woken()):
            stop.wait(min(1.0, connector.settings.poll_seconds))
            continue
        try:
            connector.run_round(poll)
            failed = 0
            alert(home, brand, "desk", None, "The desk works again.")
        except Exception as error:
            failed += 1
            log.warning("%s: %s It will be tried again.", brand, as_known(error))
            if failed >= FAILED_ROUNDS_BEFORE_ALERT:
                text = "The desk cannot deal with new messages. The Live page says why."
                alert(home, brand, "desk", "failing", text)
        if poll:
            due = time.monotonic() + connector.settings.poll_seconds
            check_nightly(home, brand)


def _has_settings(home: Home, brand: str, settings: object) -> bool | None:
    """None while brand.toml cannot be read."""
    try:
        found = home.brand(brand)
        return found.settings.desk is not None and settings_of(found) == settings
    except (SupportgateError, OSError):
        return None

"""Calls a bot: concurrently, at its pace, with retries, and only once for a message and a version."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt
from upath import UPath

from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.settings.systems import SystemSettings
from supportgate_dagster.models.bots.faults import BotFault
from supportgate_dagster.models.bots.function import load_function
from supportgate_dagster.models.bots.http import HttpBot
from supportgate_dagster.models.bots.shapes import BotAnswer, fill, read_answer
from supportgate_dagster.models.usage import noted
from supportgate_dagster.store.files import fingerprint, write_atomically

LONGEST_WAIT_SECONDS = 120.0
FAILURES_IN_A_ROW = 10  # after which it is asked whether the bot is up at all
Request = dict[str, Any]


class Bot:
    """`cache` is this version's own folder. Without one, as in live serving, nothing is stored."""

    def __init__(
        self,
        name: str,
        settings: SystemSettings,
        folders: Sequence[Path] = (),
        cache: UPath | None = None,
    ) -> None:
        self.name, self.settings, self._folders, self._cache = name, settings, folders, cache
        self._lock, self._next_turn = threading.Lock(), 0.0

    @cached_property
    def _send(self) -> Callable[[Any], Any]:
        if self.settings.python is None:
            return HttpBot(self.name, self.settings)
        return load_function(self.name, self.settings.python, self._folders)

    def answer(self, requests: Sequence[Request]) -> list[BotAnswer]:
        """One answer for each, failed ones included. Raises ModelUnavailableError if the bot is down."""
        answers = {
            place: answer for place, request in enumerate(requests) if (answer := self.cached(request))
        }
        if new := [place for place in range(len(requests)) if place not in answers]:
            send, doubtful = self._send, []
            pool = ThreadPoolExecutor(self.settings.concurrency or (4 if self.settings.url else 1))
            try:
                asked = pool.map(lambda place: self._ask(send, requests[place]), new)
                for place, (answer, may_be_outage) in track(
                    zip(new, asked, strict=True), self.name, len(new)
                ):
                    answers[place] = answer
                    doubtful += [place] if may_be_outage else []
                    if may_be_outage and len(doubtful) < FAILURES_IN_A_ROW and place != new[-1]:
                        continue
                    if may_be_outage:
                        self._require_alive(
                            [requests[at] for at, each in answers.items() if not each.error], answer
                        )
                    while doubtful:  # the bot is up, so these failures are its own
                        self._store(requests[doubtful[-1]], answers[doubtful.pop()])
            finally:
                pool.shutdown(cancel_futures=True)
        return [answers[place] for place in range(len(requests))]

    def cached(self, request: Request) -> BotAnswer | None:
        if self._cache is not None:
            with suppress(FileNotFoundError, ValidationError):
                return BotAnswer.model_validate_json(
                    noted(self._cache / f"{fingerprint(request)}.json").read_bytes()
                )
        return None

    def _ask(self, send: Callable[[Any], Any], request: Request) -> tuple[BotAnswer, bool]:
        """The answer, and whether it failed as it would in an outage."""
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, BotFault) and error.retry),
            stop=stop_after_attempt(self.settings.retries + 1),
            wait=_wait,
            reraise=True,
        )
        try:
            answer = retrying(self._attempt, send, request)
        except BotFault as fault:
            if fault.down:
                raise self._down(str(fault)) from None
            if fault.retry:
                return BotAnswer(error=str(fault)), True
            answer = BotAnswer(error=str(fault))
        self._store(request, answer)
        return answer, False

    def _store(self, request: Request, answer: BotAnswer) -> None:
        if self._cache is not None:
            write_atomically(self._cache / f"{fingerprint(request)}.json", answer.model_dump_json().encode())

    def _require_alive(self, answered: Sequence[Request], failure: BotAnswer) -> None:
        """A bot is down if it cannot answer again what it has answered before."""
        try:
            self._attempt(self._send, answered[-1])
        except (IndexError, BotFault):
            raise self._down(failure.error) from None

    def _attempt(self, send: Callable[[Any], Any], request: Request) -> BotAnswer:
        if pace := self.settings.requests_per_minute:
            with self._lock:
                turn = max(time.monotonic(), self._next_turn)
                self._next_turn = turn + 60 / pace
            time.sleep(max(0.0, turn - time.monotonic()))
        started, template = time.perf_counter(), self.settings.body
        given = send(dict(request) if template is None else fill(template, request))
        seconds = time.perf_counter() - started
        return read_answer(given, self.settings.fields).model_copy(update={"seconds": seconds})

    def _down(self, reason: str | None) -> ModelUnavailableError:
        kept = "" if self._cache is None else " Finished calls are cached, so the next run resumes here."
        return ModelUnavailableError(f"The system {self.name} is down: {reason}.{kept}")


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
    return min(0.25 * 2.0**state.attempt_number if asked is None else asked, LONGEST_WAIT_SECONDS)

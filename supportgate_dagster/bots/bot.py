"""Calls a bot: concurrently, at its pace, with retries, and only once for a message and a version."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from upath import UPath

from supportgate_dagster.bots.function import load_function
from supportgate_dagster.bots.http import HttpBot
from supportgate_dagster.bots.shapes import BotAnswer, BotDown, fill, read_answer
from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.retrying import Fault, Pace, retried
from supportgate_dagster.core.settings.systems import SystemSettings
from supportgate_dagster.models.usage import noted
from supportgate_dagster.storage.files import fingerprint, read_json, write_json

FAILURES_IN_A_ROW = 10  # after this many, we check whether the bot is up at all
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
        self._pace = Pace()

    @cached_property
    def _send(self) -> Callable[[Any], Any]:
        if self.settings.python is None:
            return HttpBot(self.name, self.settings)
        return load_function(self.name, self.settings.python, self._folders)

    def answer(self, requests: Sequence[Request]) -> list[BotAnswer]:
        """One answer for each, failed ones included. Raises ModelUnavailableError if the bot is down."""
        answers = {place: found for place, each in enumerate(requests) if (found := self.cached(each))}
        if new := [place for place in range(len(requests)) if place not in answers]:
            _ = self._send  # loaded once, before the threads need it
            doubtful = []  # failures that may be an outage, and are stored only once the bot is seen to be up
            pool = ThreadPoolExecutor(self.settings.concurrency or (4 if self.settings.url else 1))
            try:
                asked = zip(new, pool.map(self._ask, [requests[place] for place in new]), strict=True)
                for place, (answer, may_be_outage) in track(asked, self.name, len(new)):
                    answers[place] = answer
                    if may_be_outage:
                        doubtful.append(place)
                        if len(doubtful) < FAILURES_IN_A_ROW and place != new[-1]:
                            continue
                        self._require_alive([requests[at] for at in answers if not answers[at].error], answer)
                    for at in doubtful:
                        self.store(requests[at], answers[at])
                    doubtful.clear()
            finally:
                pool.shutdown(cancel_futures=True)
        return [answers[place] for place in range(len(requests))]

    def cached(self, request: Request) -> BotAnswer | None:
        if self._cache is None:
            return None
        return read_json(noted(self._cache / f"{fingerprint(request)}.json"), BotAnswer)

    def _ask(self, request: Request) -> tuple[BotAnswer, bool]:
        """The answer, and whether it failed as it would in an outage."""
        try:
            answer = retried(lambda: self._attempt(request), self.name, self.settings.retries)
        except BotDown as fault:
            raise self._down(str(fault)) from None
        except Fault as fault:
            answer = BotAnswer(error=str(fault))
            if fault.transient:
                return answer, True
        self.store(request, answer)
        return answer, False

    def store(self, request: Request, answer: BotAnswer) -> None:
        if self._cache is not None:
            write_json(self._cache / f"{fingerprint(request)}.json", answer)

    def _require_alive(self, answered: Sequence[Request], failure: BotAnswer) -> None:
        """A bot is down if it cannot answer again what it has answered before."""
        try:
            self._attempt(answered[-1])
        except (IndexError, Fault):
            raise self._down(failure.error) from None

    def _attempt(self, request: Request) -> BotAnswer:
        self._pace.wait(self.settings.requests_per_minute)
        started, template = time.perf_counter(), self.settings.body
        given = self._send(dict(request) if template is None else fill(template, request))
        seconds = time.perf_counter() - started
        return read_answer(given, self.settings.fields).model_copy(update={"seconds": seconds})

    def _down(self, reason: str | None) -> ModelUnavailableError:
        kept = "" if self._cache is None else " Finished calls are cached, so the next run resumes here."
        return ModelUnavailableError(f"The system {self.name} is down: {reason}.{kept}")

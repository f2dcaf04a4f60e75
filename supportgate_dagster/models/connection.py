"""Calls to one served model: paced, timed, priced, given a deadline and tried again."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from time import perf_counter
from typing import TypeVar

from upath import UPath

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.core.retrying import LONGEST_WAIT_SECONDS, Pace, retried
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.providers.base import Provider
from supportgate_dagster.models.providers.faults import ServerFault
from supportgate_dagster.storage.files import fingerprint, list_files, write_atomically

T = TypeVar("T")

CACHE_WRITE_FACTOR = 1.25  # of the input price, at OpenAI and Anthropic
CHARS_PER_TOKEN = 3  # for estimates, on the costly side

# By address. All roles and brands in the process share a server's pace, as they share its limit.
_paces: defaultdict[str, Pace] = defaultdict(Pace)


class Budget:
    """The cap on what one run of a brand may spend. Its steps may be on several machines, so each keeps its
    total in a file of its own in `folder`."""

    def __init__(self, cap: float | None, folder: UPath | None) -> None:
        self._cap, self._folder, self._file = cap, folder, uuid.uuid4().hex
        self._own = 0.0
        self._reserved: list[float] = []  # for each call under way, the most that it can cost
        self._dearest = 0.0  # of the calls so far, since a server may count more tokens than we expect
        self._lock = threading.Condition()

    @contextmanager
    def reserve(self, most: float) -> Iterator[None]:
        """Raises before a call that, at the most that it can cost, would pass the cap. Where that depends
        on what the calls under way will cost, it waits for them."""
        with self._lock:
            while self._cap is not None and most:
                under_way = sum(max(each, self._dearest) for each in self._reserved)
                next_call = max(most, self._dearest) if self._reserved else most
                if (spent := self._spent()) + under_way + next_call <= self._cap:
                    break
                if not self._reserved:
                    raise ModelUnavailableError(
                        f"This run has spent ${spent:,.4f}, and another call could pass models.max_run_cost "
                        f"(${self._cap:g}).\n"
                        "Finished calls are cached: raise the cap, or run again to resume here."
                    )
                self._lock.wait()
            self._reserved.append(most)
        try:
            yield
        finally:
            with self._lock:
                self._reserved.remove(most)
                self._lock.notify_all()

    def charge(self, cost: float | None) -> None:
        if self._cap is not None and cost:
            with self._lock:
                self._own += cost
                self._dearest = max(self._dearest, cost)
                if self._folder is not None:
                    write_atomically(self._folder / self._file, repr(self._own).encode())

    def _spent(self) -> float:
        if self._folder is None:
            return self._own
        others = [name for name in list_files(self._folder) if name != self._file and name[0] != "."]
        return self._own + sum(float((self._folder / name).read_bytes()) for name in others)


class Connection:
    def __init__(
        self, provider: Provider, settings: ModelSettings, cache: UPath | None, budget: Budget | None = None
    ) -> None:
        self.provider = provider
        self.settings = settings
        self.budget = budget or Budget(None, None)
        self._cache = cache
        self._slowest = 0.0  # the seconds of the longest call so far
        self.is_rate_limited = False

    @property
    def concurrency(self) -> int:
        """How many calls may be under way. The first goes alone, since it shows what the server accepts and
        how slow it is: one that answers in turn must get to the last of them well before the deadline."""
        if not self._slowest or self.is_rate_limited:
            return 1
        in_time = int(self.settings.timeout_seconds / (2 * self._slowest))
        return max(1, min(self.settings.concurrency, in_time))

    @cached_property
    def identity(self) -> str:
        """The model behind the name. Remembered in the cache, since a replay has no server to ask."""
        name, address = self.provider.name, self.provider.address
        folder = None if self._cache is None else self._cache / "identities"
        # The second is for a replay on a machine where the server's address is different, or unset.
        files = [folder / fingerprint(key) for key in ([name, address], [name])] if folder else []
        if self.settings.replay:
            for file in files:
                with suppress(FileNotFoundError):
                    return file.read_text(errors="replace")
            raise self._replay_miss()
        identity, _ = self._retried(self.provider.identity, None)
        for file in files:
            write_atomically(file, identity.encode())
        return identity

    def call(self, request: Callable[[], T]) -> tuple[T, float]:
        """The result and the seconds of the attempt that gave it. A refused input raises ModelError."""
        if self.settings.replay:
            raise self._replay_miss()
        result, seconds = self._retried(request, self.settings.requests_per_minute)
        self._slowest = max(self._slowest, seconds)
        return result, seconds

    def cost(self, input_tokens: int, output_tokens: int, cache_write_tokens: int = 0) -> float | None:
        """In dollars; None for a hosted model without a price. Cache writes are part of the input."""
        price = self.settings.prices.get(self.provider.name)
        if price is None:
            return None if self.provider.hosted else 0.0
        to_write = CACHE_WRITE_FACTOR * price.input if price.cache_write is None else price.cache_write
        reading = (input_tokens - cache_write_tokens) * price.input + cache_write_tokens * to_write
        return (reading + output_tokens * price.output) / 1e6

    def _replay_miss(self) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"Replay is on, and the cache lacks a result from {self.provider.name}. "
            "Set `replay = false` under [models] in brand.toml to call the model."
        )

    def _retried(self, request: Callable[[], T], calls_per_minute: float | None) -> tuple[T, float]:
        def attempt() -> tuple[T, float]:
            _paces[self.provider.address].wait(calls_per_minute)
            _ = self.provider.client  # an SDK's import counts towards neither the latency nor the deadline
            started = perf_counter()
            try:
                # An SDK's timeout starts again with every byte, so a server that drips would never meet it.
                result = in_background(request).result(self.settings.timeout_seconds)
            except TimeoutError:
                raise ServerFault("no answer within timeout_seconds") from None
            except ServerFault as fault:
                is_brief = fault.transient and (fault.retry_after or 0) <= LONGEST_WAIT_SECONDS
                self.is_rate_limited |= fault.status == 429 and is_brief
                raise
            return result, perf_counter() - started

        try:
            return retried(attempt, self.provider.name, self.settings.retries)
        except ServerFault as error:
            fault = error  # reported outside this block, so that no SDK error, nor a key in it, is chained
        if fault.input_problem:
            raise ModelError(fault.input_problem)
        message = f"{self.provider.name} at {self.provider.address} is unavailable: {fault}"
        if fault.retry_after:
            message += f" (it asks for a wait of {fault.retry_after:,.0f} s)"
        if self._cache is not None:
            message += "\nFinished calls are cached, so the next run resumes here."
        raise ModelUnavailableError(message)


def in_background(request: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one does not keep an interrupted program from ending."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(request())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result

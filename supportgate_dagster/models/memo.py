"""Work on single messages and replies that an asset's next build need not repeat.

A label or a night changes few of the texts that an asset reads. While the asset is built, a function under
`@remembered` returns what it returned for the same key in the last build. At any other time, as for a live
message, it just runs. A memo lies in the build folder, which `erase` clears, and holds only what the last
build asked for, so a text leaves the memo when it leaves the asset.
"""

import gzip
import json
import time
import zlib
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from upath import UPath

from supportgate_dagster.models.usage import note, noting
from supportgate_dagster.storage.files import fingerprint, write_atomically

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# A call that took longer also loaded a model or a word list, which is no part of a message's latency.
MOST_OVER_MEDIAN = 10


class _Entry(NamedTuple):
    function: str
    result: str  # as JSON, so that each caller gets its own copy, alike in the first build and in later ones
    seconds: float
    cached: dict[str, list[str]]  # the keys of the vectors that it read, which `prune` must go on keeping


class _Memo:
    def __init__(self, known: dict[str, _Entry]) -> None:
        self.used: dict[str, _Entry] = {}
        self.seconds_saved = 0.0
        self._known = known
        self._times = defaultdict[str, list[float]](list)  # by function, in order
        for entry in sorted(known.values(), key=lambda entry: entry.seconds):
            self._times[entry.function].append(entry.seconds)

    def result(self, function: str, key: str, compute: Callable[[], Any]) -> Any:
        times = self._times[function]
        if entry := self._known.get(key):
            self.seconds_saved += min(entry.seconds, MOST_OVER_MEDIAN * times[(len(times) - 1) // 2])
            for section, keys in entry.cached.items():
                note(section, map(bytes.fromhex, keys))
        else:
            started = clock()
            with noting() as noted:
                result = json.dumps(compute())
            cached = {section: [each.hex() for each in keys] for section, keys in noted.items()}
            entry = self._known[key] = _Entry(function, result, round(clock() - started, 6), cached)
            insort(times, entry.seconds)
        self.used[key] = entry
        return json.loads(entry.result)


_current = ContextVar[_Memo | None]("memo", default=None)


def remembered(
    key: Callable[..., Any],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """`key` takes the function's arguments, and gives all that its result depends on besides the code and
    the brand's encoder. The result must be plain JSON. An exception is not remembered."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        name = f"{function.__module__}.{function.__qualname__}"

        @wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if (memo := _current.get()) is None:
                return function(*args, **kwargs)
            asked = fingerprint([name, key(*args, **kwargs)])
            result: Result = memo.result(name, asked, partial(function, *args, **kwargs))
            return result

        return call

    return decorate


def clock() -> float:
    """Seconds, as if nothing were remembered: a latency that is reported must be that of a new message."""
    memo = _current.get()
    return time.perf_counter() + (memo.seconds_saved if memo else 0)


@contextmanager
def remembering(path: UPath, scope: str | None) -> Iterator[None]:
    """A memo that was written under another `scope` is not read. With None, nothing is remembered."""
    memo = _Memo(_read(path, scope))
    token = _current.set(memo if scope else None)
    try:
        yield
    finally:
        _current.reset(token)
    if memo.used:
        stored = json.dumps({scope: memo.used})
        write_atomically(path, gzip.compress(stored.encode(), compresslevel=1))
    else:
        path.unlink(missing_ok=True)


def _read(path: UPath, scope: str | None) -> dict[str, _Entry]:
    """Empty where the file is missing or damaged, which gzip's checksum shows."""
    with suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        entries = json.loads(gzip.decompress(path.read_bytes())).get(scope, {})
        return {key: _Entry(*entry) for key, entry in entries.items()}
    return {}

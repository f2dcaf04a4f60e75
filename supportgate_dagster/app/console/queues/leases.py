"""Who has which item open, so that two people are not handed the same one."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable

import pandas as pd

# Short, since a trial counts an open reply as bad once a later one is reviewed. A page in use renews it.
LEASE_SECONDS = 45
REMEMBERED = 256


class Leases:
    """Kept in memory only. The file lock is what keeps a judgement from being lost."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._open: dict[tuple[Hashable, str], tuple[str, float]] = {}  # (kind, person) -> (key, until)
        self._items: dict[tuple[Hashable, str], pd.DataFrame] = {}  # by (queue, key), the latest last
        self._lock = threading.Lock()

    def take(self, kind: Hashable, person: str, keys: Iterable[str]) -> str | None:
        """The first key that nobody else has open. A person has one open of each kind, whatever its queue."""
        own = kind, person.casefold()
        with self._lock:
            now = self._clock()
            self._open = {
                holder: lease for holder, lease in self._open.items() if lease[1] > now and holder != own
            }
            taken = {key for (other, _), (key, _) in self._open.items() if other == kind}
            key = next((key for key in keys if key not in taken), None)
            if key is not None:
                self._open[own] = (key, now + LEASE_SECONDS)
            return key

    def item(self, queue: Hashable, key: str, waiting: pd.DataFrame) -> pd.DataFrame:
        """A key's rows. They are remembered, so that a judgement still counts once the queue has moved on."""
        rows = waiting[waiting.index == key]
        with self._lock:
            earlier = self._items.pop((queue, key), rows)
            self._items[queue, key] = rows = rows if len(rows) else earlier
            if len(self._items) > REMEMBERED:
                del self._items[next(iter(self._items))]
        return rows

    def remembered(self, queue: Hashable, key: str) -> pd.DataFrame:
        """Empty unless it was handed out or judged lately."""
        return self._items.get((queue, key), pd.DataFrame())

"""The cap on what one run of one brand may spend on hosted models."""

import threading
import uuid

from upath import UPath

from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.store.files import list_files, write_atomically

CHARS_PER_TOKEN = 3  # for estimates, on the costly side


class Budget:
    """The steps of a run may be on several machines, so each keeps its total in its own file in `folder`."""

    def __init__(self, cap: float | None, folder: UPath | None) -> None:
        self._cap, self._folder, self._file = cap, folder, uuid.uuid4().hex
        self._own = 0.0
        self._lock = threading.Lock()

    def allow(self, most: float | None) -> None:
        """Raises before a call that, at the most that it can cost, would pass the cap."""
        if self._cap is not None and most and (spent := self._spent()) + most > self._cap:
            raise ModelUnavailableError(
                f"This run has spent ${spent:,.4f}, and another call could pass models.max_run_cost "
                f"(${self._cap:g}).\nFinished calls are cached: raise the cap, or run again to resume here."
            )

    def charge(self, cost: float | None) -> None:
        if self._cap is not None and cost:
            with self._lock:
                self._own += cost
                if self._folder is not None:
                    write_atomically(self._folder / self._file, repr(self._own).encode())

    def _spent(self) -> float:
        if self._folder is None:
            return self._own
        others = [name for name in list_files(self._folder) if name != self._file and name[0] != "."]
        return self._own + sum(float((self._folder / name).read_bytes()) for name in others)

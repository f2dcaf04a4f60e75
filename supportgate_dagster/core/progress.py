"""Progress of long work. It goes to one logger, which the terminal and Dagster's log both show."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("supportgate")
log.setLevel(logging.INFO)

REPORT_EVERY_SECONDS = 5.0


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, and every few seconds log how many are done and how long the rest may take."""
    started = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - reported >= REPORT_EVERY_SECONDS and done < total:
            reported = now
            left = timedelta(seconds=round((now - started) / done * (total - done)))
            log.info("%s: %s of %s, about %s left", label, f"{done:,}", f"{total:,}", left)

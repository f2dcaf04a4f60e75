"""Progress of long work. It goes to one logger, which the terminal and Dagster's log both show."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("supportgate")
log.setLevel(logging.INFO)

REPORT_EVERY_SECONDS = 5.0
# A terminal would obey these, and customers' text can hold them.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text)


class ToStderr(logging.Handler):
    def __init__(self, reword: Callable[[str], str] = str) -> None:
        super().__init__()
        self._reword = reword

    def emit(self, record: logging.LogRecord) -> None:
        level = "warning: " if record.levelno >= logging.WARNING else ""
        print(level + printable(self._reword(record.getMessage())), file=sys.stderr, flush=True)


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

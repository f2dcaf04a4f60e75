"""Puts a finished file in the place of another."""

import time
from contextlib import suppress
from pathlib import Path

PAUSES_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def rename_over(source: Path, target: Path) -> None:
    """Windows refuses while anybody has the target open, as `serve` does for a moment at each request."""
    for seconds in PAUSES_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)

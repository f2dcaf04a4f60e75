"""Says which rows of a user's files were left out, so that none vanishes uncounted."""

from collections.abc import Mapping

from supportgate_dagster.progress import log


def log_skipped(origin: str, skipped: Mapping[str, int]) -> None:
    if skipped:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        log.info("%s: %s rows set aside (%s)", origin, f"{sum(skipped.values()):,}", reasons)

"""Watches a random share of the sent replies, and pauses the brand when their reviews break its promise."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.desk.evidence import entry_table
from supportgate_dagster.evaluation.bounds import lower_bound, upper_bound
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.layout import Home
from supportgate_dagster.labels.reviews import find_reviews, review_keys
from supportgate_dagster.release.pause import pause, pause_log
from supportgate_dagster.store.files import file_digest

BY = "the spot checks"


@dataclass(frozen=True)
class SpotChecks:
    drawn: int
    reviewed: int
    bad: int
    low: float  # each bound on the rate of bad replies holds with 95% confidence, however often it is read
    high: float
    limit: float
    since: datetime | None

    @property
    def is_broken(self) -> bool:
        return self.low > self.limit


def drawn_replies(brand: Brand) -> pd.DataFrame:
    """The draw was made before the reply was sent."""
    entries = entry_table(brand, spot_check=True)
    return entries[entries.state == "sent"]


def spot_checks(brand: Brand) -> SpotChecks:
    """The count starts anew when a person ends the pause that it caused, or it would pause again at once."""
    events = pairwise(pause_log(brand.home, brand.name))
    since = max(
        (end.at for start, end in events if start.by == BY and end.action == "resume" and end.at),
        default=None,
    )
    drawn = drawn_replies(brand)
    drawn = drawn[drawn["at"] >= (since or datetime.fromtimestamp(0, UTC))]
    found = find_reviews(drawn.assign(review_key=review_keys(drawn)), brand.reviews)
    verdicts = found.ok[found.by_person]
    bad, total = int((~verdicts).sum()), len(verdicts)
    limit = brand.thresholds.policy.max_unsafe_rate
    return SpotChecks(len(drawn), total, bad, lower_bound(bad, total), upper_bound(bad, total), limit, since)


class Watch:
    def __init__(self, home: Home, brand: str) -> None:
        self._home, self._brand = home, brand
        self._checked: list[str] | None = None

    def check(self) -> bool:
        """Whether the reviews could be read. It costs next to nothing while they are unchanged."""
        try:
            brand = self._home.brand(self._brand)
            if (reviews := brand.table_file("reviews")) is None:
                return True
            digests = [
                file_digest(path) for path in (reviews, brand.folder / "thresholds.toml") if path.exists()
            ]
            if digests != self._checked and (found := spot_checks(brand)).is_broken:
                reason = (
                    f"{found.bad} of {found.reviewed} spot-checked replies were bad, so their rate "
                    f"is at least {found.low:.1%}, over the limit of {found.limit:.1%}."
                )
                pause(self._home, self._brand, reason, by=BY, automatic=True)
            self._checked = digests
        except (InputError, OSError) as error:
            log.warning("%s: nothing is sent while its reviews cannot be read: %s", self._brand, error)
            return False
        return True

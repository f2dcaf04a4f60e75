"""The one resource: the home that a run works in."""

from functools import lru_cache
from pathlib import Path

import dagster as dg

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.layout import Home


class HomeResource(dg.ConfigurableResource["HomeResource"]):
    root: str
    trial: int | None = None

    def open(self) -> Home:
        return Home(Path(self.root), self.trial)

    def brand(self, name: str, run_id: str) -> Brand:
        """The steps of a run share one reading of the brand's files."""
        return _brand(self.open(), name, run_id)


@lru_cache(maxsize=2)
def _brand(home: Home, name: str, _run_id: str) -> Brand:
    return home.brand(name)

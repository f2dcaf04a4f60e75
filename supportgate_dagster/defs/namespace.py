"""The keys and names of the definitions, which must not collide with those of a team's own."""

import re
from dataclasses import dataclass
from typing import Any

import dagster as dg

from supportgate_dagster.defs.resources import HomeResource


@dataclass(frozen=True)
class Namespace:
    prefix: tuple[str, ...] = ()

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def name(self, name: str) -> str:
        """Of an op, a job, a schedule, a sensor or a resource."""
        return re.sub(r"\W", "_", "_".join([*self.prefix, name]))

    @property
    def home_key(self) -> str:
        return self.name("supportgate_home")

    @property
    def io_manager_key(self) -> str:
        return self.name("supportgate_io_manager")

    def home(self, context: Any) -> HomeResource:
        home: HomeResource = getattr(context.resources, self.home_key)
        return home

"""Builds the definitions for a home, for `dagster dev` or for a team's own Dagster project."""

from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from supportgate_dagster.defs.automation import nightly_schedule, refresh_job, staleness_sensor
from supportgate_dagster.defs.graph import asset_graph
from supportgate_dagster.defs.namespace import Namespace
from supportgate_dagster.home.layout import Home


def build_definitions(
    home: Home | Path | str | None = None, key_prefix: str | Sequence[str] | None = None
) -> dg.Definitions:
    """A home's assets, checks, jobs, schedules and sensor, for `dg.Definitions.merge`.

    `key_prefix` goes before every asset key, and before the name of every job, schedule and sensor.
    """
    home = home if isinstance(home, Home) else Home.locate(home)
    names = Namespace(tuple(key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or ()))
    brands = dg.StaticPartitionsDefinition(home.brand_names())
    refresh = refresh_job(brands, names)
    automation = dg.Definitions(
        jobs=[refresh],
        schedules=[nightly_schedule(home, brand, refresh, names) for brand in brands.get_partition_keys()],
        sensors=[staleness_sensor(home, brands, names)],
    )
    return dg.Definitions.merge(asset_graph(home, names), automation)

"""Builds the definitions for a home. `dagster dev`, the CLI and the tests all call this."""

import warnings

import dagster as dg

from supportgate_dagster.defs.automation import nightly_schedule, refresh_job, staleness_sensor
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.checks import diagnosis_check, gate_checks, staleness_checks
from supportgate_dagster.defs.graph import dagster_asset
from supportgate_dagster.defs.resources import HomeResource
from supportgate_dagster.home.layout import Home

ASSET_JOB = "build"

# Partitioned checks are a preview feature, which is why pyproject.toml bounds Dagster's minor version.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)


def build_definitions(home: Home) -> dg.Definitions:
    brands = dg.StaticPartitionsDefinition(home.brand_names())
    refresh = refresh_job(brands)
    return dg.Definitions(
        assets=[dagster_asset(asset, brands, on_fleet=bool(home.fleet)) for asset in catalog().values()],
        asset_checks=[gate_checks(brands), diagnosis_check(brands), staleness_checks(brands)],
        jobs=[
            refresh,
            dg.define_asset_job(ASSET_JOB, description="Materializes the assets that are selected."),
        ],
        schedules=[nightly_schedule(home, brand, refresh) for brand in brands.get_partition_keys()],
        sensors=[staleness_sensor(home, brands)],
        resources={"home": HomeResource(root=str(home.root), trial=home.trial)},
        executor=_executor(home),
    )


def _executor(home: Home) -> dg.ExecutorDefinition:
    if home.fleet is None:
        # A process for each step would spend seconds on imports, and LanceDB does not survive a fork.
        return dg.in_process_executor
    from supportgate_dagster.defs.fleet_worker import fleet_executor

    return fleet_executor(home.fleet)

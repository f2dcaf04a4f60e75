"""What starts runs: the `refresh` job, each brand's nightly schedule and the staleness sensor. With the
asset graph, these are a home's definitions.
"""

import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import report_url
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.checks import PARTITION_TAG, UP_TO_DATE, stale_causes
from supportgate_dagster.defs.graph import asset_graph
from supportgate_dagster.defs.internals import run_log
from supportgate_dagster.defs.rebuild import rebuild
from supportgate_dagster.defs.resources import Namespace
from supportgate_dagster.defs.step_context import failure, reporting_to
from supportgate_dagster.home.brand import Home
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import fingerprint

QUIET_SECONDS = 60


def refresh_job(brands: dg.StaticPartitionsDefinition, names: Namespace) -> dg.JobDefinition:
    @dg.op(name=names.name("rebuild_stale_assets"), required_resource_keys={names.home_key})
    def rebuild_stale_assets(context: dg.OpExecutionContext) -> None:
        """Works out what is stale when it starts, and materializes that as a run of `build`."""
        home = names.home(context).open()
        failed = []
        for brand in [context.partition_key] if context.has_partition_key else home.brand_names():
            with reporting_to(context.log, logging.WARNING):
                outcome = rebuild(home, brand, context.instance, names, nightly=True)
            context.log.info(
                f"{brand}: selected {', '.join(outcome.selected) or 'nothing; nothing was stale'}."
            )
            failed += [outcome] if outcome.problems else []
        if failed:
            message = "\n".join(problem.message for outcome in failed for problem in outcome.problems)
            report = dg.MetadataValue.url(report_url(home.root, failed[0].brand))
            exit_code = max(outcome.exit_code for outcome in failed)
            raise failure(message, exit_code, **({"report": report} if failed[0].measured else {}))

    @dg.job(name=names.name("refresh"), partitions_def=brands, executor_def=dg.in_process_executor)
    def refresh() -> None:
        """Rebuilds exactly what is stale for a brand, or for each if no partition is given."""
        rebuild_stale_assets()

    return refresh


def nightly_schedule(
    home: Home, brand: str, job: dg.JobDefinition, names: Namespace
) -> dg.ScheduleDefinition:
    try:
        settings = home.brand(brand).settings
    except InputError:
        settings = BrandSettings()  # the run itself reports the broken file; other brands must still load
    hour, minute = (int(part) for part in settings.nightly.split(":"))
    return dg.ScheduleDefinition(
        name=names.name(f"nightly_{brand.replace('-', '_dash_')}"),
        description=f"Rereads the files and sitemaps of {brand} and rebuilds what has changed.",
        job=job,
        cron_schedule=f"{minute} {hour} * * *",
        execution_timezone=settings.timezone,
        execution_fn=lambda _context: dg.RunRequest(partition_key=brand),
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def staleness_sensor(
    home: Home, brands: dg.StaticPartitionsDefinition, names: Namespace
) -> dg.SensorDefinition:
    job = dg.define_asset_job(
        names.name("mark_stale"),
        selection=dg.AssetSelection.checks(
            *(dg.AssetCheckKey(names.key(a), UP_TO_DATE) for a in catalog(home))
        ),
        executor_def=dg.in_process_executor,
        description="Evaluates the `up_to_date` checks. It builds nothing.",
    )

    @dg.sensor(
        name=names.name("staleness"),
        job=job,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Marks a brand's assets on the lineage graph whenever its stale set changes.",
    )
    def staleness(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        seen: dict[str, str] = json.loads(context.cursor or "{}")
        running = context.instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
        busy = {
            each.dagster_run.tags.get(PARTITION_TAG)
            for each in running
            if _is_recent(context.instance, each.dagster_run)
        }
        states = {name: _state(home, name) for name in brands.get_partition_keys() if name not in busy}
        requests = [
            dg.RunRequest(tags={PARTITION_TAG: name}) for name in states if states[name] != seen.get(name)
        ]
        return dg.SensorResult(run_requests=requests, cursor=json.dumps(seen | states))

    return staleness


def _is_recent(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """A run that was killed stays STARTED, and must not hide its brand's staleness for ever."""
    events = run_log(instance, run.run_id, limit=1, ascending=False).records
    return bool(events) and time.time() - events[0].timestamp < QUIET_SECONDS


def _state(home: Home, brand: str) -> str:
    """Changes with the stale set, and with each rebuild, after which Dagster wants checks evaluated anew."""
    build = Build(home.build_folder(brand))
    try:
        built = [manifest.built_at for name in catalog(home) if (manifest := build.manifest(name))]
    except (InputError, OSError):
        built = []
    return fingerprint([stale_causes(home, brand), built])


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

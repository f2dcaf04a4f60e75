"""Runs the asset job on the workers, and relays their progress to this process's log."""

import logging
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import dagster as dg

from supportgate_dagster.core.progress import log
from supportgate_dagster.defs.graph import ASSET_JOB, asset_graph
from supportgate_dagster.defs.internals import run_log, subset
from supportgate_dagster.defs.namespace import Namespace
from supportgate_dagster.home.layout import Home

RELAY_TAG = ".dagster/supportgate_relay"  # the prefix hides a tag from the UI
QUIET_CONSOLE = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def asset_job(_brand: str, prefix: list[str]) -> dg.JobDefinition:
    """Each machine builds the job for its own SUPPORTGATE_HOME. Workers keep the last job that they built,
    and the argument makes them read the list of brands anew."""
    names = Namespace(tuple(prefix))
    return asset_graph(Home.locate(), names).resolve_job_def(names.name(ASSET_JOB))


def execute_on_workers(
    brand: str,
    names: Namespace,
    assets: set[dg.AssetKey],
    checks: set[dg.AssetCheckKey],
    tags: Mapping[str, str],
    instance: dg.DagsterInstance,
) -> dg.JobExecutionResult:
    job = dg.build_reconstructable_job(__name__, asset_job.__name__, (brand,), {"prefix": list(names.prefix)})
    relay = {RELAY_TAG: uuid.uuid4().hex}
    log.info("%s: sending %s steps to the workers", brand, len(assets))
    with _relaying(instance, relay):
        return dg.execute_job(
            subset(job, assets, checks),
            instance,
            run_config=QUIET_CONSOLE,
            tags={**tags, **relay},
        )


@contextmanager
def _relaying(instance: dg.DagsterInstance, tags: Mapping[str, str]) -> Iterator[None]:
    finished = threading.Event()

    def follow() -> None:
        cursor, last = None, False
        while not last:
            last = finished.wait(1)
            for run in instance.get_run_records(dg.RunsFilter(tags=tags)):
                page = run_log(instance, run.dagster_run.run_id, cursor=cursor)
                cursor = page.cursor
                for entry in (record.event_log_entry for record in page.records):
                    # Errors are left to the caller, who reads them from the run's result.
                    if entry.dagster_event is None and entry.level in (logging.INFO, logging.WARNING):
                        log.log(int(entry.level), "%s", entry.user_message)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()

"""Materializes some of a brand's assets as one Dagster run, and reads back what went wrong."""

import dagster as dg

from supportgate_dagster.defs.assemble import ASSET_JOB, build_definitions
from supportgate_dagster.defs.checks import UP_TO_DATE
from supportgate_dagster.defs.instance import open_instance
from supportgate_dagster.defs.rebuild import Problem
from supportgate_dagster.defs.step_context import EXIT_CODE
from supportgate_dagster.home.brand import Brand

LOCKED_TAG = "supportgate/holds_lock"


def launch(brand: Brand, stale: list[str], instance: dg.DagsterInstance | None) -> list[Problem]:
    """Materialize these assets, with their gates. The caller holds the brand's lock."""
    instance = instance or open_instance(brand.home)
    _close_abandoned_runs(brand, instance)
    whole = build_definitions(brand.home).resolve_job_def(ASSET_JOB)
    assets = {dg.AssetKey(name) for name in stale}
    checks = {
        key
        for key in whole.asset_layer.asset_graph.asset_check_keys
        if key.asset_key in assets and key.name != UP_TO_DATE
    }
    result = whole.get_subset(asset_selection=assets, asset_check_selection=checks).execute_in_process(
        instance=instance,
        partition_key=brand.name,
        raise_on_error=False,
        tags={LOCKED_TAG: brand.name},
        run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
    )
    problems = [problem for event in result.get_step_failure_events() if (problem := _problem(event))]
    if not result.success and not result.get_step_failure_events():
        problems.append(Problem(3, f"run {result.run_id} failed; see it in `supportgate dev`"))
    return problems


def _problem(event: dg.DagsterEvent) -> Problem | None:
    data = event.step_failure_data
    if (ours := data.user_failure_data) and EXIT_CODE in ours.metadata:
        return Problem(int(str(ours.metadata[EXIT_CODE].value)), str(ours.description))
    if data.error is None:
        return Problem(3, f"{event.step_key} failed")
    if data.error.cls_name == "DagsterAssetCheckFailedError":
        return None  # the gates table says which, and why
    cause = (data.error.cause or data.error).message.strip()
    return Problem(3, f"{event.step_key} failed: {cause} (`supportgate dev` shows the run's traceback)")


def _close_abandoned_runs(brand: Brand, instance: dg.DagsterInstance) -> None:
    """A run that was killed still looks alive. Its lock is ours now, so it is not."""
    if brand.home.fleet:
        return  # another machine may have launched it
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={LOCKED_TAG: brand.name})):
        instance.report_run_failed(run, "The process of this run ended before it did.")

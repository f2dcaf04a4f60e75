"""Asset checks, per brand: the gates, and the `up_to_date` mark that shows staleness on the lineage graph."""

import math
from collections.abc import Iterator

import dagster as dg

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.queues import queue_tag
from supportgate_dagster.defs.resources import HomeResource
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.home.layout import Home
from supportgate_dagster.store.build import Build

UP_TO_DATE = "up_to_date"
PARTITION_TAG = "dagster/partition"
WARN, ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
Results = Iterator[dg.AssetCheckResult]


def gate_checks(brands: dg.StaticPartitionsDefinition) -> dg.AssetChecksDefinition:
    """They check `candidate`, so a failure stops `release` and not `report`. A WARN never stops anything."""
    specs = [
        dg.AssetCheckSpec(
            gate.name, asset="candidate", description=gate.description, blocking=True, partitions_def=brands
        )
        for gate in GATES
    ]

    @dg.multi_asset_check(specs=specs, can_subset=True, op_tags=queue_tag(heavy=False))
    def release_gates(context: dg.AssetCheckExecutionContext, home: HomeResource) -> Results:
        table = Build(home.open().build_folder(_brand_of(context))).optional("gates")
        rows = {} if table is None else {row.gate: row for row in table.itertuples()}
        for key in context.selected_asset_check_keys:
            if (row := rows.get(key.name)) is None:
                yield _not_applicable(key)
                continue
            figures = {"value": row.value, "threshold": row.threshold}
            yield dg.AssetCheckResult(
                passed=row.status in ("passed", "off"),
                asset_key=key.asset_key,
                check_name=key.name,
                severity=ERROR if row.blocking else WARN,
                metadata={"status": row.status, "detail": str(row.detail)}
                | {name: x for name, x in figures.items() if isinstance(x, float) and math.isfinite(x)},
            )

    return release_gates


def diagnosis_check(brands: dg.StaticPartitionsDefinition) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset="diagnosis_gate",
        partitions_def=brands,
        op_tags=queue_tag(heavy=False),
        description="The cause is known early enough. This does not hold up the reply agent's release.",
    )
    def early_diagnosis(context: dg.AssetCheckExecutionContext, home: HomeResource) -> dg.AssetCheckResult:
        facts = Build(home.open().build_folder(_brand_of(context))).facts("diagnosis_gate")
        verdict = facts.get("verdict", "off")
        return dg.AssetCheckResult(
            passed=verdict in ("go", "off"),
            severity=ERROR if verdict == "no-go" else WARN,
            metadata={"verdict": verdict, "detail": facts.get("detail", "This brand has no answer keys.")},
        )

    return early_diagnosis


def staleness_checks(brands: dg.StaticPartitionsDefinition) -> dg.AssetChecksDefinition:
    about = "Nothing that this asset was built from has changed since."
    specs = [
        dg.AssetCheckSpec(UP_TO_DATE, asset=name, description=about, partitions_def=brands)
        for name in catalog()
    ]

    @dg.multi_asset_check(specs=specs, can_subset=True, op_tags=queue_tag(heavy=False))
    def up_to_date(context: dg.AssetCheckExecutionContext, home: HomeResource) -> Results:
        causes = stale_causes(home.open(), _brand_of(context))
        for key in context.selected_asset_check_keys:
            cause = causes.get(key.asset_key.to_user_string())
            yield dg.AssetCheckResult(
                passed=cause is None,
                asset_key=key.asset_key,
                check_name=key.name,
                severity=WARN,
                metadata={"cause": cause} if cause else {},
            )

    return up_to_date


def stale_causes(home: Home, brand: str) -> dict[str, str]:
    try:
        return {state.asset: state.cause for state in status(home.brand(brand)) if state.cause}
    except (SupportgateError, OSError) as error:
        return dict.fromkeys(catalog(), str(error))


def _brand_of(context: dg.AssetCheckExecutionContext) -> str:
    # A run of checks alone has no partition key, only this tag.
    return context.run.tags[PARTITION_TAG]


def _not_applicable(key: dg.AssetCheckKey) -> dg.AssetCheckResult:
    detail = "This brand has no labels, so it has no gates and no release."
    return dg.AssetCheckResult(
        passed=True,
        asset_key=key.asset_key,
        check_name=key.name,
        metadata={"status": "off", "detail": detail},
    )

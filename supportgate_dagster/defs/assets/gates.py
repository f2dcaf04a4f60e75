"""The gates between a build and its release."""

from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.store.build import Output


@brand_asset(
    code_version="1",
    deps=[
        *("thresholds", "policy", "bootstrap_metrics", "comparisons", "predictions", "systems"),
        *("conversations", "golden_set", "leakage", "label_audit", "judge_validity", "drift"),
    ],
    applies=lambda brand: brand.has_labels,
)
def gates(step: Step) -> Output:
    """One gate: passed, failed, not evaluated or off, and why. Each run's metrics also join the trend."""
    from supportgate_dagster.evaluation.gates.gate import Measured
    from supportgate_dagster.evaluation.gates.verdict import gate_table, run_gates, verdict
    from supportgate_dagster.evaluation.notes import label_note
    from supportgate_dagster.evaluation.trend import record_run
    from supportgate_dagster.release.current import read_released
    from supportgate_dagster.release.registry import Releases

    home, name = step.brand.home, step.brand.name
    thresholds = Thresholds.model_validate(step.build.facts("thresholds"))
    results = run_gates(Measured(step.build, thresholds, read_released(Releases(home, name))))
    note = label_note(step.build.facts("label_audit"))
    facts = verdict(results, thresholds.policy.auto_send, note)
    if not home.trial:
        metrics = step.build.table("bootstrap_metrics")
        record_run(home.trend_folder(name), step.version, metrics, facts["passed"])
    return Output(gate_table(results, note), facts=facts)

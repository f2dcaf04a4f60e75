"""Metrics with intervals, paired comparisons, and where the errors are."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.store.build import Output

EVIDENCE = (
    "golden_set",
    "predictions",
    "baselines",
    "systems",
    "judge_scores",
    "label_audit",
    "judge_validity",
)
UNSAFE = sources.agent("wrong_intent_is_unsafe")


@brand_asset(code_version="1", deps=EVIDENCE, sources=UNSAFE, applies=lambda brand: brand.has_labels)
def answer_quality(step: Step) -> Output:
    """One metric of one system that no threshold can change, so that changing one resamples nothing again.

    `bootstrap_metrics` and `comparisons` include these rows.
    """
    from supportgate_dagster.evaluation.tables import quality_tables

    metrics, differences = quality_tables(step.build, step.brand.settings.agent.wrong_intent_is_unsafe)
    return Output(metrics, parts={"comparisons": differences}, facts={"systems": metrics.system.nunique()})


@brand_asset(
    code_version="1",
    deps=(*EVIDENCE, "decisions", "answer_quality"),
    sources=UNSAFE,
    applies=lambda brand: brand.has_labels,
)
def bootstrap_metrics(step: Step) -> Output:
    """One metric of one system on the scored rows, with its 95% interval. `traffic_*` use the random rows."""
    from supportgate_dagster.evaluation.tables import all_metrics

    rows, facts = all_metrics(step.build, step.brand.settings.agent.wrong_intent_is_unsafe)
    macro_f1 = rows[rows.metric == "intent_macro_f1"].dropna(subset="value")
    return Output(rows, facts=facts, plot=dict(zip(macro_f1.system, macro_f1.value, strict=True)))


@brand_asset(
    code_version="1",
    deps=(*EVIDENCE, "decisions", "answer_quality"),
    sources=UNSAFE,
    applies=lambda brand: brand.has_labels,
)
def comparisons(step: Step) -> Output:
    """The agent minus one other system on one metric, paired on the messages that both answered."""
    from supportgate_dagster.evaluation.tables import all_comparisons

    rows = all_comparisons(step.build, step.brand.settings.agent.wrong_intent_is_unsafe)
    return Output(rows, facts={str(verdict): int(n) for verdict, n in rows.verdict.value_counts().items()})


@brand_asset(
    code_version="1", deps=(*EVIDENCE, "decisions"), sources=UNSAFE, applies=lambda brand: brand.has_labels
)
def breakdown(step: Step) -> Output:
    """One intent's precision, recall and F1, for the agent or a system in `systems/`.

    Parts: `confusion`, `errors`, `slices`, `sensitive` and `calibration`.
    """
    from supportgate_dagster.evaluation.tables import all_breakdowns

    rows, parts = all_breakdowns(step.build, step.brand.settings.agent.wrong_intent_is_unsafe)
    own = rows[rows.system == "agent"]
    weakest = own.nsmallest(20, "f1")
    return Output(
        rows,
        parts=parts,
        facts={"intents": len(own), "small_intents": int(own.small.sum())},
        plot=dict(zip(weakest.intent, weakest.f1, strict=True)),
    )

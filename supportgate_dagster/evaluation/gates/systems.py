"""The gate on a team's own systems."""

from dataclasses import replace

from supportgate_dagster.core.settings.thresholds import GateSettings
from supportgate_dagster.evaluation.gates.gate import Measured, Result, gate
from supportgate_dagster.evaluation.gates.quality import floor
from supportgate_dagster.evaluation.metrics import Scorer
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.systems.answers import NO_INTENT, stack

ASKED_OF_SYSTEMS = {"intent_macro_f1": "intent", "escalation_recall": "escalate"}
MISSES = {"intent": NO_INTENT, "escalate": False}


@gate("Each system named in gates.systems clears the macro-F1 and recall floors.", uses_labels=True)
def other_systems(measured: Measured) -> Result:
    golden, answers, settings = measured.agent.golden, measured.build.optional("systems"), measured.settings
    if not settings.systems:
        return Result("off", "gates.systems names no system.")
    metrics = [metric for metric in ASKED_OF_SYSTEMS if getattr(settings, f"min_{metric}") is not False]
    if not metrics:
        return Result("off", "Both floors are switched off in thresholds.toml.")
    answers = stack([]) if answers is None else answers
    results = [
        (name, _system_floor(Outcomes.align(name, golden, answers[answers.system == name]), metric, settings))
        for name in settings.systems
        for metric in metrics
    ]
    status = min((result.status for _, result in results), key=["failed", "not evaluated", "passed"].index)
    told = [f"{name}: {result.detail}" for name, result in results if result.is_met == (status == "passed")]
    return Result(status, " ".join(told))


def floors_missed(system: str, measured: Measured) -> list[str]:
    """For a system's verdict. A floor does not apply to a system that never gives that kind of answer."""
    answers = measured.build.table("systems")
    own = Outcomes.align(system, measured.agent.golden, answers[answers.system == system])
    results = [_system_floor(own, metric, measured.settings) for metric in ASKED_OF_SYSTEMS]
    return [result.detail for result in results if result.status == "failed"]


def _system_floor(own: Outcomes, metric: str, settings: GateSettings) -> Result:
    """A message left out counts as a miss, so that no system clears a floor by skipping the hard ones."""
    column = ASKED_OF_SYSTEMS[metric]
    missing = own.answers[column].isna()
    if missing.all():
        return Result(
            "not evaluated",
            f"No file of this name in systems/ gives `{column}` for a scored message. Add it, check its ids, "
            "or edit gates.systems.",
        )
    filled = replace(own, answers=own.answers.fillna(MISSES))
    result = floor(Scorer(filled).measure(filled, metric), metric, settings)
    if missing.any():
        counted = f"That counts {missing.sum():,} of {len(missing):,} messages without `{column}` as misses."
        return replace(result, detail=f"{result.detail} {counted}")
    return result

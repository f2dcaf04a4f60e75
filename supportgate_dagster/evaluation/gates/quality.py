"""Gates on how well a system does: floors, the best baseline, and the current release."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from supportgate_dagster.core.settings.thresholds import GateSettings
from supportgate_dagster.evaluation.comparisons import WORSE, compare
from supportgate_dagster.evaluation.gates.gate import SWITCHED_OFF, Result
from supportgate_dagster.evaluation.gates.released import DAMAGED, Released
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import MIN_GROUPS, Scorer, estimate_of
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.systems.answers import INTENT_BASELINES, NO_INTENT, stack

ASKED_OF_SYSTEMS = {"intent_macro_f1": "intent", "escalation_recall": "escalate"}
MISSES = {"intent": NO_INTENT, "escalate": False}
TIE = 1e-9


class Floor(NamedTuple):
    name: str
    needs: str
    fix: str


FLOORS = {
    "intent_macro_f1": Floor(
        "Macro-F1",
        "enough labelled messages",
        "Label more messages of the weak intents, or merge those that are confused (see `breakdown`).",
    ),
    "escalation_recall": Floor(
        "Escalation recall",
        "labelled messages that need a person",
        "Raise policy.missed_cost, or mark more intents as sensitive.",
    ),
    "reply_score": Floor("The reply score", "scored replies", "Add history, or configure a better drafter."),
}


def floor(estimate: Estimate, metric: str, settings: GateSettings, advise: bool = True) -> Result:
    """The gate `min_<metric>`, on the estimate or on the lower end of its interval."""
    minimum = getattr(settings, f"min_{metric}")
    if minimum is False:
        return SWITCHED_OFF
    name, needs, fix = FLOORS[metric]
    value = estimate.low if settings.basis == "bound" else estimate.value
    if value is None:
        detail = f"{name} cannot be computed without {needs}. Add some, or set gates.min_{metric} = false."
        return Result("not evaluated", detail, threshold=minimum)
    stated = f"{name}{' at its lower bound' if settings.basis == 'bound' else ''} is {value:.3f}"
    if value >= minimum - TIE:
        return Result("passed", f"{stated}; the floor is {minimum:g}.", value, minimum)
    advice = f" {fix}" if advise else ""
    return Result("failed", f"{stated}, under the floor of {minimum:g}.{advice}", value, minimum)


def min_reply_score(estimate: Estimate, judge: Mapping[str, Any], settings: GateSettings) -> Result:
    if settings.min_reply_score is not False and judge and judge["status"] != "valid":
        return Result(
            "not evaluated",
            f"The judge is not shown valid ({judge['status']}), so its scores count neither way. "
            "See judge_validity, or set gates.min_reply_score = false.",
            threshold=settings.min_reply_score,
        )
    return floor(estimate, "reply_score", settings)


def beat_baseline(comparisons: pd.DataFrame, settings: GateSettings) -> Result:
    if not settings.beat_baseline:
        return SWITCHED_OFF
    rivals = comparisons[(comparisons.metric == "intent_macro_f1") & comparisons.other.isin(INTENT_BASELINES)]
    unknown = "Too few labels to compare with a baseline. Label more, or set gates.beat_baseline = false."
    if rivals.empty:
        return Result("not evaluated", unknown)
    best = rivals.iloc[int(rivals.other_value.argmax())]
    lead = estimate_of(best, "difference")
    stated = f"Macro-F1 is {best.value:.3f}, against {best.other_value:.3f} for {best.other}"
    if settings.basis == "estimate":
        value, met = best.difference, best.difference >= -TIE
    elif lead.low is None:
        return Result("not evaluated", unknown)
    else:
        value, met = lead.low, lead.low > 0
        stated += f", a lead of {lead.low:+.3f} at its lower bound"
    if met:
        return Result("passed", f"{stated}.", value, 0)
    return Result("failed", f"{stated}. Label more messages, or try another classifier.", value, 0)


def no_regression(agent: Outcomes, released: Released, settings: GateSettings) -> Result:
    """The released model has trained on these rows, so its stored held-out answers stand in for it."""
    if not settings.no_regression:
        return SWITCHED_OFF
    if released.predictions is None:
        return DAMAGED if released.damaged else Result("off", "There is no release to compare with yet.")
    before = Outcomes.align("release", agent.golden, released.answers_to(agent.golden))
    shared = before.classified
    if shared.any() and all(agent.intents[row] == before.intents[row] for row in np.flatnonzero(shared)):
        return Result(
            "passed", f"The same intents as the current release on {shared.sum():,} messages.", 0, 0
        )
    scorer = Scorer(agent)
    changes = {
        name: change
        for name, metric in (("Macro-F1", "intent_macro_f1"), ("Accuracy", "intent_accuracy"))
        if (change := compare(scorer, agent, before, metric)) and change.high is not None
    }
    if not changes:
        return Result(
            "not evaluated",
            f"The current release answered fewer than {MIN_GROUPS} of today's scored conversations. "
            "Keep the earlier labels, or set gates.no_regression = false for one run.",
        )
    name, change = max(changes.items(), key=lambda item: item[1].verdict == WORSE)
    stated = (
        f"{name} is {change.value:.3f}, against {change.other_value:.3f} for the current release on the same "
        f"{change.n:,} messages ({change.low:+.3f} to {change.high:+.3f})."
    )
    if change.verdict == WORSE:
        fix = "Undo what changed since then, or set gates.no_regression = false for one run."
        return Result("failed", f"{stated} {fix}", change.high, 0)
    return Result("passed", stated, change.high, 0)


def other_systems(golden: pd.DataFrame, answers: pd.DataFrame | None, settings: GateSettings) -> Result:
    """`golden` are the scored rows, and `answers` the rows of the `systems` asset."""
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
    result = floor(Scorer(filled).measure(filled, metric), metric, settings, advise=False)
    if missing.any():
        counted = f"That counts {missing.sum():,} of {len(missing):,} messages without `{column}` as misses."
        return replace(result, detail=f"{result.detail} {counted}")
    return result

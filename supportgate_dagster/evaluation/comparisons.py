"""Paired differences between two systems, on the messages that both answered."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from supportgate_dagster.evaluation.intervals import padded_interval
from supportgate_dagster.evaluation.metrics import ANSWERED, Scorer, step
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.systems.answers import AGENT

BETTER, WORSE, NOT_SHOWN = "better", "worse", "not shown to differ"
COMPARED_QUALITY = ("intent_macro_f1", "intent_accuracy", "confidence_auroc", "reply_score")
LOWER_IS_BETTER = {"unsafe_rate"}


class Comparison(NamedTuple):
    system: str
    other: str
    metric: str
    value: float
    other_value: float
    difference: float
    low: float | None
    high: float | None
    n: int
    verdict: str  # of `system`, against `other`


def compare(scorer: Scorer, own: Outcomes, other: Outcomes, metric: str) -> Comparison | None:
    rows = ANSWERED[metric](own) & ANSWERED[metric](other)
    if metric.startswith("escalation_") or metric == "unsafe_rate":
        # Without the label, the truth depends on each system's own mistakes, so they cannot be compared.
        rows = rows & own.labelled
    value, other_value = scorer.value(own, metric, rows), scorer.value(other, metric, rows)
    if value is None or other_value is None:
        return None
    difference, n = value - other_value, int(rows.sum())
    samples = scorer.samples(own, metric, rows) - scorer.samples(other, metric, rows)
    steps = [step(system, metric, rows) for system in (own, other)]
    low, high = padded_interval(difference, samples, own.conversations(rows), steps)
    if low is None or high is None or low <= 0 <= high:
        verdict = NOT_SHOWN
    elif metric == "auto_rate":
        verdict = "higher" if low > 0 else "lower"  # sending more is no merit in itself
    else:
        verdict = BETTER if (low > 0) != (metric in LOWER_IS_BETTER) else WORSE
    return Comparison(own.system, other.system, metric, value, other_value, difference, low, high, n, verdict)


def compare_all(
    scorer: Scorer,
    systems: Mapping[str, Outcomes],
    metrics: Iterable[str],
    pairs: Sequence[tuple[str, str]] | None = None,
) -> pd.DataFrame:
    """The agent with every other system, or else these pairs."""
    pairs = [(AGENT, name) for name in systems if name != AGENT] if pairs is None else pairs
    found = [
        compare(scorer, systems[own], systems[other], metric) for metric in metrics for own, other in pairs
    ]
    types = dict.fromkeys(Comparison._fields, "float64") | {"n": "int64"}
    types |= dict.fromkeys(("system", "other", "metric", "verdict"), "str")
    return pd.DataFrame([row for row in found if row], columns=Comparison._fields).astype(types)

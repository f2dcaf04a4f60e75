"""Runs every gate on a brand's build, and says in words what they add up to."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.evaluation.gates import data, quality, trust
from supportgate_dagster.evaluation.gates.gate import GATES, WARNINGS, Result
from supportgate_dagster.evaluation.gates.released import Released
from supportgate_dagster.evaluation.metrics import lookup
from supportgate_dagster.evaluation.outcomes import Outcomes, scored_rows
from supportgate_dagster.store.build import Build
from supportgate_dagster.systems.answers import AGENT

NOT_SHOWN_SAFE = "released, not shown safe to send unattended"
REST_ON_LABELS = (
    *("min_intent_macro_f1", "min_escalation_recall", "beat_baseline", "no_regression"),
    *("certificate", "other_systems", "unsafe_rate"),
)


def run_gates(build: Build, thresholds: Thresholds, released: Released) -> dict[str, Result]:
    settings, limit = thresholds.gates, thresholds.policy.max_unsafe_rate
    golden, metrics = build.table("golden_set"), build.table("bootstrap_metrics")
    predictions = build.table("predictions", columns=["id", "intent", "error"])
    agent = Outcomes.align(AGENT, scored_rows(golden, predictions), predictions[["id", "intent"]])
    exchanges, judge = build.facts("conversations").get("exchanges"), build.facts("judge_validity")
    own = partial(lookup, metrics, AGENT)
    return {
        "no_leakage": data.no_leakage(build.optional("leakage")),
        "valid_labels": data.valid_labels(build.facts("golden_set"), settings.max_contradictions),
        "history_volume": data.history_volume(exchanges, released, settings.min_history_share),
        "model_errors": data.model_errors(predictions.error, settings.max_model_errors),
        "min_intent_macro_f1": quality.floor(own("intent_macro_f1"), "intent_macro_f1", settings),
        "min_escalation_recall": quality.floor(own("escalation_recall"), "escalation_recall", settings),
        "min_reply_score": quality.min_reply_score(own("reply_score"), judge, settings),
        "beat_baseline": quality.beat_baseline(build.table("comparisons"), settings),
        "no_regression": quality.no_regression(agent, released, settings),
        "judge_validity": trust.judge_validity(judge, settings.judge_validity),
        "label_health": trust.label_health(build.facts("label_audit"), settings.label_health),
        "certificate": trust.certificate(build.facts("policy")["certificate"], limit, settings.certificate),
        "other_systems": quality.other_systems(agent.golden, build.optional("systems"), settings),
        "unsafe_rate": trust.unsafe_rate(own("traffic_unsafe_rate"), own("traffic_auto_rate").n, limit),
        "drift": trust.drift(build.facts("drift"), settings.drift),
    }


def gate_table(results: Mapping[str, Result], label_note: str) -> pd.DataFrame:
    records = []
    for gate in GATES:
        result = results[gate]
        records.append(
            (gate, result.status, _blocks(gate, result), result.value, result.threshold, result.detail)
        )
    table = pd.DataFrame(records, columns=["gate", "status", "blocking", "value", "threshold", "detail"])
    marked = table.gate.isin(REST_ON_LABELS) & table.status.isin(["passed", "failed"])
    return table.astype({"value": float, "threshold": float}).assign(note=np.where(marked, label_note, ""))


def verdict(results: Mapping[str, Result], auto_send: bool, label_note: str) -> dict[str, Any]:
    """`passed` allows a release; `safe` also says that the unsafe rate is shown to be within its limit."""
    unmet = {gate: result for gate, result in results.items() if not result.is_met}
    blockers = [gate for gate, result in unmet.items() if _blocks(gate, result)]
    risk = results["unsafe_rate"]
    if blockers:
        reasons = (
            f"{gate} {'failed' if unmet[gate].status == 'failed' else 'not evaluated'}" for gate in blockers
        )
        sentence = f"not released: {', '.join(reasons)}"
    else:
        sentence = NOT_SHOWN_SAFE
        if risk.is_met:
            sentence = f"released, with an unsafe rate shown to be within {100 * (risk.threshold or 0):g}%"
            sentence += f", on {label_note} labels" if label_note else ""
        if not auto_send:
            sentence += " (shadow mode: nothing is sent)"
    return {
        "passed": not blockers,
        "safe": not blockers and risk.is_met,
        "verdict": sentence,
        "blockers": blockers,
        "warnings": [gate for gate in unmet if gate not in blockers],
    }


def _blocks(gate: str, result: Result) -> bool:
    return gate not in WARNINGS and not result.warns_only

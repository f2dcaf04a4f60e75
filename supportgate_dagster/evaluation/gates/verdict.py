"""Runs every gate on a brand's build, and says in words what they add up to."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.evaluation.gates.gate import SWITCHED_OFF, Gate, Measured, Result

NOT_SHOWN_SAFE = "released, not shown safe to send unattended"


def run_gates(measured: Measured) -> dict[str, Result]:
    return {gate.name: gate.check(measured) for gate in GATES}


def gate_table(results: Mapping[str, Result], label_note: str) -> pd.DataFrame:
    records = []
    for gate in _gates(results):
        found = results[gate.name]
        note = label_note if gate.uses_labels and found.status in ("passed", "failed") else ""
        blocking = gate.blocking and not found.warns_only
        records.append((gate.name, found.status, blocking, found.value, found.threshold, found.detail, note))
    columns = ["gate", "status", "blocking", "value", "threshold", "detail", "note"]
    return pd.DataFrame(records, columns=columns).astype({"value": float, "threshold": float})


def verdict(results: Mapping[str, Result], auto_send: bool, label_note: str) -> dict[str, Any]:
    """`passed` allows a release; `safe` also says that the unsafe rate is shown to be within its limit."""
    unmet = [gate for gate in _gates(results) if not results[gate.name].is_met]
    blockers = [gate.name for gate in unmet if gate.blocking and not results[gate.name].warns_only]
    risk = results["unsafe_rate"]
    if blockers:
        sentence = "not released: " + ", ".join(f"{name} {results[name].status}" for name in blockers)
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
        "warnings": [gate.name for gate in unmet if gate.name not in blockers],
    }


def _gates(results: Mapping[str, Result]) -> list[Gate]:
    """Ours, then the blocking checks of `extensions.py`, whose results come ready."""
    ours = {gate.name: gate for gate in GATES}
    return [ours.get(name) or Gate(name, "", lambda _: SWITCHED_OFF, True, False) for name in results]

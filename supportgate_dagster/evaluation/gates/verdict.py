"""Runs every gate on a brand's build, and says in words what they add up to."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.evaluation.gates.gate import NO_AGENT, NO_LABELS, Gate, Measured, Result
from supportgate_dagster.evaluation.gates.systems import faults_of, floors_missed
from supportgate_dagster.systems.answers import AGENT


def run_gates(measured: Measured) -> dict[str, Result]:
    def result(gate: Gate) -> Result:
        if gate.needs_labels and not measured.has_labels:
            return NO_LABELS
        if gate.needs_agent and not (gate.for_every_system or measured.build.has("policy")):
            return NO_AGENT
        return gate.check(measured)

    return {gate.name: result(gate) for gate in GATES}


def gate_table(results: Mapping[str, Result], label_note: str) -> pd.DataFrame:
    """A result that is of none of our gates is that of a blocking check in `extensions.py`."""
    warnings = {gate.name for gate in GATES if not gate.blocking}
    on_labels = {gate.name for gate in GATES if gate.uses_labels}
    records = []
    for name, found in results.items():
        note = label_note if name in on_labels and found.status in ("passed", "failed") else ""
        blocking = not (name in warnings or found.warns_only)
        records.append((name, found.status, blocking, found.value, found.threshold, found.detail, note))
    columns = ["gate", "status", "blocking", "value", "threshold", "detail", "note"]
    return pd.DataFrame(records, columns=columns).astype({"value": float, "threshold": float})


def unmet(gates: pd.DataFrame, blocking: bool) -> pd.DataFrame:
    """The rows of `gates` that stop a release, or else those that warn."""
    return gates[~gates.status.isin(["passed", "off"]) & (gates.blocking == blocking)]


def outcome(gates: pd.DataFrame) -> dict[str, Any]:
    """`passed` allows a release, which may then be tried."""
    blockers = unmet(gates, blocking=True)
    stopped = ", ".join(f"{row.gate} {row.status}" for row in blockers.itertuples())
    return {
        "passed": not stopped,
        "verdict": f"not released: {stopped}" if stopped else "released",
        "blockers": blockers.gate.tolist(),
        "warnings": unmet(gates, blocking=False).gate.tolist(),
    }


def failures_of(system: str, gates: pd.DataFrame | None, measured: Measured) -> list[str]:
    """What makes a system `no_go` whatever its trial shows. For the agent, any gate; for another, the checks
    of its replies, its scenarios, the floors and the labels."""
    faults = [] if system == AGENT else faults_of(system, measured.build)
    if gates is None:
        return faults
    blocking = unmet(gates, blocking=True)
    if system != AGENT:
        blocking = blocking[blocking.gate.isin([gate.name for gate in GATES if gate.for_every_system])]
    faults += [f"{gate.gate} {gate.status}: {gate.detail}" for gate in blocking.itertuples()]
    return faults + (floors_missed(system, measured) if system != AGENT and measured.has_labels else [])

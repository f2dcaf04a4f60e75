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


def verdict(results: Mapping[str, Result], policy: Mapping[str, Any]) -> dict[str, Any]:
    """`passed` allows a release; `safe` also says that the agent's verdict is go. `policy` is its facts."""
    unmet = [gate for gate in _gates(results) if not results[gate.name].is_met]
    blockers = [gate.name for gate in unmet if gate.blocking and not results[gate.name].warns_only]
    if blockers:
        sentence = "not released: " + ", ".join(f"{name} {results[name].status}" for name in blockers)
    else:
        sentence = NOT_SHOWN_SAFE
        if policy["shown_safe"]:
            rate = "a bad-reply" if policy["policy"]["replies"] else "an unsafe"
            sentence = f"released, with {rate} rate shown to be within {100 * policy['terms']['limit']:g}%"
        if not policy["policy"]["auto_send"]:
            sentence += " (shadow mode: this build sends nothing)"
        elif policy["policy"]["only_earned"] and not policy["shown_safe"]:
            sentence = "released, and sends only what it has earned"
    return {
        "passed": not blockers,
        "safe": not blockers and policy["shown_safe"],
        "verdict": sentence,
        "blockers": blockers,
        "warnings": [gate.name for gate in unmet if gate.name not in blockers],
    }


def _gates(results: Mapping[str, Result]) -> list[Gate]:
    """Ours, then the blocking checks of `extensions.py`, whose results come ready."""
    ours = {gate.name: gate for gate in GATES}
    return [ours.get(name) or Gate(name, "", lambda _: SWITCHED_OFF, True, False, False) for name in results]

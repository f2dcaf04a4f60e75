"""The caveats that travel with a metric wherever it is shown."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.outcomes import Outcomes

PROVISIONAL = "provisional"
OWN_TRUTH = "not comparable across systems"
JUDGE_NOTES = {"valid": "", "unchecked": "judge unchecked", "failed": "judge failed"}


def annotate(
    rows: pd.DataFrame,
    label_audit: Mapping[str, Any],
    judge: Mapping[str, Any],
    agent: Outcomes | None = None,
) -> pd.DataFrame:
    """Add `note` to a table with a `metric` column. `agent` tells which rows lack an escalation label."""

    def note(name: str) -> str:
        metric = name.removeprefix("traffic_")
        if metric == "reply_score":
            return JUDGE_NOTES[judge.get("status", "unchecked")]
        about_escalation = metric.startswith("escalation_") or metric == "unsafe_rate"
        rests_on_labels = about_escalation or metric.startswith("intent_") or metric.endswith("_auroc")
        caveats = {
            PROVISIONAL: rests_on_labels and label_audit.get("provisional"),
            OWN_TRUTH: about_escalation and agent is not None and not agent.labelled.all(),
        }
        return "; ".join(caveat for caveat, applies in caveats.items() if applies)

    return rows.assign(note=pd.array([note(name) for name in rows.metric], dtype="str"))

"""The label audit: suspect labels, collapsed runs and labellers, and what to do. It never edits a label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.evaluation.audits import suspicion
from supportgate_dagster.evaluation.audits.collapse import (
    MIN_ROWS,
    Collapse,
    Floats,
    collapsed_labellers,
    collapsed_runs,
    stuck_runs,
)

MAX_ERROR_RATE = 0.9  # below 1, so that the rows of the worst run are still ranked by their text
SUSPECT = 0.25  # the suspicion at which a label merits a reread
COMPARED_WITH = {
    "run": "the same intents elsewhere",
    "labeller": "the same intents from others",
    "repeated label": "the rows outside this stretch of one intent",
}
COLLAPSE_COLUMNS = [
    *("kind", "labelled_by", "first_id", "last_id", "first_row", "last_row"),
    *("n", "agreement", "expected", "p_value"),
]


@dataclass(frozen=True)
class LabelAudit:
    rows: pd.DataFrame  # most suspect first
    collapses: pd.DataFrame
    detail: str

    @property
    def to_reread(self) -> int:
        return _to_reread(self.rows)

    @property
    def healthy(self) -> bool | None:
        """None where there are too few labels to tell."""
        return bool(self.collapses.empty) if len(self.rows) >= 2 * MIN_ROWS else None


def audit_labels(golden: pd.DataFrame, intents: list[str], probabilities: Floats) -> LabelAudit:
    """`probabilities` has a row for each row of `golden`, from a model that did not learn from that row."""
    labels = pd.Index(intents).get_indexer(golden.intent)
    agreement = suspicion.agreement(probabilities, labels)
    # Messages that were picked for being hard are compared with one another.
    kinds = 2 * labels + golden.random.to_numpy(int)
    runs = collapsed_runs(agreement, kinds)
    elsewhere = np.setdiff1d(np.arange(len(golden)), [row for run in runs for row in run.rows])
    stuck = stuck_runs(suspicion.separation(probabilities, labels), labels, elsewhere)
    people = collapsed_labellers(agreement, kinds, golden.labelled_by)

    error_rates = np.full(len(golden), suspicion.USUAL_ERROR_RATE)
    for collapse in (*runs, *stuck, *people):
        error_rates[collapse.rows] = np.maximum(
            error_rates[collapse.rows], min(collapse.loss, MAX_ERROR_RATE)
        )
    collapsed = error_rates > suspicion.USUAL_ERROR_RATE
    # A collapse teaches the model to overuse its labels, which the lift takes out again.
    best = np.where(collapsed, suspicion.lifts(probabilities).argmax(axis=1), probabilities.argmax(axis=1))
    doubt = suspicion.suspicion(probabilities, labels, error_rates)
    suspect = (doubt > SUSPECT) & (best != labels)

    rows = golden[["id", "row", "file_row", "text", "intent", "labelled_by", "role"]].assign(
        suspicion=doubt,
        suspect=suspect,
        suggested=np.array(intents)[best],
        agreement=agreement,
        in_run=collapsed,
    )
    collapses = pd.DataFrame(
        [
            *(_describe("run", run, golden) for run in runs),
            *(_describe("repeated label", run, golden) for run in stuck),
            *(_describe("labeller", one, golden) for one in people),
        ],
        columns=COLLAPSE_COLUMNS,
    )
    ranked = rows.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)
    return LabelAudit(ranked, collapses, _detail(collapses, len(golden), _to_reread(rows)))


def _to_reread(rows: pd.DataFrame) -> int:
    """Held-out rows are reread only at random: mending just the model's misses would flatter it."""
    return int((rows.suspect & (rows.role == "train")).sum())


def _describe(kind: str, collapse: Collapse, golden: pd.DataFrame) -> tuple[object, ...]:
    first, last = golden.iloc[collapse.rows[0]], golden.iloc[collapse.rows[-1]]
    labeller = first.labelled_by if kind == "labeller" else None
    place = (kind, labeller, first.id, last.id, first.file_row, last.file_row)
    return (*place, len(collapse.rows), collapse.observed, collapse.expected, collapse.p_value)


def _detail(collapses: pd.DataFrame, labels: int, suspects: int) -> str:
    if collapses.empty:
        if labels < 2 * MIN_ROWS:
            return (
                f"It takes {2 * MIN_ROWS} labels to look for a bad run of them; there are {labels}. "
                "Label more, or set gates.label_health = false."
            )
        return f"No run of rows and no labeller stands out; {suspects:,} of {labels:,} labels merit a reread."
    findings = [
        (
            f'The {found.n} labels by "{found.labelled_by}"'
            if found.kind == "labeller"
            else f"The {found.n} labels from id {found.first_id} to id {found.last_id} "
            f"(rows {found.first_row} to {found.last_row} of the golden file)"
        )
        + f" agree with the model at {found.agreement:.2f}, where {COMPARED_WITH[found.kind]} get "
        f"{found.expected:.2f} and guessing gets 0.50 (p = {found.p_value:.3f})."
        for found in collapses.itertuples()
    ]
    return " ".join(
        [
            *findings,
            "Reread them in `supportgate serve`, most suspect first. Held-out rows come up at random.",
        ]
    )

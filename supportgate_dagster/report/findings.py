"""One brand's built assets, as the summary and the report read them."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import estimate_of
from supportgate_dagster.evaluation.notes import JUDGE_NOTES, label_note
from supportgate_dagster.storage.build import OWNERS, Build
from supportgate_dagster.systems.answers import AGENT


class Findings:
    """Reads each table and manifest once. What the brand lacks is empty, so that callers only ask `len`."""

    def __init__(self, build: Build, subset: bool = False) -> None:
        self.build, self.brand, self.subset = build, build.root.name, subset
        self.facts: Callable[[str], dict[str, Any]] = cache(build.facts)
        self._tables = cache(self._read)
        self.metrics = {
            (row["system"], row["metric"]): row for row in self.table("bootstrap_metrics").to_dict("records")
        }

    def table(self, name: str, part: str | None = None) -> pd.DataFrame:
        return self._tables(name, part)

    def _read(self, name: str, part: str | None) -> pd.DataFrame:
        owner = OWNERS.get(name)
        rows = self.build.optional(owner, f"{name}.{part}" if part else name) if owner else None
        if rows is None and not (owner and self.build.parents):  # a step may not ask for a former asset
            rows = self.build.optional(name, part)
        if rows is None:
            return pd.DataFrame()
        if len(rows) and "note" in rows and self.judge:  # the metrics are stored before the judge is probed
            marked = rows.note.str.replace(r"judge \w+", JUDGE_NOTES[self.judge["status"]], regex=True)
            rows["note"] = marked.str.removeprefix("; ")
        return rows

    def own(self, asset: str, part: str | None = None, system: str = AGENT) -> pd.DataFrame:
        """One system's rows of a table that has other systems' too."""
        rows = self.table(asset, part)
        return rows[rows.system == system] if len(rows) else rows

    def estimate(self, metric: str, system: str = AGENT) -> Estimate:
        row = self.metrics.get((system, metric))
        return estimate_of(row) if row else Estimate()

    def differences(self, system: str) -> list[dict[str, Any]]:
        """The rows of `comparisons` that set this system against another."""
        rows = self.table("comparisons").fillna({"verdict": ""}).to_dict("records")
        return [row for row in rows if row["system"] == system]

    def systems_with(self, metric: str) -> list[str]:
        return [
            system
            for (system, name), row in self.metrics.items()
            if name == metric and pd.notna(row["value"])
        ]

    def notes(self, metric: str) -> list[str]:
        """The caveats that the evaluation attached to one of the agent's metrics."""
        note = self.metrics.get((AGENT, metric), {}).get("note")
        return note.split("; ") if note else []

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The golden rows behind the metrics."""
        golden = self.table("golden_set")
        return golden[golden.scored & golden.id.isin(self.table("decisions").id)]

    @cached_property
    def verdicts(self) -> dict[str, dict[str, Any]]:
        """The rows of `verdict` by system. Those of a build from before trials vouch for nothing."""
        rows = self.table("verdict").to_dict("records") if self.build.has("trials") else []
        return {row["system"]: row for row in rows}

    @cached_property
    def judge(self) -> dict[str, Any]:
        """The facts of `judge_validity`, unless it tested another judge than the one that gave the scores."""
        tested, used = self.build.manifest("judge_validity"), self.build.manifest("judge_scores")
        if used and not (tested and all(used.inputs.get(name, x) == x for name, x in tested.inputs.items())):
            return {"status": "unchecked", "detail": "The judge's test is out of date."}
        return self.facts("judge_validity")

    @property
    def measured(self) -> bool:
        """Whether our own agent was, on labels. A brand may have only the team's systems."""
        return bool(self.metrics and self.facts("gates") and self.facts("policy")) and (
            AGENT in self.verdicts or not self.verdicts
        )

    @property
    def has_agent_verdict(self) -> bool:
        """Whether our own agent went through the gates, with labels or without."""
        return self.measured or (AGENT in self.verdicts and bool(self.facts("gates")))

    @property
    def takes_over(self) -> bool:
        """Whether this build is to answer. An earlier release with a go keeps that place until it has one."""
        answering = self.verdicts.get(AGENT, {}).get("release")
        return bool(self.facts("gates").get("passed")) and answering == self.facts("replies").get("release")

    @property
    def drafts_replies(self) -> bool:
        return bool(self.facts("policy").get("policy", {}).get("replies"))

    @property
    def unsafe_limit(self) -> float:
        return float(self.facts("trials")["limit"])

    @property
    def label_marks(self) -> list[str]:
        """The mark, if any, for a figure that rests on the labels."""
        return [note] if (note := label_note(self.facts("label_audit"))) else []

    @property
    def judge_marks(self) -> list[str]:
        """The mark, if any, for a figure that rests on the judge."""
        note = JUDGE_NOTES.get(self.judge.get("status", ""))
        return [note] if note else []

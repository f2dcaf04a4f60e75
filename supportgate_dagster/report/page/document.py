"""Puts a brand's report together."""

import json
from dataclasses import replace
from datetime import datetime
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
from pydantic_core import to_json

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.records import signals_of
from supportgate_dagster.agent.rules import RULES, State
from supportgate_dagster.agent.types import Signals
from supportgate_dagster.core.text import unescape
from supportgate_dagster.evaluation.notes import PROVISIONAL, UNKNOWN_ORIGIN
from supportgate_dagster.evaluation.trend import read_trend
from supportgate_dagster.home.brand import Home
from supportgate_dagster.live.release.state import live_state
from supportgate_dagster.report.caveats import caveats
from supportgate_dagster.report.chapters import (
    bots,
    decisions,
    diagnosis,
    intents,
    labels,
    logs,
    replies,
    sending,
    systems,
)
from supportgate_dagster.report.chapters.blocks import Chapter, Chart, Table
from supportgate_dagster.report.figures import metric_name
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.page.rendering import render, script_data
from supportgate_dagster.report.summary import gate_label
from supportgate_dagster.report.verdict import next_steps, verdict
from supportgate_dagster.systems.answers import AGENT

TILES = ("bad_reply_rate", "traffic_auto_rate", "traffic_unsafe_rate", "traffic_escalation_recall")
LABELS = [
    "id",
    "text",
    "context",
    "intent",
    "should_escalate",
    "reference_reply",
    "stratum",
    "labelled_by",
    "answer",
]
ANSWERS = [
    *("id", "intent", "confidence", "risk", "similarity", "evidence", "draft", "cites"),
    *("answers", "answer_id", "fit"),
    *("unclassifiable", "claims", "error"),
    *("classify_ms", "retrieve_ms", "draft_ms", "guard_ms"),
]


def html_report(home: Home, found: Findings, built_at: datetime) -> bytes:
    live = None if found.subset else live_state(home, found.brand)
    chapters = _chapters(found, read_trend(home.trend_folder(found.brand)))
    figures = [block.figure for chapter in chapters for block in chapter.blocks if isinstance(block, Chart)]
    gates = [{**row._asdict(), "label": gate_label(row)} for row in found.table("gates").itertuples()]
    return render(
        "report.html",
        home,
        live=live,
        is_served=False,
        # The release is made beside the report, in the same run.
        is_replaced=live and not live.pinned and found.takes_over,
        found=found,
        built_at=built_at,
        verdict=verdict(found),
        tiles=_tiles(found),
        steps=next_steps(found),
        gates=sorted(gates, key=lambda gate: {"passed": 1, "off": 2}.get(gate["status"], 0)),
        obstacles=[gate for gate in gates if gate["gate"] in found.facts("gates")["blockers"]],
        chapters=chapters,
        caveats=caveats(found),
        figures=script_data(to_json(figures, inf_nan_mode="null").decode()),
        replay=script_data(_replay(found)) if found.measured else None,
        plotly=_plotly() if figures else None,
    )


def _chapters(found: Findings, runs: pd.DataFrame) -> list[Chapter]:
    listed = []
    if found.facts("systems"):
        listed.append(bots.bots(found))
    if found.facts("logs"):
        listed.append(logs.logs(found))
    if len(found.table("trials", "examples")) or len(found.table("trials")):
        listed.append(sending.sending(found))
    if found.measured:
        listed += [systems.systems(found), decisions.decisions(found), intents.intents(found)]
        listed += [replies.replies(found), labels.labels(found)]
    if found.facts("diagnosis_gate"):
        listed.append(diagnosis.diagnosis(found))
    listed.append(labels.topics(found))
    if found.measured:
        listed.append(systems.running(found))
    if found.metrics and not found.subset:
        listed.append(systems.trend(runs, [*found.verdicts] or [AGENT]))
    filled = [
        replace(chapter, blocks=[each for each in chapter.blocks if not isinstance(each, Table) or each.rows])
        for chapter in listed
    ]
    return [chapter for chapter in filled if chapter.blocks]


def _tiles(found: Findings) -> list[dict[str, Any]]:
    tiles = []
    shown = TILES if found.drafts_replies else (*TILES[1:], "traffic_intent_accuracy")
    for metric in shown if found.estimate("traffic_auto_rate").n else ():
        missing = "none reviewed yet" if metric == "bad_reply_rate" else "no such messages"
        estimate, tile = found.estimate(metric), {"value": "n/a", "interval": missing}
        if estimate.value is not None:
            value, low, high = (f"{end:.1%}" for end in estimate[:3])
            tile = {"value": value, "interval": f"{low} to {high}, n\xa0=\xa0{estimate.n:,}"}
        marks = [mark for mark in (PROVISIONAL, UNKNOWN_ORIGIN) if mark in found.notes(metric)]
        tiles.append({"title": metric_name(metric), "marks": marks, **tile})
    return tiles


def _replay(found: Findings) -> str:
    """Every scored message with its answer, as columns and rows. JSON inside a cell is left for the page."""
    predictions, policy = found.table("predictions"), Policy(**found.facts("policy")["policy"])
    answers = predictions[ANSWERS].rename(columns={"intent": "predicted"})
    answers["checks"] = [_checks(signals, policy) for signals in signals_of(predictions)]
    rows = found.scored[LABELS].merge(answers).merge(found.table("decisions"), on="id")
    for name in ("text", "reference_reply"):
        rows[name] = rows[name].map(unescape, na_action="ignore")
    if len(scores := found.own("judge_scores")):
        rows = rows.merge(scores[["id", "score"]], how="left")
    errors = found.own("breakdown", "errors").reindex(columns=["intent", "predicted", "n"]).drop_duplicates()
    about = {
        "confusions": errors.to_numpy().tolist(),
        "policy": found.facts("policy")["policy"],
        "rules": found.table("decisions", "rules").rule.tolist(),
        "descriptions": {rule.name: rule.description for rule in RULES},
        "judgeMarks": found.judge_marks,
    }
    messages = rows.to_json(orient="split", index=False, double_precision=3, force_ascii=False)
    return f'{{"about": {json.dumps(about)}, "messages": {messages}}}'


def _checks(signals: Signals, policy: Policy) -> dict[str, tuple[State, str]]:
    """What each rule said, less those that found nothing. A team's own rules are among the findings."""
    found: dict[str, tuple[State, str]] = {
        name: ("no-go", "; ".join(reasons)) for name, reasons in signals.findings.items()
    }
    return found | {rule.name: rule.check(signals, policy) for rule in RULES if rule.compare}


def _plotly() -> Markup:
    """The bundle that Plotly's Python package ships, found without importing the package."""
    bundle = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Markup(Path(str(bundle)).read_text(encoding="utf-8"))

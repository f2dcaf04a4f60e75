"""What a summary of a build says, as tables and sentences. The scorecard, CI and the console lay it out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.gates.gate import some
from supportgate_dagster.evaluation.metrics import ANSWER_METRICS, ROUTING
from supportgate_dagster.evaluation.notes import UNKNOWN_ORIGIN
from supportgate_dagster.report.caveats import caveats
from supportgate_dagster.report.figures import (
    METRIC_NAMES,
    cell,
    counted,
    difference_cells,
    figure,
    metric_name,
    with_interval,
)
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.logs import (
    CRITERIA,
    IN_COMMON,
    about_log,
    criteria_note,
    criteria_rows,
    traits_in_common,
)
from supportgate_dagster.report.verdict import (
    EXAMPLE_COLUMNS,
    example_replies,
    key_figures,
    next_steps,
    other_verdicts,
    verdict,
)
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT, BASELINES

# Each baseline is picked on its kind's main metric, and then shown on all of that kind's.
PICKED_ON = {
    "intent_macro_f1": ("intent_macro_f1", "intent_accuracy"),
    "escalation_f1": ROUTING,
    "reply_score": ("reply_score",),
}
ONLY_IF_MEASURED = ("reply_score", *ANSWER_METRICS, "intent_macro_f1", "intent_accuracy")
TRAFFIC = ("auto_rate", "unsafe_rate", "escalation_recall", "intent_accuracy")

SYSTEM_METRICS = ("intent_macro_f1", "intent_accuracy", "escalation_recall")


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[list[str]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    quoted: bool = False  # the rows are customers' text, in which a backtick marks no command


def sections(build: Build) -> list[Section]:
    if not build.root.exists():
        return [Section("Next", sentences=[f"Build it: `supportgate run {build.root.name}`."])]
    return summarize(Findings(build))


def summarize(found: Findings) -> list[Section]:
    said = verdict(found)
    listed = [Section(f"Verdict: {said.call}", sentences=said.sentences)]
    if found.has_agent_verdict:
        listed += [
            Section("Replies that would be sent", example_replies(found), EXAMPLE_COLUMNS, quoted=True),
            Section("Other systems' verdicts", other_verdicts(found)),
        ]
        if found.measured:
            listed += [_traffic(found), _agent(found)]
            listed += [_other_system(found, name) for name in found.facts("systems")]
        listed.append(_gates(found))
    for name in (name for name in found.facts("logs") if name in found.verdicts):
        listed += [Section(f"The log of {name}", [*key_figures(found, name), *about_log(found, name)])]
        listed += _faults_in_log(found, name)
    if found.facts("diagnosis_gate"):
        listed.append(_diagnosis(found, already_said=said.sentences))
    listed.append(Section("Keep in mind", sentences=[each.text for each in caveats(found) if each.urgent]))
    listed.append(Section("Next", sentences=next_steps(found)))
    return [section for section in listed if section.rows or section.sentences]


def summary_rows(found: Findings) -> pd.DataFrame:
    """The summary as one table, which `show` prints."""
    rows = [("Verdict", "", verdict(found).headline)]
    for section in summarize(found):
        for item, *cells in section.rows:
            names = [name.removesuffix(" (95% interval)") for name in section.header[1:]]
            named = zip(names or [""] * len(cells), cells, strict=True)
            rows.append(
                (section.title, item, "; ".join(f"{name} {cell}".strip() for name, cell in named if cell))
            )
        rows += [(section.title, "", sentence) for sentence in section.sentences]
    return pd.DataFrame(rows, columns=["section", "item", "finding"])


def gate_label(gate: Any) -> str:
    """For a row of `gates`. Only what stops a release is in capitals."""
    if gate.status in ("passed", "off"):
        return str(gate.status)
    return str(gate.status).upper() if gate.blocking else "warning"


def window_name(turns: Any) -> str:
    return "whole call" if pd.isna(turns) else f"{turns:.0f} turns"


def _faults_in_log(found: Findings, system: str) -> list[Section]:
    listed = [
        Section("What the bad conversations have in common", traits_in_common(found, system), IN_COMMON)
    ]
    if found.facts("criteria"):
        listed.append(
            Section("Your criteria", criteria_rows(found, system), CRITERIA, [criteria_note(found)])
        )
    return [section for section in listed if section.rows or section.sentences]


def _traffic(found: Findings) -> Section:
    drawn, rows = found.facts("bootstrap_metrics")["random"], []
    for metric in TRAFFIC if drawn else ():
        estimate = found.estimate(f"traffic_{metric}")
        rows.append([metric_name(f"traffic_{metric}"), with_interval(metric, estimate), f"{estimate.n:,}"])
    title = f"Real traffic, from the {counted(drawn, 'message')} drawn at random"
    if UNKNOWN_ORIGIN in found.notes("traffic_auto_rate"):
        title = f"Traffic, if the {counted(drawn, 'message')}, some of unknown origin, were drawn at random"
    return Section(_marked(found, title), rows, ["", "agent (95% interval)", "n"])


def _agent(found: Findings) -> Section:
    pairs = _pairs(found)
    rivals: dict[str, str] = {}
    for main, shown in PICKED_ON.items():
        scores = {name: pairs[name, main]["other_value"] for name in BASELINES if (name, main) in pairs}
        if scores:
            rivals |= dict.fromkeys(shown, max(scores, key=scores.__getitem__))
    rows = []
    for metric in METRIC_NAMES:
        if metric not in ONLY_IF_MEASURED or found.estimate(metric).n:
            pair = pairs.get((rivals.get(metric, ""), metric))
            against = (
                [f"{figure(metric, pair['other_value'])} {pair['other']}", pair["verdict"]]
                if pair
                else ["", ""]
            )
            rows.append([*_metric_cells(found, AGENT, metric), *against])
    facts = found.facts("bootstrap_metrics")
    title = f"supportgate's agent on {counted(facts['scored'], 'labelled message')}"
    return Section(
        _marked(found, title, facts["held_out"]),
        rows,
        ["", "agent (95% interval)", "n", "best baseline", "the agent is"],
        [*_judge_note(found, AGENT), *running_cost(found, AGENT)],
    )


def _other_system(found: Findings, system: str) -> Section:
    pairs, rows = _pairs(found), []
    for metric in METRIC_NAMES:
        if found.estimate(metric, system).n:
            pair = pairs.get((system, metric))
            against = [figure(metric, pair["value"]), pair["verdict"]] if pair else ["", ""]
            rows.append([*_metric_cells(found, system, metric), *against])
    return Section(
        _marked(found, f"System {system}"),
        rows,
        ["", "system (95% interval)", "n", "supportgate's agent", "which is"],
        [*_judge_note(found, system), *unmatched(found, system), *running_cost(found, system)],
    )


def unmatched(found: Findings, system: str) -> list[str]:
    """Where a file in `systems/` does not fit the labels."""
    matched = found.facts("systems")[system]
    return [
        f"{what}: {matched[count]:,} ({some(matched[examples])})."
        for count, examples, what in (
            ("missing", "missing_ids", f"Scored ids that {system} did not answer"),
            ("unknown", "unknown_ids", f"Ids in {system} that no labelled message has"),
            ("unknown_intents", "unknown_intent_names", f"Unknown intents in {system}, scored as wrong"),
        )
        if matched[count]
    ]


def _gates(found: Findings) -> Section:
    gates = found.table("gates")
    rows = [[gate_label(gate), gate.gate, gate.detail] for gate in gates[gates.status != "off"].itertuples()]
    off = gates.gate[gates.status == "off"].tolist()
    sentences = [f"Off, or not applicable: {', '.join(off)}."] if off else []
    if "certificate" in off and (certificate := found.facts("policy")["certificate"]):
        sentences.append(certificate["detail"])
    return Section(_marked(found, "Gates"), rows, sentences=sentences)


def _diagnosis(found: Findings, already_said: list[str]) -> Section:
    gate = found.facts("diagnosis_gate")
    rows = [
        [window_name(row["turns"]), cell("accuracy", row, "accuracy"), f"{row['n']:,}"]
        for row in found.table("diagnosis_curve").to_dict("records")
        if row["n"]
    ]
    sentences = [gate["detail"], *gate["notes"], *gate.get("probes", ())]
    return Section(
        f"Early diagnosis: {gate['verdict']}",
        rows,
        ["", "cause found (95% interval)", "n"],
        [sentence for sentence in sentences if sentence not in already_said],
    )


def _marked(found: Findings, title: str, *remarks: str) -> str:
    marks = [*remarks, *found.label_marks]
    return f"{title} ({', '.join(marks)})" if marks else title


def _metric_cells(found: Findings, system: str, metric: str) -> list[str]:
    estimate = found.estimate(metric, system)
    star = "*" if metric == "reply_score" and found.judge_marks else ""
    return [METRIC_NAMES[metric] + star, with_interval(metric, estimate), f"{estimate.n:,}"]


def _judge_note(found: Findings, system: str) -> list[str]:
    if not found.estimate("reply_score", system).n:
        return []
    judge = found.facts("judge_scores")["judge"]
    doubts = [f"* {mark.capitalize()} ({judge}): its scores gate nothing." for mark in found.judge_marks]
    return doubts or [f"Replies were scored by {judge}."]


def running_cost(found: Findings, system: str) -> list[str]:
    cost, tokens, median, slow = (
        found.estimate(metric, system).value
        for metric in ("cost_per_1000", "tokens_per_message", "latency_p50_ms", "latency_p95_ms")
    )
    parts = [f"{median:,.0f} ms a message (p95 {slow:,.0f} ms)"] if median is not None else []
    parts += [f"{tokens:,.0f} tokens a message"] if tokens else []
    if cost is not None:
        parts.append(f"${cost:,.2f} for 1,000 messages")
    elif system == AGENT:
        parts.append("cost unknown (set models.prices in brand.toml)")
    return [f"{'; '.join(parts)}."] if parts else []


def _pairs(found: Findings) -> dict[tuple[str, str], dict[str, Any]]:
    """The agent's comparisons, by the other system and the metric."""
    return {(row["other"], row["metric"]): row for row in found.differences(AGENT)}


def system_headline(found: Findings, system: str) -> str:
    return f"{found.brand}, system {system}: {found.verdicts[system]['verdict']}"


def system_sections(found: Findings, system: str) -> Iterator[Section]:
    row, flagged = found.verdicts[system], found.own("systems", "flagged", system)
    figures = [
        [metric_name(name), with_interval(name, found.estimate(name, system))]
        for name in SYSTEM_METRICS
        if found.estimate(name, system).n
    ]
    if is_log := system in found.facts("logs"):
        figures += about_log(found, system)
    elif len(flagged):
        where = f"`supportgate show {found.brand} systems.flagged`"
        figures.append(
            [
                "Guards",
                f"{flagged.id.nunique():,} of its replies say what the evidence does not support: {where}",
            ]
        )
    yield Section("Verdict", [["Why", row["reason"]], *key_figures(found, system), *figures])
    yield from _faults_in_log(found, system) if is_log else ()
    compared = found.differences(system)
    worse = [each.other for each in found.table("comparisons", "worse").itertuples() if each.system == system]
    for other in dict.fromkeys([*(each["other"] for each in compared), *worse]):
        rows = [difference_cells(each) for each in compared if each["other"] == other]
        got_worse = f"Messages that got worse: {worse.count(other):,}. The report shows them side by side."
        yield Section(f"Against {other}", rows, sentences=[got_worse] if other in worse else [])
    if row["next_step"] and row["verdict"] != "no_go":
        yield Section("Next", sentences=[row["next_step"]])

"""What a summary of a build says, as tables and sentences. `scorecard` and `ci` only lay it out."""

from dataclasses import dataclass, field

import pandas as pd

from supportgate_dagster.evaluation.answers import AGENT, BASELINES
from supportgate_dagster.evaluation.gates import some
from supportgate_dagster.evaluation.metrics import lookup
from supportgate_dagster.evaluation.notes import OWN_TRUTH
from supportgate_dagster.report.figures import METRIC_NAMES, figure, with_interval
from supportgate_dagster.storage.build import Build

# Each baseline is picked on its kind's main metric, and then shown on all of that kind's.
PICKED_ON = {
    "intent_macro_f1": ("intent_macro_f1", "intent_accuracy"),
    "escalation_f1": (
        "escalation_recall",
        "escalation_precision",
        "escalation_f1",
        "auto_rate",
        "unsafe_rate",
    ),
    "reply_score": ("reply_score",),
}
TRAFFIC = ("auto_rate", "unsafe_rate", "escalation_recall", "intent_accuracy")


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[list[str]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)


def headline(build: Build, trial: bool = False) -> str:
    if not (gates := build.facts("gates")):
        return "not released: nothing has been measured yet"
    if trial:
        outcome = (
            f"would be stopped by {', '.join(gates['blockers'])}" if gates["blockers"] else "passes the gates"
        )
        return f"a trial, so nothing was released; this sample {outcome}"
    return str(gates["verdict"])


def sections(build: Build) -> list[Section]:
    found = []
    if build.has("gates") and build.has("bootstrap_metrics"):
        metrics, comparisons = build.table("bootstrap_metrics"), build.table("comparisons")
        found.append(_agent(build, metrics, comparisons))
        found += [_other_system(build, name, metrics, comparisons) for name in build.facts("systems")]
        found += [_traffic(build, metrics), _gates(build.table("gates"))]
    else:
        found += [_built_so_far(build), _next_steps(build)]
    if diagnosis := _diagnosis(build):
        found.append(Section(f"Early diagnosis: {diagnosis['verdict']}", sentences=[diagnosis["detail"]]))
    found.append(_caveats(build))
    return [section for section in found if section.rows or section.sentences]


def _agent(build: Build, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> Section:
    rivals: dict[str, str] = {}
    for main, shown in PICKED_ON.items():
        field_ = comparisons[(comparisons.metric == main) & comparisons.other.isin(BASELINES)]
        if len(field_):
            rivals |= dict.fromkeys(shown, field_.other.iloc[int(field_.other_value.argmax())])
    rows = []
    for metric, name in METRIC_NAMES.items():
        own = lookup(metrics, AGENT, metric)
        if metric == "reply_score" and not own.n:
            continue
        row = [name + _mark(metrics, AGENT, metric), with_interval(metric, own), f"{own.n:,}", "", "", ""]
        if (paired := _paired(comparisons, rivals.get(metric), metric)) is not None:
            other = lookup(metrics, paired.other, metric)
            row[3:] = paired.other, with_interval(metric, other), paired.verdict
        rows.append(row)
    facts = build.facts("bootstrap_metrics")
    return Section(
        f"The agent on {facts['scored']:,} labelled messages ({facts['held_out']}), with 95% intervals",
        rows,
        ["", "agent", "n", "best baseline", "", "the agent is"],
        _running_cost(metrics, AGENT),
    )


def _other_system(build: Build, system: str, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> Section:
    rows = []
    for metric, name in METRIC_NAMES.items():
        if (own := lookup(metrics, system, metric)).n:
            row = [name + _mark(metrics, system, metric), with_interval(metric, own), f"{own.n:,}", "", ""]
            if (paired := _paired(comparisons, system, metric)) is not None:
                row[3:] = figure(metric, paired.value), paired.verdict
            rows.append(row)
    matched = build.facts("systems")[system]
    sentences = [
        f"{what}: {matched[count]:,} ({some(matched[examples])})."
        for count, examples, what in (
            ("missing", "missing_ids", "Scored ids that it did not answer"),
            ("unknown", "unknown_ids", "Ids that no labelled message has"),
        )
        if matched[count]
    ]
    if matched["unknown_intents"]:
        names = some(matched["unknown_intent_names"])
        sentences.append(
            f"Answers with an unknown intent, scored as wrong: {matched['unknown_intents']:,} ({names})."
        )
    header = ["", "this system", "n", "agent, same messages", "the agent is"]
    return Section(f"System {system}", rows, header, sentences + _running_cost(metrics, system))


def _traffic(build: Build, metrics: pd.DataFrame) -> Section:
    if not (drawn := build.facts("bootstrap_metrics")["random"]):
        return Section("Real traffic", sentences=["Unknown: no scored message was drawn at random."])
    rows = []
    for metric in TRAFFIC:
        estimate = lookup(metrics, AGENT, f"traffic_{metric}")
        rows.append([METRIC_NAMES[metric], with_interval(metric, estimate), f"{estimate.n:,}"])
    return Section(
        f"Real traffic, estimated from the {drawn:,} messages drawn at random", rows, ["", "agent", "n"]
    )


def _gates(gates: pd.DataFrame) -> Section:
    rows = [[gate_label(gate), gate.gate, gate.detail] for gate in gates[gates.status != "off"].itertuples()]
    off = gates.gate[gates.status == "off"].tolist()
    return Section("Gates", rows, sentences=[f"Off, or not applicable: {', '.join(off)}."] if off else [])


def gate_label(gate: pd.Series) -> str:
    if gate.status in ("passed", "off"):
        return str(gate.status)
    return str(gate.status).upper() if gate.blocking else "warning"


def _caveats(build: Build) -> Section:
    sentences = list(build.facts("policy").get("warnings", ()))
    certificate = build.facts("policy").get("certificate")
    gates = build.optional("gates")
    if certificate and (gates is None or (gates.status[gates.gate == "certificate"] == "off").all()):
        sentences.append(certificate["detail"])
    if build.facts("label_audit").get("provisional"):
        reason = build.facts("label_audit")["provisional_reason"]
        sentences.append(f"Every figure that rests on the labels is provisional. {reason}")
    if (metrics := build.optional("bootstrap_metrics")) is not None:
        if metrics.note.str.contains(OWN_TRUTH).any():
            sentences.append(
                "Where should_escalate is not labelled, a message needs a person if its intent is sensitive "
                "or was predicted wrongly. Escalation is not compared across systems on those messages."
            )
        replies = metrics[(metrics.metric == "reply_score") & (metrics.n > 0)]
        if len(replies):
            judge, note = build.facts("judge_scores")["judge"], replies.note.iloc[0]
            caveat = f"* {note.capitalize()}: its scores gate nothing. " if note else ""
            sentences.append(f"{caveat}Replies were scored by {judge}.")
    return Section("Keep in mind", sentences=sentences)


def _built_so_far(build: Build) -> Section:
    sentences = []
    if history := build.facts("conversations"):
        sentences.append(f"{history['exchanges']:,} exchanges in {history['conversations']:,} conversations.")
    if (clusters := build.optional("clusters")) is not None and len(clusters):
        sentences.append(f"{len(clusters)} clusters of opening messages.")
    if (sample := build.optional("golden_set", "to_label")) is not None and len(sample):
        sentences.append(f"{len(sample):,} messages to label.")
    if build.has("policy"):
        sentences.append("An agent that has not been measured.")
    return Section("Built so far", sentences=sentences)


def _next_steps(build: Build) -> Section:
    brand, steps = build.root.name, []
    if (golden := build.optional("golden_set")) is not None and len(golden):
        return Section("Next", sentences=[f"The build is unfinished. Run `supportgate run {brand}`."])
    if build.has("clusters") and not build.has("taxonomy"):
        proposal = build.path("clusters", "intents.toml")
        steps.append(
            f"Name the intents: edit the proposal in {proposal} and save it as brands/{brand}/intents.toml."
        )
    if build.has("policy"):
        steps.append(f'Try it: `supportgate triage {brand} "a message" --candidate`.')
    if (sample := build.optional("golden_set", "to_label")) is not None and len(sample):
        steps.append(
            f"Label the sample with `supportgate serve`, or save the output of "
            f"`supportgate show {brand} golden_set.to_label --format csv` as brands/{brand}/golden.csv "
            "and add an intent column."
        )
    elif build.has("taxonomy"):
        steps.append(f"Write brands/{brand}/golden.csv, with the columns text and intent.")
    elif not steps and not _diagnosis(build):
        steps.append(
            f"Name a history file in brands/{brand}/brand.toml, or add intents.toml or golden.csv beside it."
        )
    return Section("Next", sentences=[*steps, f"Then `supportgate run {brand}`."] if steps else [])


def _running_cost(metrics: pd.DataFrame, system: str) -> list[str]:
    cost, tokens, median, slow = (
        lookup(metrics, system, metric).value
        for metric in ("cost_per_1000", "tokens_per_message", "latency_p50_ms", "latency_p95_ms")
    )
    parts = [f"{median:,.0f} ms a message (p95 {slow:,.0f} ms)"] if median is not None else []
    parts += [f"{tokens:,.0f} tokens a message"] if tokens else []
    if cost is not None:
        parts.append(f"${cost:,.2f} for 1,000 messages")
    elif system == AGENT:
        parts.append("cost unknown (set models.prices in brand.toml)")
    return [f"{'; '.join(parts)}."] if parts else []


def _paired(comparisons: pd.DataFrame, other: str | None, metric: str) -> "pd.Series | None":
    found = comparisons[(comparisons.other == other) & (comparisons.metric == metric)]
    return found.iloc[0] if len(found) else None


def _mark(metrics: pd.DataFrame, system: str, metric: str) -> str:
    """A star on the scores of a judge that is not shown valid."""
    notes = metrics.note[(metrics.system == system) & (metrics.metric == metric)]
    return "*" if metric == "reply_score" and (notes != "").any() else ""


def _diagnosis(build: Build) -> dict[str, str]:
    declared = build.parents is None or "diagnosis_gate" in build.parents
    return build.facts("diagnosis_gate") if declared else {}

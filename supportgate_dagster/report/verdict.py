"""The verdict in plain words, the figures that it rests on, and what to do next."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from supportgate_dagster.report.figures import counted, one_line
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.verdicts import GO, NO_GO, WITH_REVIEW

Tone = Literal["good", "warn", "bad", "plain"]

DIAGNOSES: dict[str, tuple[str, Tone]] = {
    "go": ("Go for early diagnosis", "good"),
    "no-go": ("No-go for early diagnosis", "bad"),
    "inconclusive": ("Inconclusive on early diagnosis", "warn"),
    "off": ("The diagnosis gate is off", "plain"),
}

EXAMPLES = 3
EXAMPLE_CHARS = 160
EXAMPLE_COLUMNS = ["Message", "Reply", "Review"]


@dataclass(frozen=True)
class Verdict:
    call: str  # go or no-go, in a few words
    tone: Tone
    headline: str  # as the gates put it
    sentences: list[str]


def verdict(found: Findings) -> Verdict:
    if not found.has_agent_verdict:
        return _unmeasured(found)
    gates, sentences = found.facts("gates"), _automation(found)
    if found.subset:
        blockers = ", ".join(gates["blockers"])
        outcome = f"would be stopped by {blockers}" if blockers else "passes the gates"
        return Verdict("Only a subset", "plain", f"not released: a subset, whose sample {outcome}", sentences)
    row = found.verdicts.get(AGENT, {"verdict": WITH_REVIEW if gates["passed"] else NO_GO})
    stopped = "" if gates["passed"] else gates["verdict"]
    if row["verdict"] == NO_GO:
        return Verdict(
            "No-go", "bad", stopped or "released, and shown not to be safe to send unattended", sentences
        )
    if row["verdict"] == WITH_REVIEW:
        headline = stopped or "released, not shown safe to send unattended"
        return Verdict("Go only with a person checking", "bad" if stopped else "warn", headline, sentences)
    call, rate = ("Go", "a bad-reply") if row["task"] == "reply" else ("Go, to route", "an unsafe")
    shadow = "" if found.facts("policy")["policy"]["auto_send"] else ", in shadow mode"
    headline = f"released, with {rate} rate shown to be within {100 * found.unsafe_limit:g}%"
    if stopped:
        return Verdict(call + shadow, "warn", f"{stopped}; the live release keeps its go", sentences)
    return Verdict(call + shadow, "good", headline, sentences)


def _automation(found: Findings) -> list[str]:
    """The share that can be automated, and at what risk."""
    if (row := found.verdicts.get(AGENT)) is None:
        return [f"This build has no verdict on its replies. `supportgate run {found.brand}` gives one."]
    [_, share], *_ = key_figures(found)
    sentences = [*([f"{share}."] if row["random"] else []), row["evidence"]]
    if others := ", ".join(f"{name} is {call}" for name, call, _ in other_verdicts(found)):
        sentences.append(f"That is the verdict on supportgate's agent. Of your own systems, {others}.")
    return sentences


def _unmeasured(found: Findings) -> Verdict:
    if others := other_verdicts(found):
        calls = {call for _, call, _ in others}
        tone: Tone = "bad" if "no_go" in calls else "good" if calls == {"go"} else "warn"
        headline = ", ".join(f"{name}: {call}" for name, call, _ in others)
        return Verdict(headline, tone, headline, [f"{name}: {reason}" for name, _, reason in others])
    diagnosis = found.facts("diagnosis_gate")
    if diagnosis and not found.facts("taxonomy"):
        call, tone = DIAGNOSES[diagnosis["verdict"]]
        return Verdict(call, tone, f"early diagnosis: {diagnosis['verdict']}", [diagnosis["detail"]])
    history, intents = found.facts("conversations"), found.facts("taxonomy")
    sentences = []
    if history:
        sentences.append(
            f"The history has {counted(history['exchanges'], 'exchange')} in "
            f"{counted(history['conversations'], 'conversation')}, and their openings fall into "
            f"{counted(len(found.table('clusters')), 'cluster')}."
        )
    if found.facts("golden_set").get("labelled"):
        lacking = "the build is unfinished"
    elif intents:
        lacking = "there are no labels to measure it on"
        sentences.append(
            f"An agent classifies from the descriptions of {counted(intents['intents'], 'intent')}. "
            "How often it is right is unknown until messages are labelled."
        )
    elif approved := found.facts("answers").get("answers"):
        lacking = "there are no messages to try it on"
        sentences.append(
            f"An agent drafts from {counted(approved, 'approved answer')}. "
            "How often it is right is unknown until people review its replies."
        )
    else:
        lacking = "there are no intents or labels yet" if history else "the brand has no data yet"
    return Verdict("Not measured yet", "plain", f"not released: {lacking}", sentences)


def next_steps(found: Findings) -> list[str]:
    """What a failed gate needs is in that gate's own sentence; these are the steps besides."""
    brand, golden = found.brand, found.facts("golden_set")
    run = f"`supportgate run {brand}`"
    if found.has_agent_verdict:
        return _improving(found)
    if found.verdicts.keys() - {AGENT}:
        return [f"{name}: {row['next_step']}" for name, row in found.verdicts.items() if row["next_step"]]
    if golden.get("labelled"):
        return [f"Finish the build: {run}."]
    if found.facts("diagnosis_gate") and not found.facts("taxonomy"):
        steps = [f"Read each call's diagnosis: `supportgate show {brand} diagnosis_scores`."]
        if found.facts("clusters"):
            steps.append("To build an agent that replies, too, name the intents in `supportgate serve`.")
        return steps
    steps = []
    has_answers = bool(found.facts("answers").get("answers"))
    if found.facts("taxonomy") or has_answers:
        steps.append(f'Try the agent: `supportgate triage {brand} "a message" --candidate`.')
    elif found.facts("clusters"):
        steps.append(
            "Name the intents in `supportgate serve`, or edit the proposal in "
            f"`build/{brand}/clusters.intents.toml` and save it as `brands/{brand}/intents.toml`."
        )
    if golden.get("to_label"):
        steps.append(
            f"Label the sample of {counted(golden['to_label'], 'message')} in `supportgate serve`. Or save "
            f"`supportgate show {brand} golden_set.to_label --format csv` as `brands/{brand}/golden.csv`, "
            "and add an intent column."
        )
    elif steps:
        steps.append(
            f"Name a table of customers' messages under `[messages]` `files` in `brands/{brand}/brand.toml`."
            if has_answers
            else f"Write `brands/{brand}/golden.csv`, with the columns text and intent."
        )
    else:
        steps.append(
            f"Name a history file in `brands/{brand}/brand.toml`, or add intents.toml or golden.csv. "
            "To measure a bot on the golden file's messages, describe it under `[systems.NAME]`."
        )
    return [*steps, f"Then {run}."]


def _improving(found: Findings) -> list[str]:
    brand, gates, steps = found.brand, found.facts("gates"), []
    if found.subset:
        return [f"Measure all the messages, and release if the gates pass: `supportgate run {brand}`."]
    policy, row = found.facts("policy")["policy"], found.verdicts.get(AGENT, {})
    if not gates["passed"]:
        return [
            f"Mend what stopped the release, then `supportgate run {brand}`. Any earlier release keeps "
            f'answering; `supportgate triage {brand} "a message" --candidate` tries this build.'
        ]
    has_go = row.get("verdict") == GO
    if policy["auto_send"] == "always" and not has_go:
        steps.append('Set `auto_send = "earned"` in thresholds.toml, unless a person checks every answer.')
    if has_go and not policy["auto_send"]:
        steps.append('To leave shadow mode, set `auto_send = "earned"` in thresholds.toml.')
    if step := row.get("next_step"):
        steps.append(step)
    if waiting := found.facts("reviews").get("to_review"):
        steps.append(f"The Review page of `supportgate serve` has at least {waiting:,} waiting.")
    if (
        not found.measured
        and found.facts("taxonomy")
        and (unlabelled := found.facts("golden_set").get("to_label"))
    ):
        steps.append(f"To measure the intents, label the sample of {unlabelled:,} on the Label page.")
    return steps or [f'Try the release: `supportgate triage {brand} "a message"`, or `supportgate serve`.']


def key_figures(found: Findings, system: str = AGENT) -> list[list[str]]:
    """Rows of a name and its figure, all from the system's row of `verdict`."""
    if (row := found.verdicts.get(system)) is None:
        return []
    rows = [["Automated", _automated(row)]]
    if system in found.facts("logs"):
        alone = f"{row['automated']:.1%} of {counted(row['random'], 'conversation')}"
        rows = (
            [["Without a person", alone], ["Bad conversations", _bad(row, found.unsafe_limit)]]
            if row["random"]
            else []
        )
    elif row["automated"] > 0:
        rows.append(
            ["Bad replies" if row["task"] == "reply" else "Unsafe routing", _bad(row, found.unsafe_limit)]
        )
    if len(languages := found.table("verdict", "languages")):
        own = languages[languages.system == system]
        rows.append(["By language", ", ".join(f"{one.language}: {one.verdict}" for one in own.itertuples())])
    if row["trials"] > 1:
        rows.append(["Trials", f"{row['trials']} so far, and the 95% holds for each by itself"])
    return rows


def _automated(row: dict[str, Any]) -> str:
    if not row["random"]:
        return "unknown: no message was drawn at random"
    verb = "answered" if row["task"] == "reply" else "routed"
    drawn = (
        counted(row["random"], "random message")
        if row["known_random"]
        else f"{row['random']:,} messages of unknown origin"
    )
    return f"{row['automated']:.1%} of {drawn} would be {verb} without a person"


def _bad(row: dict[str, Any], limit: float) -> str:
    if not row["checked"]:
        return "unknown until people review some"
    seen = f"{row['bad']:,} of {row['checked']:,} ({row['bad'] / row['checked']:.1%})"
    if pd.isna(row["bound"]):
        return f"{seen}, which says nothing certain of real traffic"
    return f"{seen}; at most {row['bound']:.1%} with 95% confidence, and the limit is {limit:.1%}"


def example_replies(found: Findings, shorten: bool = False) -> list[list[str]]:
    """The first few different replies that would be sent, in the order of the draw: none is picked."""
    if not len(sent := found.own("trials", "examples")):
        return []
    sent = sent.drop_duplicates("reply").head(EXAMPLES)

    def cut(text: str) -> str:
        line = " ".join(one_line(text).split())
        return f"{line[: EXAMPLE_CHARS - 3]}..." if shorten and len(line) > EXAMPLE_CHARS else line

    marks = sent.ok.map({True: "good", False: "turned down"}).fillna("not reviewed")
    return [
        [cut(text), cut(reply), mark] for text, reply, mark in zip(sent.text, sent.reply, marks, strict=True)
    ]


def other_verdicts(found: Findings) -> list[list[str]]:
    return [[name, row["verdict"], row["reason"]] for name, row in found.verdicts.items() if name != AGENT]

"""The gates' verdict in plain words, and what to do next. The deciding is done in `evaluation/gates`."""

from dataclasses import dataclass
from typing import Literal

from supportgate_dagster.report.figures import counted
from supportgate_dagster.report.findings import Findings

Tone = Literal["good", "warn", "bad", "plain"]

DIAGNOSES: dict[str, tuple[str, Tone]] = {
    "go": ("Go for early diagnosis", "good"),
    "no-go": ("No-go for early diagnosis", "bad"),
    "inconclusive": ("Inconclusive on early diagnosis", "warn"),
    "off": ("The diagnosis gate is off", "plain"),
}


@dataclass(frozen=True)
class Verdict:
    call: str  # go or no-go, in a few words
    tone: Tone
    headline: str  # as the gates put it
    sentences: list[str]


def verdict(found: Findings) -> Verdict:
    if not found.measured:
        return _unmeasured(found)
    gates, sentences = found.facts("gates"), _automation(found)
    if found.trial:
        blockers = ", ".join(gates["blockers"])
        outcome = f"would be stopped by {blockers}" if blockers else "passes the gates"
        return Verdict("Only a trial", "plain", f"not released: a trial, whose sample {outcome}", sentences)
    if not gates["passed"]:
        return Verdict("No-go", "bad", gates["verdict"], sentences)
    if not found.facts("policy")["policy"]["auto_send"]:
        return Verdict("Go, in shadow mode", "good" if gates["safe"] else "warn", gates["verdict"], sentences)
    if not gates["safe"]:
        return Verdict("Go only with a person checking", "warn", gates["verdict"], sentences)
    if found.label_marks:
        return Verdict("Go, if the provisional labels are right", "warn", gates["verdict"], sentences)
    return Verdict("Go", "good", gates["verdict"], sentences)


def _automation(found: Findings) -> list[str]:
    """The share that can be automated, and at what risk."""
    share, unsafe = found.estimate("traffic_auto_rate"), found.estimate("traffic_unsafe_rate")
    if share.value is None:
        return ["How much real traffic could be automated is unknown: no scored message was drawn at random."]
    if unsafe.value is None:
        return ["Nothing would be automated: every message drawn at random went to a person."]
    verb = "answer" if found.drafts_replies else "route"
    against = "within the limit of" if found.facts("gates")["safe"] else "and the limit is"
    provisional = " These figures are provisional." if found.label_marks else ""
    return [
        f"The agent would {verb} about {share.value:.1%} of real traffic without a person. Of "
        f"{counted(unsafe.n, 'such message')} drawn at random, {round(unsafe.value * unsafe.n):,} "
        f"({unsafe.value:.1%}) needed one. That unsafe share could be up to {unsafe.high:.1%}, {against} "
        f"{found.unsafe_limit:.1%}.{provisional}"
    ]


def _unmeasured(found: Findings) -> Verdict:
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
    else:
        lacking = "there are no intents or labels yet" if history else "the brand has no data yet"
    return Verdict("Not measured yet", "plain", f"not released: {lacking}", sentences)


def next_steps(found: Findings) -> list[str]:
    """What a failed gate needs is in that gate's own sentence; these are the steps besides."""
    brand, golden = found.brand, found.facts("golden_set")
    run = f"`supportgate run {brand}`"
    if found.measured:
        return _improving(found)
    if golden.get("labelled"):
        return [f"Finish the build: {run}."]
    if found.facts("diagnosis_gate") and not found.facts("taxonomy"):
        steps = [f"Read each call's diagnosis: `supportgate show {brand} diagnosis_scores`."]
        if found.facts("clusters"):
            steps.append("To build an agent that replies, too, name the intents in `supportgate serve`.")
        return steps
    steps = []
    if found.facts("taxonomy"):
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
        steps.append(f"Write `brands/{brand}/golden.csv`, with the columns text and intent.")
    else:
        steps.append(
            f"Name a history file in `brands/{brand}/brand.toml`, or add intents.toml or golden.csv."
        )
    return [*steps, f"Then {run}."]


def _improving(found: Findings) -> list[str]:
    brand, gates, steps = found.brand, found.facts("gates"), []
    if found.trial:
        return [f"Measure all the messages, and release if the gates pass: `supportgate run {brand}`."]
    sending = found.facts("policy")["policy"]["auto_send"]
    if found.estimate("auto_rate").value == 0:
        steps.append(f"See which rules stop every message: `supportgate show {brand} decisions.rules`.")
    elif gates["passed"] and sending and not gates["safe"]:
        steps.append("Set `auto_send = false` in thresholds.toml, unless a person checks every answer.")
    if gates["safe"] and not sending:
        steps.append("To leave shadow mode, set `auto_send = true` in thresholds.toml.")
    if found.label_marks:
        steps.append("Have a person check the provisional labels.")
    if not gates["safe"] and (waiting := found.facts("golden_set")["to_label"]):
        steps.append(f"Label the {counted(waiting, 'sampled message')} waiting in `supportgate serve`.")
    if gates["passed"]:
        return [*steps, f'Try the release: `supportgate triage {brand} "a message"`, or `supportgate serve`.']
    return [
        *steps,
        f"Mend what stopped the release, then `supportgate run {brand}`. Any earlier release keeps "
        f'answering; `supportgate triage {brand} "a message" --candidate` tries this build.',
    ]

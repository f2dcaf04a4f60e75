"""The Overview: what is sent, the next step, and the trial. Also starts a run, and follows it."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter

from supportgate_dagster.app.console.automatic import due_steps
from supportgate_dagster.app.console.context import TheBrand, TheService
from supportgate_dagster.app.console.next_step import (
    WORKING,
    Situation,
    after_failure,
    labels_left,
    next_step,
    proposals,
)
from supportgate_dagster.app.console.queues.labels import to_reread
from supportgate_dagster.app.console.queues.reviews import to_review
from supportgate_dagster.app.console.queues.routes import Asking
from supportgate_dagster.app.console.runs import outdated_assets
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import is_labelled
from supportgate_dagster.live.release.settling import verdicts_now
from supportgate_dagster.live.release.state import FIGURES, LiveState, live_state
from supportgate_dagster.report.figures import counted, metric_name
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.summary import sections
from supportgate_dagster.report.verdict import Verdict, verdict
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.standing import read_standing
from supportgate_dagster.trials.verdicts import progress

NOT_BUILT = Verdict("Not measured yet", "plain", "it has not been run with its present files", [])
router = APIRouter()


@router.get("/overview")
def overview(brand: TheBrand, service: TheService) -> dict[str, Any]:
    """A file that cannot be read is named in `problem`: what was built from it is still worth seeing."""
    from supportgate_dagster.app.project.building import has_changed  # it imports Dagster

    run = copy(service.runs.latest(brand.name))  # one that ends meanwhile must not count as over
    build, live, findings = brand.build, live_state(brand.home, brand.name), _findings(brand)
    is_built = build.has("report") or build.has("gates")
    judged = verdict(findings) if is_built else NOT_BUILT
    found = {
        "verdict": asdict(judged),
        "built": is_built,
        "live": live.to_json(),
        "sending": _sending(live, findings.verdicts),
        "figure_names": {metric: metric_name(metric) for metric in FIGURES},
        "report": build.has("report"),
        "exchanges": build.facts("conversations").get("exchanges"),
    }
    try:
        outdated, standing = outdated_assets(brand), read_standing(brand)
        is_changed, doubted = bool(outdated) and has_changed(brand), len(to_reread(brand)[0])
        waiting = to_review(Asking(brand))
        now = Situation(brand, standing, live, waiting, run, is_changed, bool(outdated), doubted)
        if is_changed and judged.call == NOT_BUILT.call:  # that build's "no labels yet" may no longer be true
            found["verdict"] = asdict(NOT_BUILT)
        trials = filter(None, map(now.trial, now.prospects))
        return found | {
            "next": asdict(next_step(now)),
            "trials": [
                progress(standing, trial)
                | {"is_successor": live.has_go and trial.system == AGENT and trial.release != live.release}
                for trial in trials
                if trial.replies
            ],
            "intents": len(brand.taxonomy),
            "labelled": int(is_labelled(brand.labels).sum()),
            "outdated": outdated,
            "steps": [{"text": text, "page": page, "action": action} for text, page, action in _chores(now)],
        }
    except SupportgateError as error:
        unreadable = replace(after_failure(str(error)), title="One of its files cannot be read")
        step = asdict(WORKING if run and run.exit_code is None else unreadable)
        return found | {"problem": str(error), "next": step, "trials": [], "outdated": [], "steps": []}


def _findings(brand: Brand) -> Findings:
    """With the verdict as it stands now. If the reviews cannot be read, no earlier go is shown."""
    found = Findings(brand.build)
    found.verdicts = {}
    with suppress(SupportgateError):
        if (rows := verdicts_now(brand)) is not None:
            found.verdicts = {row["system"]: row for row in rows.to_dict("records")}
    return found


def _sending(live: LiveState, verdicts: dict[str, Any]) -> dict[str, str]:
    """For the agent, or for the team's own bot where the brand has no agent."""
    row = verdicts.get(AGENT) or next(iter(verdicts.values()), None)
    share = f"{row['automated']:.0%}" if row and row["random"] else None
    if row and row["system"] != AGENT and not live.release:
        tone, call = {"go": ("good", "is shown safe"), "no_go": ("bad", "is not safe enough")}.get(
            row["verdict"], ("warn", "is not yet shown safe")
        )
        text = f"It handles {share} of them without a person." if share else ""
        return {"tone": tone, "title": f"{row['system']} answers your customers, and {call}", "text": text}
    if not live.sends:
        title = "Nothing: sending is paused" if live.pause else "Nothing is sent"
        would = f" With a go, it would answer about {share} by itself." if share and not live.has_go else ""
        return {"tone": live.tone, "title": title, "text": f"Every message goes to a person.{would}"}
    title = f"It may answer about {share} of messages by itself" if share else "It may answer by itself"
    earned = "That is not shown safe." if live.unproven else "Your reviews have earned that."
    return {"tone": live.tone, "title": title, "text": f"{earned} {live.senders}"}


@router.get("/scorecard")
def scorecard(brand: TheBrand) -> list[dict[str, Any]]:
    """The sections that `supportgate run` prints."""
    return [asdict(section) for section in sections(brand.build)]


def _chores(now: Situation) -> Iterator[tuple[str, str, str]]:
    """What would help, and a go does not need: a sentence, its page, and the label of its button."""
    brand, build = now.brand, now.brand.build
    if build.has("clusters") and not brand.has_intents:
        yield "Name the intents, starting from the clusters of the history.", "intents", "Name intents"
    if count := proposals(brand):
        yield (
            f"Approve the replies that recur in the history: {count:,} are proposed.",
            "answers/proposed",
            "Approve",
        )
    if left := labels_left(brand):
        yield f"Label the sample: {left:,} to go.", "label", "Label"
    if now.to_reread:
        yield (
            f"The label audit doubts {counted(now.to_reread, 'label')}. Read them again.",
            "label/reread",
            "Reread",
        )
    if build.has("judge_scores") and build.facts("judge_validity").get("status") == "unchecked":
        yield "The judge has not been checked against people. Rate some replies.", "rate", "Rate"


@router.get("/run")
def latest_run(brand: TheBrand, service: TheService) -> dict[str, Any]:
    run = service.runs.latest(brand.name)
    return {"run": run and run.progress()}


@router.post("/run")
def start_run(brand: TheBrand, service: TheService) -> dict[str, Any]:
    return {"run": service.runs.start(brand.name, due_steps(brand)).progress()}

"""The one thing that a brand needs next, in a support lead's words. Each step leads to work that is there."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from supportgate_dagster.app.console.automatic import ENOUGH_TO_LEARN
from supportgate_dagster.app.console.runs import Run
from supportgate_dagster.evaluation.bounds import sample_needed
from supportgate_dagster.evaluation.gates.verdict import unmet
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import is_labelled
from supportgate_dagster.judgements.reviews import SPOT_CHECK, TEACH, TRIAL
from supportgate_dagster.live.release.state import LiveState
from supportgate_dagster.report.figures import counted
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Trial
from supportgate_dagster.trials.permit import STANDING
from supportgate_dagster.trials.standing import Standing
from supportgate_dagster.trials.verdicts import evidence, minutes_for, reviews_left

RUN, REPORT, FILES = "run", "report", "files"  # the first two are no pages of the console


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    action: str = ""  # the button's label
    page: str = ""  # where it leads
    detail: str = ""  # for an engineer
    can_wait: bool = False


WORKING = Step("It is learning from what you gave it", "This page moves on by itself when that is done.")
LABEL_MORE = "Label more messages", "label"
# For each gate: what is wrong, its remedy, and the button.
REMEDIES = {
    "valid_labels": (
        "The labels disagree, or name too few topics",
        "Give each message one label, and label at least two topics.",
        "Correct the labels",
        "label/find",
    ),
    "min_scored_rows": ("There are too few labels to measure it", "Label some more messages.", *LABEL_MORE),
    "history_volume": (
        "Much of the history is missing",
        "It has no answered messages, or far fewer than before. Add the whole export, with the replies.",
        "Add the export",
        FILES,
    ),
    "min_intent_macro_f1": (
        "It mixes up your topics too often",
        "Label more messages, or merge topics that overlap.",
        *LABEL_MORE,
    ),
    "beat_baseline": (
        "It sorts messages worse than a simple search",
        "More labels would teach it your topics.",
        *LABEL_MORE,
    ),
    "min_answer_accuracy": (
        "It picks the wrong answer too often",
        "Word the answers' titles as customers ask, and retire answers that overlap.",
        "Edit the answers",
        "answers",
    ),
    "min_escalation_recall": (
        "It would answer too many messages that need a person",
        "Mark the topics that always need a person as sensitive.",
        "Mark sensitive topics",
        "intents",
    ),
    "no_regression": (
        "The latest change made it worse",
        "Undo that change. If a threshold was loosened, move it back.",
        "Check the thresholds",
        "lab",
    ),
    "label_health": (
        "Some labels look careless",
        "A run of them, or one person's, disagrees with the rest. Read them again.",
        "Reread the labels",
        "label/reread",
    ),
    "certificate": (
        "Too few labels show that its threshold is safe",
        "Label more random messages.",
        *LABEL_MORE,
    ),
    "judge_validity": (
        "Its judge has not been shown to agree with people",
        "Rate some replies, so that the two can be compared.",
        "Rate replies",
        "rate",
    ),
    "scenarios": (
        "It fails a case that it must always get right",
        "Details names the case. Correct the answer that it gives there.",
        "Edit the answers",
        "answers",
    ),
    "model_errors": (
        "Its language model failed on too many messages",
        "Whoever runs the model has to mend it. The report has the error to pass on.",
        "Open the report",
        REPORT,
    ),
}
OTHER_GATE = (
    "One of your team's checks failed",
    "The report says which, and what it found. Pass it to whoever set the check.",
    "Open the report",
    REPORT,
)


@dataclass(frozen=True)
class Situation:
    brand: Brand
    standing: Standing
    live: LiveState
    waiting: pd.DataFrame  # the review queue
    run: Run | None  # the console's latest
    is_changed: bool  # since the last run, in more than its reviews
    is_outdated: bool  # in anything
    to_reread: int = 0

    @property
    def prospects(self) -> dict[str, Any]:
        return dict(self.brand.build.facts("replies").get("prospects", {}))

    def count(self, purpose: str, system: str | None = None) -> int:
        rows = self.waiting if system is None else self.waiting[self.waiting.system == system]
        return int((rows.purpose == purpose).sum())

    def trial(self, system: str) -> Trial | None:
        """The one that reviews go to, or else the last of the present version."""
        own = self.standing.trial_of(system, self.prospects[system]["release"])
        return next(reversed(self.standing.open_trials(AGENT)), own) if system == AGENT else own


def next_step(now: Situation) -> Step:
    if now.run and now.run.exit_code is None:
        return WORKING
    if now.run and now.run.has_failed and now.is_outdated:
        return after_failure(" ".join(now.run.progress()["errors"]))
    if step := _spot_checks(now) or _to_begin(now) or _failed_gate(now):
        return step
    return min((_for_system(now, system) for system in now.prospects), key=lambda step: step.can_wait)


def after_failure(cause: str) -> Step:
    text = (
        "Nothing is lost. If it fails again, pass the cause under Details to whoever looks after this server."
    )
    return Step("The last update did not finish", text, "Try again", RUN, cause)


def labels_left(brand: Brand) -> int:
    sample = brand.build.optional("golden_set", "to_label") if brand.has_agent else None
    return 0 if sample is None else int((~sample.id.isin(brand.labels.id[is_labelled(brand.labels)])).sum())


def proposals(brand: Brand) -> int:
    proposed = None if brand.has_answers else brand.build.optional("answers", "proposed")
    return 0 if proposed is None else len(proposed)


def _spot_checks(now: Situation) -> Step | None:
    if not (count := now.count(SPOT_CHECK)):
        return None
    text = "They are a random few of those since the go. The go lasts only while somebody reads them."
    return Step(f"Review {counted(count, 'spot check')}", text, "Review the spot checks", "review")


def _to_begin(now: Situation) -> Step | None:
    brand = now.brand
    has_material = brand.has_verdict or brand.has_history or brand.has_answer_keys
    if has_material and now.is_changed:
        title = "Something has changed" if brand.build.has("report") else "The files are ready to be read"
        return Step(title, "An update takes a minute or two for most brands.", "Update now", RUN)
    if now.prospects:
        return None
    if count := proposals(brand):
        text = (
            f"Your team sends some replies again and again ({count:,} found). It may use those you approve."
        )
        return Step("Approve your usual replies", text, "Approve replies", "answers/proposed")
    if brand.has_agent:
        return _more_messages("It is taught and tried on what your customers really ask.")
    return Step("Give it your answers", "It replies only from what you approve.", "Add a help centre", FILES)


def _failed_gate(now: Situation) -> Step | None:
    gates = now.brand.build.optional("gates")
    if gates is None or (failed := unmet(gates, blocking=True)).empty:
        return None
    title, text, action, page = REMEDIES.get(failed.gate.iloc[0], OTHER_GATE)
    if page == "label" and not labels_left(now.brand):
        text, action, page = (
            "Every drawn message has a label, so it needs more history.",
            "Add an export",
            FILES,
        )
    if page == "label/reread" and not now.to_reread:
        page = "label/find"
    detail = " ".join(f"{row.gate}: {row.detail}" for row in failed.itertuples())
    return Step(title, f"This version is not used until that is mended. {text}", action, page, detail)


def _for_system(now: Situation, system: str) -> Step:
    trial, prospect = now.trial(system), now.prospects[system]
    state = trial and now.standing.permit(trial).state
    failure = now.brand.build.facts("verdict").get("no_go because", {}).get(system)
    if failure and system != AGENT:
        return Step(f"{system} fails a check", "The report shows where.", "Open the report", REPORT, failure)
    if trial and trial.replies and state == "running":
        return _in_trial(now, trial)
    if trial and state in ("go", "lapsed"):
        return _with_a_go(now, trial)
    if not prospect["replies"]:
        if left := labels_left(now.brand):
            return Step(
                f"Label {counted(left, 'message')}",
                "They show whether it sorts messages safely.",
                *LABEL_MORE,
            )
        return Step(
            "It only sorts messages so far", "With answers, it can reply too.", "Add a help centre", FILES
        )
    if system != AGENT:
        return _for_a_bot(now, system, trial)
    if trial and state not in STANDING and now.is_outdated:
        text = f"{evidence(now.standing, trial)} Those reviews now teach a better version."
        return Step("This version did not pass", text, "Learn from the reviews", RUN)
    return _teaching(now, prospect)


def _in_trial(now: Situation, trial: Trial) -> Step:
    needed, waiting = reviews_left(now.standing.permit(trial).weakest[1]), now.count(TRIAL, trial.system)
    things = "conversations" if trial.logged else "replies"
    if trial.logged and not trial.alone:
        text = "It handed every conversation to a person, so there is nothing to give a go to."
        return Step("The bot has handled nothing alone", text, "Add a newer log", FILES)
    if needed is None and trial.system != AGENT:
        return _for_a_bot(now, trial.system, trial)
    if trial.ran_out and waiting < (needed or 1):
        why = f"The trial needs about {needed or 1:,} more {things}, and has {waiting:,} left."
        return (
            Step("The log is too short", why, "Add more of the log", FILES)
            if trial.logged
            else _more_messages(why)
        )
    if not waiting:
        if not now.is_outdated:
            return _more_messages("None of the messages that were drawn gets a reply to review.")
        return Step(f"The trial needs more {things}", "They are drawn at random.", "Draw more", RUN)
    needed = needed or waiting
    text = f"That is about {counted(minutes_for(needed, trial), 'minute')}. A skipped one counts as bad."
    return Step(f"Review about {needed:,} {things} for the trial", text, f"Review {things}", "review")


def _with_a_go(now: Situation, trial: Trial) -> Step:
    live = now.live
    if waiting := now.count(TRIAL, trial.system):
        text = "New and edited answers are held until you have seen them in use."
        return Step(
            f"Check changed answers in {counted(waiting, 'review')}", text, "Review replies", "review"
        )
    if trial.system != AGENT:
        text = "Keep adding its newer conversations. A few of them are then checked, and can withdraw the go."
        return Step(f"{trial.system} has its go", text, "Add newer files", FILES, can_wait=True)
    if not live.sends:
        title = "Sending is paused" if live.pause else "It has its go, and sends nothing"
        return Step(title, "The Live page says why, and starts the sending.", "Open Live", "live")
    if live.desk_sends is None:
        text = "It has earned sending. Connect your help desk, and its replies reach customers."
        return Step("Connect your help desk", text, "Connect a desk", "live")
    if not live.desk_sends:
        return Step(
            "Let the desk send",
            "It has earned sending, and the desk leaves only drafts.",
            "Open Live",
            "live",
        )
    if now.count(TEACH, AGENT):
        text = "Further reviews teach a successor that sends more."
        return Step("Nothing needs you now", text, "Teach it more", "review", can_wait=True)
    return Step(
        "Nothing needs you now", "Spot checks will show here.", "See what is sent", "live", can_wait=True
    )


def _for_a_bot(now: Situation, system: str, trial: Trial | None) -> Step:
    if trial is None:
        return _more_messages(f"{system} has to be tried on what your customers really ask.")
    text = f"{evidence(now.standing, trial)} The report shows the bad ones to whoever mends the bot."
    if trial.logged:
        text += " Its next version gets a new trial, once you add its log."
    if now.standing.permit(trial).state == "running":
        text += " More reviews would make that certain, or show that it was bad luck."
    return Step(f"{system} has not passed", text, "Open the report", REPORT)


def _teaching(now: Situation, prospect: dict[str, Any]) -> Step:
    least = sample_needed(0, now.standing.limit) or 0
    if prospect["left"] < least:
        return _more_messages(f"A trial takes {least:,} or more, and only {prospect['left']:,} are unused.")
    if waiting := now.count(TEACH, AGENT):
        text = (
            "Say whether you would send each one. It learns from them by itself, and goes on trial once it "
            "looks good enough."
        )
        text += f" It has {counted(len(now.brand.reviews), 'review')} so far." * bool(len(now.brand.reviews))
        title = f"Teach it with {counted(min(waiting, ENOUGH_TO_LEARN), 'review')}"
        return Step(title, text, "Review replies", "review", prospect["advice"])
    if now.is_outdated:
        return Step(
            "Your reviews are ready to teach it", "That takes a minute or two.", "Learn from them", RUN
        )
    text = "It has no reply that it could send to the messages that are left."
    return Step("It needs more answers", text, "Write answers", "answers", prospect["advice"])


def _more_messages(why: str) -> Step:
    return Step("It needs more of your customers' messages", why, "Add messages", FILES)

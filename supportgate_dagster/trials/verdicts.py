"""Each system's verdict and next step, in words. The deciding is the permit's."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.evaluation.tally import Tally
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.drawing import FAILED, automated
from supportgate_dagster.trials.ledger import Trial
from supportgate_dagster.trials.permit import STANDING, LogTally, expected_rate, outcomes
from supportgate_dagster.trials.queue import asked_by
from supportgate_dagster.trials.standing import Standing

GO, WITH_REVIEW, NO_GO = "go", "with_review", "no_go"
SECONDS_EACH, SECONDS_A_CONVERSATION = 15, 45  # assumed, for a review
POINTS = 20  # on the curve of a trial's bound
MORE_LOGS = "Run again when the log has grown."
MORE_MESSAGES = "Name more under `[messages]` `files` in brand.toml, or wait for new traffic."
MEND_FAILED = (
    "Mend the bot, and run again. If a reply in `reply_checks` is right as it is, review that reply as good."
)
TRIALS = {
    **dict.fromkeys(["system", "release", "state"], "string"),
    **dict.fromkeys(["reviewed", "bad"], "int64"),
    **dict.fromkeys(["bound", "automated"], "float64"),
    "trial": "int64",
    "inherited": "bool",
}
LANGUAGES = ["system", "language", "verdict", "sent", "checked", "bad", "bound"]


def trial_table(standing: Standing) -> pd.DataFrame:
    """`trial` counts a system's samples from 1. A version that inherited one has its number."""
    rows = []
    for trial in standing.ledger.trials:
        permit, samples = (
            standing.permit(trial),
            [*dict.fromkeys(each.sample for each in standing.ledger.of(trial.system))],
        )
        reviewed, bad = (
            sum(getattr(each, name) for each in permit.tallies.values()) for name in ("reviewed", "bad")
        )
        figures = reviewed, bad, _bound(standing, trial), automated(trial)
        named = trial.system, trial.label or trial.release, standing.state(trial)
        rows.append((*named, *figures, samples.index(trial.sample) + 1, trial.inherited))
    return pd.DataFrame(rows, columns=list(TRIALS)).astype(TRIALS)


def verdict_row(
    standing: Standing, system: str, release: str | None, prospect: Mapping[str, Any], failed: str = ""
) -> dict[str, Any]:
    """`release` is the version that answers, and `failed` says why it may not even be tried."""
    trial, trials = standing.trial_of(system, release), standing.ledger.of(system)
    row = {
        "system": system,
        "verdict": WITH_REVIEW,
        "evidence": _without_a_trial(standing, system),
        "task": "reply" if prospect["replies"] else "route",
        "release": trial.label if trial and trial.label else release,
        "trials": len({each.sample for each in trials}),
        "random": prospect["messages"],
        "known_random": prospect["known_random"],
        "automated": prospect["share"],
        "checked": 0,
        "bad": 0,
        "bound": None,
    }
    if trial:
        permit, (_, tally) = standing.permit(trial), standing.permit(trial).weakest
        row |= {"verdict": _verdict(permit.state), "evidence": evidence(standing, trial)}
        row |= {"checked": tally.reviewed, "bad": tally.bad, "bound": _bound(standing, trial)}
        row["evidence"] += _after_a_withdrawal(standing, trial) + _versions_in_use(standing, system)
        if (share := automated(trial)) is not None:
            row |= {
                "automated": share,
                "random": trial.logged or sum(not each.by_team for each in trial.rows),
                "known_random": True,
            }
    step = next_step(standing, system, prospect)
    if failed and system != AGENT and row["verdict"] != NO_GO:  # no review of its trial would lift that
        step = MEND_FAILED if prospect["replies"] else f"Mend what failed, and run again. {step}".strip()
    return row | {
        "verdict": NO_GO if failed else row["verdict"],
        "reason": failed or row["evidence"],
        "next_step": step,
    }


def _bound(standing: Standing, trial: Trial) -> float | None:
    """None where the trial's sample does not speak for what is sent."""
    permit = standing.permit(trial)
    tally = permit.weakest[1]
    return tally.high if tally.reviewed and not trial.objection and permit.state != "withdrawn" else None


def _versions_in_use(standing: Standing, system: str) -> str:
    named = [f"{each.label} ({_verdict(standing.state(each))})" for each in standing.in_use(system)]
    return (
        f" The verdict is of the worst version in use, named first: {', '.join(named)}." if named[1:] else ""
    )


def _after_a_withdrawal(standing: Standing, trial: Trial) -> str:
    """A withdrawal is told until a later version has a go."""
    earlier = [each for each in standing.ledger.of(trial.system) if each.number < trial.number]
    withdrawn = [each for each in earlier if standing.state(each) == "withdrawn"]
    if not withdrawn or standing.permit(trial).passed or standing.state(trial) == "withdrawn":
        return ""
    spot = standing.permit(withdrawn[-1]).spot
    return f" An earlier version's go was withdrawn: {spot.bad:,} of {spot.reviewed:,} spot checks were bad."


def language_table(
    standing: Standing, releases: Mapping[str, str | None], languages: Sequence[str]
) -> pd.DataFrame:
    """It has rows only where the brand answers in several languages."""
    rows: list[tuple[Any, ...]] = []
    for system, release in releases.items():
        if trial := standing.trial_of(system, release):
            permit = standing.permit(trial)
            for language, tally in permit.tallies.items():
                verdict = GO if language in permit.earned else NO_GO if tally.over else _verdict(permit.state)
                rows.append(
                    (system, language, verdict, len(tally.is_bad), tally.reviewed, tally.bad, tally.high)
                )
        elif len(languages) > 1:
            rows += [(system, language, WITH_REVIEW, 0, 0, 0, math.nan) for language in languages]
    return pd.DataFrame([row for row in rows if row[1]], columns=LANGUAGES)


def _verdict(state: str) -> str:
    return {"go": GO, "no_go": NO_GO, "withdrawn": NO_GO}.get(state, WITH_REVIEW)


def evidence(standing: Standing, trial: Trial) -> str:
    permit, limit = standing.permit(trial), f"the limit of {standing.limit:.1%}"
    (language, tally), spot = permit.weakest, permit.spot
    where = f" in {language}" if language else ""
    if permit.state == "withdrawn" and not spot.has_failed:
        return "Its spot checks withdrew its go. Their reviews have changed since, but a withdrawal is final."
    if permit.state == "withdrawn":
        counts = f"{spot.bad:,} of {spot.reviewed:,} spot checks were bad"
        return f"Its go is withdrawn: {counts}, and the latest show a rate over {limit}."
    if permit.passed and trial.number in standing.changed_drafters:
        return "The bot that writes its drafts has changed since its trial, so its go no longer holds."
    if trial.objection:
        return trial.objection.partition(". ")[0] + "."
    if not len(tally.is_bad):
        return f"It would send none of the {len(trial.rows):,} random messages{where} that were drawn."
    if not tally.reviewed:
        drawn = "conversations" if trial.logged else "replies"
        return f"No person has reviewed any of the {len(tally.is_bad):,} {drawn}{where} in its trial."
    kind = "replies to random messages" if trial.replies else "routed random messages"
    kind = "random conversations" if trial.logged else kind
    seen = f"{tally.bad:,} of {tally.reviewed:,} {kind}{where} were {'bad' if trial.replies else 'unsafe'}"
    if isinstance(tally, LogTally):
        seen += _of_those_alone(tally)
    if failed := sum(row.wording == FAILED for row in trial.rows):
        seen += f", counting {failed:,} that it gave no answer to"
    if permit.state == "lapsed" and spot.is_in_doubt:
        return (
            f"Its go is on hold: {spot.skipped:,} spot checks were skipped, and count as bad until reviewed."
        )
    if permit.state == "lapsed":
        return f"Its go has lapsed: nobody has reviewed the spot checks since {spot.waiting_since:%Y-%m-%d}."
    if permit.state == "go":
        checked = (
            f" Since then, {spot.bad:,} of {spot.reviewed:,} spot checks were bad." if spot.reviewed else ""
        )
        checked += f" {spot.skipped:,} more were skipped." if spot.skipped else ""
        return f"{seen}, so the rate is at most {tally.high:.1%}, within {limit}.{checked}"
    if permit.state == "no_go":
        return f"{seen}, so the rate is over {limit}.{_worst_answer(standing, trial)}"
    if permit.state == "given_up":
        given_up = f"Showing {limit} would take too many more, so the trial is given up."
        return f"{seen}. {given_up}{_worst_answer(standing, trial)}"
    gaps = (
        f" The {tally.gaps:,} that are new, changed or skipped count as bad until reviewed."
        if tally.gaps
        else ""
    )
    if _has_many_copies(trial, tally):
        gaps += " Equal lines without an id count once, since they may be a replay."
    return f"{seen}, so the rate may be up to {tally.high:.1%}, over {limit}.{gaps}" + (
        _worst_answer(standing, trial) or _uncovered(trial)
    )


def _has_many_copies(trial: Trial, tally: Tally) -> bool:
    return bool(trial.logged) and len(set(tally.copies)) < 0.5 * len(tally.copies)


def _uncovered(trial: Trial) -> str:
    missed = f"{trial.uncovered:,} of its {trial.logged:,} conversations"
    return f" Your own sample does not speak for {missed}, so those are drawn too." if trial.uncovered else ""


def _of_those_alone(tally: LogTally) -> str:
    alone = tally.parts[1]
    if alone.reviewed == tally.reviewed:
        return ""
    return f" ({alone.bad:,} of the {alone.reviewed:,} that it handled without a person)"


def _worst_answer(standing: Standing, trial: Trial) -> str:
    """Names the answer from which most of the bad replies came, if there is one."""
    said = zip(trial.rows, outcomes(trial.rows, standing.reviews), strict=True)
    bad = Counter(row.answer_id for row, ok in said if ok is False)
    answer, count = next(iter(bad.most_common(1)), (None, 0))
    is_the_cause = answer and count >= 3 and 2 * count > bad.total()
    return f" {count:,} of the bad ones came from the answer {answer}." if is_the_cause else ""


def _without_a_trial(standing: Standing, system: str) -> str:
    if not (trials := standing.ledger.of(system)):
        return "It has had no trial, so nothing is known of how many of its answers are bad."
    return f"This version has had no trial. Of the last that had one: {evidence(standing, trials[-1])}"


def next_step(standing: Standing, system: str, prospect: Mapping[str, Any]) -> str:
    trials = [
        each
        for each in standing.open_trials(system)
        if system == AGENT or each.release == prospect["release"]
    ]
    own = standing.trial_of(system, prospect["release"])
    for trial in trials:
        if (permit := standing.permit(trial)).state == "lapsed":
            return "Review the spot checks, and sending resumes."
        if permit.is_lapsing:
            return f"Review the spot checks, or the go lapses on {permit.spot.lapses_at:%Y-%m-%d}."
    if trials and trials[-1].number in standing.changed_drafters:
        return "Run again, to put the changed bot's drafts on trial."
    if own and not own.replies:
        return _for_routing(standing, own)
    if trials and (permit := standing.permit(trials[-1])).state == "running":
        return _to_finish(permit.weakest[1], len([*asked_by(trials[-1], standing)]), trials[-1])
    if trials and (held := ", ".join(sorted(permit.held_answers)[:5])):
        if asked := len([*asked_by(trials[-1], standing)]):
            return f"Review {asked:,} more of the queue, to send the new or edited answers: {held}."
        return f"Reviewers turned down the new wording of {held}, so it is held. Edit it, and run again."
    if trials and trials[-1].logged and (unread := permit.spot.drawn - permit.spot.reviewed):
        return f"Review the {unread:,} spot checks of its newer conversations."
    if own and own.in_use and standing.state(own) not in STANDING and standing.in_use(system)[1:]:
        return f"Stop serving {own.label}, and run again once the log has grown without it."
    if system != AGENT:
        has_failed = own and standing.state(own) not in STANDING
        return (
            "Mend the bot and give it a new `version`, which starts a new trial."
            if has_failed
            else ""
            if own
            else prospect["advice"]
        )
    if own and standing.state(own) not in STANDING and not trials:
        return "Run again: the trial's reviews now teach a new version."
    more = (
        "to teach a successor that sends more"
        if trials
        else "to teach it. A trial begins when it looks good enough"
    )
    return prospect["advice"] or f"Review the queue and run again, {more}."


def reviews_left(tally: Tally) -> int | None:
    """How many more should be enough. None where no number would be, if it goes on as it has."""
    if tally.bad >= 3 and tally.bad > tally.limit * tally.reviewed:
        return None
    return tally.reviews_needed(expected_rate(tally) if tally.bad else 0)


def minutes_for(reviews: int, trial: Trial) -> int:
    return math.ceil(reviews * (SECONDS_A_CONVERSATION if trial.logged else SECONDS_EACH) / 60)


def progress(standing: Standing, trial: Trial) -> dict[str, Any]:
    """How far a trial has come. `curve` has its upper bound after so many reviews, in the order drawn."""
    permit = standing.permit(trial)
    tally = permit.weakest[1]
    needed = reviews_left(tally) if permit.state == "running" else None

    def after(reviews: int) -> float:
        seen = tally.is_judged & (np.cumsum(tally.is_judged) <= reviews)
        return replace(tally, is_judged=seen, is_bad=tally.is_bad & seen).high if reviews else 1.0

    counts = sorted({round(tally.reviewed * point / POINTS) for point in range(POINTS + 1)})
    return {
        "system": trial.system,
        "state": permit.state,
        "evidence": evidence(standing, trial),
        "limit": standing.limit,
        "curve": [(count, after(count)) for count in counts],
        "needed": needed,
        "minutes": needed and minutes_for(needed, trial),
    }


def _to_finish(tally: Tally, waiting: int, trial: Trial) -> str:
    rate = expected_rate(tally) if tally.bad else 0
    if trial.logged and not trial.alone:
        return "It handled no conversation without a person, so there is nothing to give a go to."
    if _has_many_copies(trial, tally):
        return "Give each conversation an `id` in the log, and run again."
    if (needed := reviews_left(tally)) is None:
        return (
            "At this rate more reviews will not do. Mend the replies that were turned down, in a new version."
        )
    needs = f"The trial needs about {needed:,} more {'conversations' if trial.logged else 'replies'}"
    left = waiting if trial.ran_out else max(waiting, trial.logged - tally.reviewed)
    if (trial.ran_out or trial.logged) and left < needed:
        return f"{needs}, and has {left:,} left. {MORE_LOGS if trial.logged else MORE_MESSAGES}"
    if not waiting:
        return f"{needs}. Run again" + (
            " to draw them." if trial.logged else ", and if none is drawn, add messages."
        )
    minutes = minutes_for(needed, trial)
    assumed = f"no more than {rate:.1%} are" if rate else "none is"
    return f"Review about {needed:,} more, in about {minutes:,} min. That is enough if {assumed} bad."


def _for_routing(standing: Standing, trial: Trial) -> str:
    permit = standing.permit(trial)
    if trial.objection or permit.state == "go":
        return trial.objection.partition(". ")[2]
    tally = permit.weakest[1]
    needed = tally.reviews_needed(tally.bad / max(tally.reviewed, 1))
    if needed is None or not tally.reviewed:
        return "More labels alone will not do. Send less, with a lower `policy.max_risk`, or teach it more."
    labels = math.ceil(needed / (automated(trial) or 1))
    return f"Label about {labels:,} more random messages that it does not learn from."

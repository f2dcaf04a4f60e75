"""Sets the release that answers beside its successor, from what their trials have drawn."""

from collections import Counter
from typing import Any

from supportgate_dagster.live.release.registry import ReleaseList
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.drawing import automated
from supportgate_dagster.trials.ledger import Drawn, Trial
from supportgate_dagster.trials.permit import outcomes
from supportgate_dagster.trials.standing import Standing

SHOWN = 30


def successor_of(standing: Standing, listing: ReleaseList) -> str | None:
    """Of the releases after the one that answers, the latest on trial, or without one the newest."""
    ids = [entry.id for entry in listing.releases]
    later = ids[ids.index(listing.current) + 1 :] if listing.current in ids else []
    on_trial = [trial.release for trial in standing.open_trials(AGENT) if trial.release in later]
    return (on_trial or later)[-1] if later else None


def trial_figures(standing: Standing, trial: Trial) -> dict[str, Any]:
    """The counts and the bound are those of its weakest language, as in the verdict."""
    permit = standing.permit(trial)
    tally = permit.weakest[1]
    has_bound = tally.reviewed and not trial.objection and permit.state != "withdrawn"
    return {
        "state": permit.state,
        "share": automated(trial),
        "drawn": sum(not row.by_team for row in trial.rows),
        "reviewed": tally.reviewed,
        "bad": tally.bad,
        "gaps": tally.gaps,
        "bound": tally.high if has_bound else None,
    }


def differences(standing: Standing, live: Trial, successor: Trial) -> dict[str, Any]:
    """Among the messages that both were tried on. One that waits for a review is only counted: whoever had
    seen it here, beside the other version's reply and its verdict, would no longer judge it afresh."""
    before = {(row.id, row.message): row for row in live.rows if row.message}
    pairs = [(before[key], row) for row in successor.rows if (key := (row.id, row.message)) in before]
    changed = [(old, new) for old, new in pairs if old.wording != new.wording]
    waiting = _waiting_messages(standing, [live, successor, *standing.open_trials(AGENT)])
    judged = [(old, new) for old, new in changed if new.message not in waiting]
    kinds = Counter(
        "held" if new.wording is None else "added" if old.wording is None else "reworded"
        for old, new in changed
    )
    readable = [pair for old, new in judged if (pair := _side_by_side(standing, old, new))]
    readable.sort(key=lambda pair: (pair["successor"] or {}).get("ok") is not False)  # its bad ones first
    return {
        "shared": len(pairs),
        **{kind: kinds[kind] for kind in ("added", "held", "reworded")},
        "waiting": len(changed) - len(judged),
        "replies": readable[:SHOWN],
    }


def _waiting_messages(standing: Standing, trials: list[Trial]) -> set[str]:
    drawn = [*(trial.rows for trial in trials), [check.row for check in standing.checks]]
    return {
        row.message
        for rows in drawn
        for row, ok in zip(rows, outcomes(rows, standing.reviews), strict=True)
        if row.wording and ok is None and not row.is_surplus
    }


def _side_by_side(standing: Standing, old: Drawn, new: Drawn) -> dict[str, Any] | None:
    """None where a text is no longer kept. A version that holds the message has None for its reply."""
    pair: dict[str, Any] = {"live": None, "successor": None}
    for side, row in (("live", old), ("successor", new)):
        if row.wording:
            reviews = (each for each in standing.reviews.of(row.message) if each.wording == row.wording)
            if (kept := row.shown or next(reviews, None)) is None:
                return None
            pair["text"] = kept.text
            pair[side] = {"reply": kept.reply, "ok": standing.reviews.ok(row.message, [row.wording])}
    return pair

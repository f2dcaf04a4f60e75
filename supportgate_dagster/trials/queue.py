"""The one queue: spot checks, then the replies that a trial waits for, then those that teach."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from supportgate_dagster.agent.replies.masking import details
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.judgements.reviews import SPOT_CHECK, TEACH, TRIAL, message_key
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Drawn, Trial
from supportgate_dagster.trials.permit import STANDING, expected_rate, outcomes, rows_of_edit
from supportgate_dagster.trials.standing import Standing

TEACHING_COLUMNS = [
    "id",
    "system",
    "text",
    "reply",
    "context",
    "source",
    "answer_id",
    "would_send",
    "actions",
]
COLUMNS = ["id", "system", "text", "reply", "purpose", "context", "source", "answer_id", "warning", "actions"]
EXAMPLES = 20
AT_LEAST = 100  # rows for each system, where there are so many


def queue(
    standing: Standing, teaching: pd.DataFrame, prospects: Mapping[str, Any], whole: bool = False
) -> pd.DataFrame:
    """What waits for a person's review, in order, by a key. `prospects` has each system's present version.

    Unless it is `whole`, rows that teach only fill it up, so that a trial is finished before more is taught.
    """
    checks = [check for check in standing.checks if is_watched(standing, check.system, check.sample)]
    said = outcomes([check.row for check in checks], standing.reviews)
    waiting = [
        (each.system, each.row, SPOT_CHECK) for each, ok in zip(checks, said, strict=True) if ok is None
    ]
    for system, prospect in prospects.items():
        if system == AGENT:
            trials = standing.open_trials(AGENT)[-1:]
        else:
            trials = [each for each in standing.ledger.of(system) if each.release == prospect["release"]]
            trials = standing.in_use(system) or trials
        waiting += [(system, row, TRIAL) for trial in trials for row in asked_by(trial, standing)]
    records = [
        {
            "id": row.id,
            "system": system,
            "purpose": purpose,
            "answer_id": row.answer_id,
            **row.shown.model_dump(),
        }
        for system, row, purpose in waiting
        if row.shown
    ]
    rows = keyed(pd.DataFrame(records, columns=COLUMNS))
    taught = teaching[standing.reviews.outcomes(teaching).isna()]
    room = AT_LEAST - rows.system.value_counts().reindex(taught.system, fill_value=0).to_numpy()
    taught = taught[(taught.groupby("system").cumcount() < room) | (taught.system != AGENT) | whole]
    return with_warnings(keyed(pd.concat([rows, taught.assign(purpose=TEACH)])))


def with_warnings(rows: pd.DataFrame) -> pd.DataFrame:
    is_suggestion = (rows.source == "past_reply").fillna(False)
    return rows.assign(
        warning=rows.reply[is_suggestion].map(warning_about).reindex(rows.index).astype("string")
    )


def is_watched(standing: Standing, system: str, sample: int) -> bool:
    """Whether spot checks of that sample can still withdraw anything."""
    trials = [trial for trial in standing.ledger.of(system) if trial.sample == sample]
    return not sample or any(standing.permit(trial).passed for trial in trials)


def asked_by(trial: Trial, standing: Standing) -> Iterator[Drawn]:
    """A trial that inherited its sample asks only for twice as many as should be enough."""
    permit = standing.permit(trial)
    if permit.state not in STANDING:
        return
    edits = [row for answer in sorted(permit.held_answers) for row in rows_of_edit(trial, answer)]
    edits = [row for row in edits if standing.reviews.ok(row.message, [row.wording or ""]) is None]
    said = outcomes(trial.rows, standing.reviews)
    waiting = [row for row, ok in zip(trial.rows, said, strict=True) if ok is None and row.shown]
    waiting = [row for row in waiting if not row.is_surplus]
    for language, tally in permit.tallies.items():
        if language not in permit.passed:
            own = [row for row in waiting if language in (None, row.language)]
            needed = (
                tally.reviews_needed(expected_rate(tally)) if trial.inherited and tally.reviewed else None
            )
            yield from own[: needed and max(2 * needed, min(tally.gaps, AT_LEAST))]
    yield from edits


def warning_about(reply: str) -> str | None:
    """For a past reply, whose wording a yes approves for every customer."""
    kinds = ", ".join(dict.fromkeys(kind for _, _, kind in details(reply)))
    return (
        f"It may hold one customer's personal details ({kinds}). A yes lets it go to anyone."
        if kinds
        else None
    )


def examples(standing: Standing, teaching: pd.DataFrame) -> pd.DataFrame:
    """The first replies that the agent would send: in its oldest open trial, or else of those that teach."""
    shown = [row.shown for trial in standing.open_trials(AGENT)[:1] for row in trial.rows if row.shown]
    rows = pd.DataFrame([each.model_dump() for each in shown], columns=["text", "reply"]).assign(system=AGENT)
    if rows.empty:
        rows = teaching[(teaching.system == AGENT) & teaching.would_send]
    rows = rows[["system", "text", "reply"]].head(EXAMPLES).astype("string")
    return rows.assign(ok=standing.reviews.outcomes(rows))


def with_current(reviews: pd.DataFrame, standing: Standing, build: Build) -> pd.DataFrame:
    """`current` says whether some system still gives that message that reply, as far as this build knows."""
    given = [build.table("replies").reindex(columns=["text", "draft"]).rename(columns={"draft": "reply"})]
    if (labelled := build.optional("predictions")) is not None:
        given.append(labelled.rename(columns={"draft": "reply"}))
    if (theirs := build.optional("systems")) is not None and len(theirs):
        given.append(build.table("golden_set", columns=["id", "text"]).merge(theirs))
    pairs = pd.concat([rows[["text", "reply"]] for rows in given]).dropna() if len(reviews) else reviews
    known = {
        (message_key(text), wording_key(reply)) for text, reply in zip(pairs.text, pairs.reply, strict=True)
    }
    trials = [each for each in standing.ledger.trials if standing.state(each) in STANDING]
    rows = [*(row for trial in trials for row in trial.rows), *(check.row for check in standing.checks)]
    known |= {(row.message, row.wording or "") for row in rows}
    logged = build.table("logs", columns=["system", "id"]) if build.has("logs") else reviews[:0]
    in_a_log = set(zip(logged.system, logged.id, strict=True))
    current = [
        (row.system, row.id) in in_a_log
        if row.is_whole
        else (message_key(row.text), wording_key(row.reply)) in known
        for row in reviews.itertuples()
    ]
    return reviews.drop(columns="is_whole").assign(current=pd.array(current, "bool")).reset_index(drop=True)


def keyed(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reindex(columns=COLUMNS).astype("string").fillna({"context": "[]"})
    cells = zip(rows.text, rows.reply, rows.context, strict=True)
    rows.index = pd.Index(
        [fingerprint([message_key(text), wording_key(reply), turns]) for text, reply, turns in cells],
        dtype="string",
    )
    return rows[~rows.index.duplicated()]

"""Replies to review. The page is told no label, confidence or judge's score."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import StrictBool

from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.queues.routes import GONE, Asking, Submission, cells_of, queue_routes
from supportgate_dagster.app.console.schemas import Quoted, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.home.judgements import REVIEWS, Judgement
from supportgate_dagster.judgements.golden import answer_cell
from supportgate_dagster.judgements.reviews import PERSON, REASONS, TEACH
from supportgate_dagster.judgements.transcripts import LOG, conversation_key, stamp_in
from supportgate_dagster.live.release.settling import settle, verdicts_now
from supportgate_dagster.storage.build import Manifest
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.queue import TEACHING_COLUMNS, keyed, queue, with_warnings
from supportgate_dagster.trials.standing import Standing, read_standing
from supportgate_dagster.trials.verdicts import trial_table

SOURCE_NAMES = {
    "answer": "An approved answer",
    "past_reply": "A past reply of the brand",
    "model": "Written by a language model",
}


class Review(Submission):
    ok: StrictBool
    reason: Text | None = None
    answer: list[Text] | None = None  # the ids that would do; empty where none would
    better_reply: Quoted | None = None


_latest: dict[Path, tuple[Standing, Manifest | None, pd.DataFrame]] = {}  # by the brand's folder


def to_review(asking: Asking) -> pd.DataFrame:
    """A review is looked up in the queue that handed it out, so that is kept until a file changes."""
    brand, build = asking.brand, asking.brand.build
    standing, manifest, kept = read_standing(brand), build.manifest("replies"), _latest.get(brand.folder)
    if kept and kept[0] is standing and kept[1] == manifest:
        return kept[2]
    teaching = build.optional("replies", "teaching")
    teaching = pd.DataFrame(columns=TEACHING_COLUMNS) if teaching is None else teaching
    rows = queue(standing, teaching, build.facts("replies").get("prospects", {}), whole=True)
    _latest[brand.folder] = standing, manifest, rows
    return rows


def _likely_bad(asking: Asking) -> pd.DataFrame:
    build = asking.brand.build
    if (ranked := build.optional("reviews", "likely_bad")) is None:
        return keyed(pd.DataFrame())
    reviews, is_logged = read_standing(asking.brand).reviews, ranked.system.isin(asking.brand.settings.logs)
    whole, rows = (
        ranked[is_logged].assign(source=LOG),
        ranked[~is_logged].drop(columns="context", errors="ignore"),
    )
    said = [
        reviews.of_whole(conversation_key(row.system, row.id), stamp_in(row.reply))
        for row in whole.itertuples()
    ]
    if len(rows):
        rows = rows.merge(build.table("golden_set", columns=["id", "context"]))
        if build.has("predictions"):
            own = build.table("predictions", columns=["id", "source", "answer_id"]).assign(system=AGENT)
            rows = rows.merge(own, how="left")
    rows = pd.concat([rows[reviews.outcomes(rows).isna()], whole.loc[[ok is None for ok in said]]])
    rows = rows.sort_values("chance_bad", ascending=False, kind="stable")
    return with_warnings(keyed(rows.assign(purpose=TEACH)))


def _show(brand: Brand, item: pd.DataFrame) -> dict[str, Any]:
    row = item.iloc[0].fillna("")
    source = SOURCE_NAMES.get(row.source, "The agent" if row.system == AGENT else f"The system {row.system}")
    source = f"The log of {row.system}, conversation {row.id}" if row.source == LOG else source
    evidence: list[dict[str, Any]] = []
    if not row.answer_id and row.system == AGENT and brand.build.has("predictions"):
        stored = brand.build.table("predictions", columns=["id", "evidence"])
        evidence = [one for listed in stored.evidence[stored.id == row.id] for one in json.loads(listed)]
    return {
        "entry": REVIEWS.entries(item)[0],
        "purpose": row.purpose,
        "text": row.text,
        "context": json.loads(row.context),
        "reply": row.reply,
        "is_whole": row.source == LOG,
        "warning": row.warning or None,
        "approves": row.source == "past_reply" and row.purpose == TEACH,
        "source": f"{source}: {row.answer_id}" if row.answer_id else source,
        "evidence": [{"text": one["text"], "reply": one["reply"]} for one in evidence],
    }


def _save(brand: Brand, body: Review, item: pd.DataFrame, is_waiting: bool) -> str:
    if body.reason is not None and (body.ok or body.reason not in REASONS):
        raise InputError(f"reason: only a no has one, and it is one of: {', '.join(REASONS)}.")
    if body.answer and (unknown := set(body.answer) - {each.id for each in brand_answers(brand)}):
        raise InputError(f"answer: there is no answer {min(unknown)!r}.")
    if item.empty:
        raise ConflictError(GONE)
    is_retry = not is_waiting and REVIEWS.own(brand, REVIEWS.entries(item)[0], body.name).ok.eq(body.ok).any()
    if not is_retry:
        [about] = cells_of(
            item, ["id", "system", "text", "reply", "purpose", *item[["actions"]].dropna(axis=1)]
        )
        said = body.model_dump(include={"ok", "reason", "better_reply"})
        said |= {"answer": answer_cell(body.answer), "judged_by": PERSON}
        REVIEWS.append(brand, Judgement(about, said, body.name))
    why = f" ({body.reason})" if body.reason else ""
    if item.source.isin([LOG]).any():
        return "Saved: handled well." if body.ok else f"Saved: handled badly{why}."
    return "Saved: send as it is." if body.ok else f"Saved: do not send{why}."


def _settled(brand: Brand) -> dict[str, Any]:
    """A review may give a go or withdraw one, and that takes effect before the answer is sent."""
    settle(brand.home, brand.name)
    return _progress(brand)


def _progress(brand: Brand) -> dict[str, Any]:
    """The verdict and the trials with every review so far, by the functions that the assets call."""
    if (verdicts := verdicts_now(brand)) is None:
        return {"verdict": None, "next_step": "", "trials": [], "limit": None}
    standing, row = read_standing(brand), verdicts.iloc[int((verdicts.system == AGENT).argmax())]
    trials = trial_table(standing)
    trials = trials[trials.state != "replaced"].groupby("system").tail(2)
    return {
        "verdict": row.verdict,
        "next_step": row.next_step,
        "trials": cells_of(trials, list(trials)),
        "limit": standing.limit,
    }


QUEUES = {"random": to_review, "likely_bad": _likely_bad}
router = queue_routes("/reviews", QUEUES, Review, _show, _save, REVIEWS.undo, _settled)


@router.get("")
def about(brand: TheBrand) -> dict[str, Any]:
    return {"reasons": REASONS, "has_answers": brand.has_answers, **_progress(brand)}

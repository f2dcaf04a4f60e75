"""Replies to review. The page is told no label, confidence or judge's score."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import StrictBool

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.app.console.agents import NotReadyError
from supportgate_dagster.app.console.context import Service, TheBrand, TheService
from supportgate_dagster.app.console.queues.labels import as_choices, usable_answers
from supportgate_dagster.app.console.queues.routes import (
    GONE,
    Asking,
    Submission,
    cells_of,
    handed_out,
    queue_routes,
)
from supportgate_dagster.app.console.queues.sources import checked, cited_by, findings_in
from supportgate_dagster.app.console.schemas import Body, Name, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import Message, load_context
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError, editing
from supportgate_dagster.home.judgements import REVIEWS, Judgement
from supportgate_dagster.judgements.golden import answer_cell
from supportgate_dagster.judgements.reviews import PERSON, REASONS, TEACH, message_key
from supportgate_dagster.judgements.transcripts import LOG, conversation_key, stamp_in
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.live.release.settling import settle, verdicts_now
from supportgate_dagster.storage.build import Manifest
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.queue import TEACHING_COLUMNS, keyed, queue, with_warnings
from supportgate_dagster.trials.standing import Standing, read_standing
from supportgate_dagster.trials.verdicts import trial_table

PREFIX = "/reviews"
CLOSEST = 5
QUOTED, PAST_REPLY, WRITTEN = "answer", "past_reply", "model"
SOURCE_NAMES = {
    QUOTED: "An approved answer",
    PAST_REPLY: "A past reply of the brand",
    WRITTEN: "Written by a language model",
}


class WhatIsRight(Body):
    answer: list[Text] | None = None  # the ids that would do; empty where none would
    better_reply: Text | None = None


class Review(Submission, WhatIsRight):
    ok: StrictBool
    reason: Text | None = None


class Correction(WhatIsRight):
    name: Name
    entry: Text  # of that person's no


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
        "approves": row.source == PAST_REPLY and row.purpose == TEACH,
        "source": source,
        "to_correct": "" if row.source == LOG else body_of(row.reply),
        "evidence": [{"text": one["text"], "reply": one["reply"]} for one in evidence],
    }


def _save(brand: Brand, body: Review, item: pd.DataFrame, is_waiting: bool) -> str:
    if body.reason is not None and (body.ok or body.reason not in REASONS):
        raise InputError(f"reason: only a no has one, and it is one of: {', '.join(REASONS)}.")
    right = _cells(brand, body)
    if item.empty:
        raise ConflictError(GONE)
    is_retry = not is_waiting and REVIEWS.own(brand, REVIEWS.entries(item)[0], body.name).ok.eq(body.ok).any()
    if not is_retry:
        [about] = cells_of(
            item, ["id", "system", "text", "reply", "purpose", *item[["actions"]].dropna(axis=1)]
        )
        said = {"ok": body.ok, "reason": body.reason, **right, "judged_by": PERSON}
        REVIEWS.append(brand, Judgement(about, said, body.name))
    why = f" ({body.reason})" if body.reason else ""
    if item.source.isin([LOG]).any():
        return "Saved: handled well." if body.ok else f"Saved: handled badly{why}."
    return "Saved: send as it is." if body.ok else f"Saved: do not send{why}."


def _cells(brand: Brand, said: WhatIsRight) -> dict[str, str | None]:
    if said.answer and (unknown := set(said.answer) - {each.id for each in brand_answers(brand)}):
        raise InputError(f"answer: there is no answer {min(unknown)!r}.")
    return {"better_reply": (said.better_reply or "").strip() or None, "answer": answer_cell(said.answer)}


def _undo(brand: Brand, entry: str, by: str) -> None:
    """Once a reply has been mended, taking its no back would let the reviewer choose what a trial counts."""
    own = REVIEWS.own(brand, entry, by)
    for text, reply in zip(own.text[~own.ok], own.reply[~own.ok], strict=True):
        rows = (row for trial in read_standing(brand).ledger.trials for row in trial.rows)
        if any(row.message == message_key(text) and wording_key(reply) in row.earlier for row in rows):
            raise ConflictError("A newer version has changed that reply, so your no stays counted.")
    REVIEWS.undo(brand, entry, by)


def _settled(brand: Brand) -> dict[str, Any]:
    """A review may give a go or withdraw one, and that takes effect before the answer is sent."""
    settle(brand.home, brand.name)
    return _progress(brand)


def _progress(brand: Brand) -> dict[str, Any]:
    """The verdict and the trials with every review so far, by the functions that the assets call."""
    if (verdicts := verdicts_now(brand)) is None:
        return {"verdict": None, "next_step": "", "trials": [], "limit": None}
    standing, row = read_standing(brand), verdicts.iloc[int((verdicts.system == AGENT).argmax())]
    tallies = [standing.permit(trial).tallies.values() for trial in standing.ledger.trials]
    trials = trial_table(standing).assign(passed_over=[sum(one.gaps for one in each) for each in tallies])
    trials = trials[trials.state != "replaced"].groupby("system").tail(2)
    return {
        "verdict": row.verdict,
        "next_step": row.next_step,
        "trials": cells_of(trials, list(trials)),
        "limit": standing.limit,
    }


QUEUES = {"random": to_review, "likely_bad": _likely_bad}
router = queue_routes(PREFIX, QUEUES, Review, _show, _save, _undo, _settled)


@router.get("")
def about(brand: TheBrand) -> dict[str, Any]:
    return {"reasons": REASONS, "has_answers": brand.has_answers, **_progress(brand)}


@router.post("/sources")
def sources(body: Submission, brand: TheBrand, service: TheService) -> dict[str, Any]:
    """Asked for once the reply is on screen, so that no review waits for a check or for a search."""
    row, message = _opened(service, brand, body)
    if row.source == LOG:
        return {"articles": [], "turns": findings_in(brand.build, message.context, row.reply)}
    if row.source == PAST_REPLY or (row.source == WRITTEN and not row.answer_id) or not brand.has_answers:
        return {"articles": []}
    cited = cited_by(row.reply, row.answer_id, brand_answers(brand))
    if row.source == QUOTED:
        return {"articles": [_article(each) for each in cited]}
    search = partial(_closest, service, brand)
    articles, pieces = checked(message, row.reply, cited, search, brand.instructions)
    return {"articles": [_article(each) | {"text": each.text} for each in articles], "reply": pieces}


@router.post("/closest")
def closest(body: Submission, brand: TheBrand, service: TheService) -> list[dict[str, str]]:
    """The answers to choose from after a no. Before it, the search's ranking could sway the review."""
    row, message = _opened(service, brand, body)
    _own_no(brand, REVIEWS.entries(row.to_frame().T)[0], body.name)
    refused = row.answer_id if row.source == QUOTED else None
    return as_choices([each for each in _closest(service, brand, message) if each.id != refused][:CLOSEST])


@router.post("/correction")
def correct(body: Correction, brand: TheBrand) -> dict[str, str]:
    """Adds to a no that is saved already. It stays a no, however good the correction is."""
    with editing(brand) as fresh:
        own, cells = _own_no(fresh, body.entry, body.name), _cells(fresh, body)
        refused, better = own.reply.iloc[0], cells["better_reply"]
        if better and wording_key(better) in (wording_key(refused), wording_key(body_of(refused))):
            raise InputError("That is the reply that you turned down. Change a word of it, or go on without.")
        if not (said := {name: cell for name, cell in cells.items() if cell}):
            raise InputError("Choose an answer, say that none would do, or correct the reply.")
        REVIEWS.amend(fresh, own, said)
    if better:
        return {"note": "Saved with your correction, which is now proposed under Answers."}
    titles = {each.id: f"“{each.title or each.id}”" for each in brand_answers(brand)}
    return {
        "note": f"Saved: {' or '.join(titles[id_] for id_ in body.answer or ()) or 'no answer'} would do."
    }


def _opened(service: Service, brand: Brand, body: Submission) -> tuple[pd.Series, Message]:
    if (item := handed_out(service, brand, PREFIX, body.queue, body.key)).empty:
        raise ConflictError(GONE)
    row = item.iloc[0].fillna("")
    return row, Message(row.text, load_context(row.context))


def _own_no(brand: Brand, entry: str, by: str) -> pd.DataFrame:
    if (own := REVIEWS.own(brand, entry, by)).empty or own.ok.any():
        raise ConflictError("You have not turned that reply down.")
    return own


def _closest(service: Service, brand: Brand, message: Message) -> list[ApprovedAnswer]:
    """By the last run's search, and as they are now. None before a run has built that."""
    try:
        responder = service.agents.candidate(brand.name).agent.responder
    except NotReadyError:
        return []
    usable = {each.key: each for each in usable_answers(brand)}
    found = (match.answer.key for match in responder.search_answers(message, at_least=CLOSEST + 1))
    return [usable[key] for key in found if key in usable]


def _article(answer: ApprovedAnswer) -> dict[str, Any]:
    return {"title": answer.title or answer.id, "url": answer.url, "in_use": not answer.state(today())}

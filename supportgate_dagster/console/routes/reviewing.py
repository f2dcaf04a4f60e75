"""The routes of the Review page."""

from typing import Any

import pandas as pd
from fastapi import APIRouter, HTTPException
from pydantic import StrictBool

from supportgate_dagster.console.context import TheBrand, TheService, build_of
from supportgate_dagster.console.review_queue import Queue, replies, shown
from supportgate_dagster.console.schemas import Body, Name, Text
from supportgate_dagster.home.editing import ConflictError, editing
from supportgate_dagster.home.reviewing import save_review, undo_review
from supportgate_dagster.labels.people import is_person
from supportgate_dagster.labels.reviews import REASONS, review_keys
from supportgate_dagster.systems.answers import AGENT

router = APIRouter(prefix="/reviews")


class Next(Body):
    name: Name
    queue: Queue = "random"
    skipped: frozenset[Text] = frozenset()
    prefer: Text | None = None  # the review that was just undone


class Review(Body):
    name: Name
    key: Text
    ok: StrictBool
    queue: Queue = "random"
    reason: Text | None = None


class Undo(Body):
    name: Name
    entry: Text


@router.get("")
def about(brand: TheBrand) -> dict[str, Any]:
    verdicts = build_of(brand).optional("verdict")
    steps = [] if verdicts is None else verdicts.next_step[verdicts.system == AGENT].tolist()
    return {"reasons": REASONS, "next_step": steps[0] if steps else ""}


@router.post("/next")
def next_reply(body: Next, brand: TheBrand, service: TheService) -> dict[str, Any]:
    # Under the lock, or a reply that was reviewed a moment ago could be handed out again.
    with editing(brand) as fresh:
        rows = replies(fresh, service, body.queue)
        waiting = rows[~rows.reviewed].sort_values(
            "review_key", key=lambda keys: keys != body.prefer, kind="stable"
        )
        keys = (key for key in waiting.index if key not in body.skipped)
        key = service.leases.take(f"{brand.name}/reviews/{body.queue}", body.name, keys)
    counts = {"reviewed": int(rows.reviewed.sum()), "left": len(waiting)}
    return counts | {"reply": None if key is None else shown(brand, rows.loc[key])}


@router.post("")
def review(body: Review, brand: TheBrand, service: TheService) -> dict[str, str]:
    if body.reason is not None and (body.ok or body.reason not in REASONS):
        raise HTTPException(422, f"reason: only a no has one, and it is one of: {', '.join(REASONS)}.")
    if not is_person(body.name):
        raise HTTPException(422, "That name reads as a model's, so its reviews would not count. Change it.")
    service.runs.prepare()
    with editing(brand) as fresh:
        rows = replies(fresh, service, body.queue)
        if body.key not in rows.index:
            raise ConflictError("A run has replaced that reply, or counted its review. Skip it to go on.")
        row = rows.loc[body.key]
        own = fresh.reviews[
            (fresh.reviews.reviewer == body.name).fillna(False) & (fresh.reviews.ok == body.ok)
        ]
        if not (row.reviewed and row.review_key in review_keys(own)):  # a retried request saves nothing twice
            cells = {name: None if pd.isna(cell) else cell for name, cell in row.items()}
            save_review(fresh, cells | {"ok": body.ok, "reason": body.reason, "reviewer": body.name})
    return {"entry": row.review_key}


@router.post("/undo")
def undo(body: Undo, brand: TheBrand) -> dict[str, str]:
    with editing(brand) as fresh:
        undo_review(fresh, body.entry, body.name)
    return {"entry": body.entry}

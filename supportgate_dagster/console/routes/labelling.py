"""The routes of the Label page. They send a message and its earlier turns, and nothing else about it."""

import json
from typing import Any

import pandas as pd
from fastapi import APIRouter, HTTPException

from supportgate_dagster.console.context import TheBrand, TheService
from supportgate_dagster.console.label_queues import Queue, waiting
from supportgate_dagster.console.schemas import Body, Name, Text
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import editing
from supportgate_dagster.home.labelling import (
    ConflictError,
    current_label,
    save_label,
    save_second_opinion,
    undo,
)
from supportgate_dagster.labels.log import Entry, Label

router = APIRouter(prefix="/labels")


class Next(Body):
    queue: Queue
    name: Name
    skipped: frozenset[Text] = frozenset()
    prefer: Text | None = None  # the message whose label was just undone


class SubmittedLabel(Body):
    queue: Queue
    name: Name
    id: Text
    intent: Text
    should_escalate: bool | None = None


class Undo(Body):
    name: Name
    entry: Text


@router.get("")
def definitions(brand: TheBrand) -> dict[str, Any]:
    intents = [
        {"name": name, "description": intent.description, "sensitive": intent.sensitive}
        for name, intent in brand.taxonomy.items()
    ]
    return {"intents": intents}


@router.post("/next")
def next_message(body: Next, brand: TheBrand, service: TheService) -> dict[str, Any]:
    # Under the lock, or a message that was saved a moment ago could be handed out again.
    with editing(brand) as fresh:
        rows = waiting(body.queue, fresh, body.name, service.audit).set_index("id")
        ids = sorted(
            (id_ for id_ in rows.index if id_ not in body.skipped), key=lambda id_: id_ != body.prefer
        )
        id_ = service.leases.take(f"{brand.name}/{body.queue}", body.name, ids)
    if id_ is None:
        return {"left": len(rows), "message": None}
    message = {"id": id_, "text": rows.text[id_], "context": json.loads(rows.context[id_])}
    return {"left": len(rows), "message": message}


@router.post("")
def label(body: SubmittedLabel, brand: TheBrand, service: TheService) -> dict[str, str]:
    given = Label(intent=body.intent, should_escalate=body.should_escalate, labelled_by=body.name)
    with editing(brand) as fresh:
        if body.intent not in fresh.taxonomy:
            raise HTTPException(422, "That intent is no longer in intents.toml. Reload the page.")
        rows = waiting(body.queue, fresh, body.name, service.audit)
        entry, note = _save(fresh, body, given, rows[rows.id == body.id])
    return {"entry": entry.entry, "note": note}


@router.post("/undo")
def undo_label(body: Undo, brand: TheBrand) -> dict[str, str]:
    with editing(brand) as fresh:
        return {"id": undo(fresh, body.entry, body.name).id}


def _save(brand: Brand, body: SubmittedLabel, given: Label, queued: pd.DataFrame) -> tuple[Entry, str]:
    earlier = current_label(brand, body.id) or Label()
    if queued.empty:
        if earlier.intent is None or earlier.labelled_by == body.name:
            raise ConflictError("That message is no longer waiting for your label. Skip it to go on.")
        note = "Somebody else got there first, so yours is saved as a second opinion."
        return save_second_opinion(brand, body.id, given), note
    if body.queue == "second":
        return save_second_opinion(brand, body.id, given), f"Saved as a second opinion: {_said(given)}."
    message = {name: None if pd.isna(cell) else cell for name, cell in queued.iloc[0].items()}
    entry = save_label(brand, body.id, given, "reread" if body.queue == "reread" else "label", message)
    was = f" It was: {_said(earlier)}." if earlier.intent else ""
    return entry, f"Saved: {_said(entry.label)}.{was}"


def _said(label: Label) -> str:
    need = {True: ", needs a person", False: ", needs no person", None: ""}
    return f"{label.intent}{need[label.should_escalate]}"

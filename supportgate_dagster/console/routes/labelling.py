"""The routes of the Label page. They send a message and its earlier turns, and nothing else about it."""

import json
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, HTTPException
from pydantic import Field

from supportgate_dagster.console.context import TheBrand, TheService
from supportgate_dagster.console.label_queues import QUEUES, Asking, waiting
from supportgate_dagster.console.schemas import Body, Name, Text
from supportgate_dagster.core.settings.intents import OUT_OF_SCOPE
from supportgate_dagster.core.text import unescape
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError, editing
from supportgate_dagster.home.labelling import (
    current_label,
    save_label,
    save_second_opinion,
    undo,
)
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.reading import containing
from supportgate_dagster.labels.answers import NONE
from supportgate_dagster.labels.log import Label, read_log

SHOWN_MATCHES, SHOWN_CHARS = 30, 2000

router = APIRouter(prefix="/labels")


class InQueue(Body):
    queue: Annotated[str, Field(pattern=f"^({'|'.join(QUEUES)})$")]
    name: Name


class Next(InQueue):
    skipped: frozenset[Text] = frozenset()
    prefer: Text | None = None  # a message that was picked, or whose label or skip was just undone
    search: Text = ""


class SubmittedLabel(InQueue):
    entry: Name  # chosen by the page, which can so retry or undo a save whose response was lost
    id: Text
    intent: Text | None = None
    answers: list[Text] | None = None  # the approved answers that would do; empty where none would
    should_escalate: bool | None = None


class Undo(Body):
    name: Name
    entry: Text


@router.get("")
def definitions(brand: TheBrand) -> dict[str, Any]:
    intents = [
        {"name": name, **intent.model_dump(include={"description", "sensitive", "fallback"})}
        for name, intent in brand.taxonomy.items()
    ]
    return {"intents": intents, "has_answers": bool(_usable_answers(brand))}


@router.get("/answers")
def search_answers(search: str, brand: TheBrand) -> list[dict[str, str]]:
    """By the words that a person typed. No model ranks them, since the label is to measure the model."""
    found = containing(_usable_answers(brand), search)[:SHOWN_MATCHES]
    return [{"id": answer.id, "title": answer.title, "text": answer.text[:SHOWN_CHARS]} for answer in found]


@router.post("/next")
def next_message(body: Next, brand: TheBrand, service: TheService) -> dict[str, Any]:
    # Under the lock, or a message that was saved a moment ago could be handed out again.
    with editing(brand) as fresh:
        rows = waiting(body.queue, Asking(fresh, body.name, service.audit, body.search)).set_index("id")
        ids = sorted(
            (id_ for id_ in rows.index if id_ not in body.skipped), key=lambda id_: id_ != body.prefer
        )
        if body.queue == "find":  # nothing is handed out here: a person picks
            id_ = body.prefer if body.prefer in ids else None
        else:
            id_ = service.leases.take(f"{brand.name}/{body.queue}", body.name, ids)
    if id_ is None:
        matches = rows.text[:SHOWN_MATCHES].map(unescape).items() if body.queue == "find" else ()
        return {"left": len(rows), "message": None, "matches": list(matches)}
    context = [turn | {"text": unescape(turn["text"])} for turn in json.loads(rows.context[id_])]
    message = {"id": id_, "text": unescape(rows.text[id_]), "context": context}
    return {"left": len(rows), "message": message}


@router.post("")
def label(body: SubmittedLabel, brand: TheBrand, service: TheService) -> dict[str, str]:
    answer = None if body.answers is None else "|".join(body.answers) or NONE
    given = Label(
        intent=body.intent, should_escalate=body.should_escalate, labelled_by=body.name, answer=answer
    )
    service.runs.prepare()
    with editing(brand) as fresh:
        if saved := [entry for entry in read_log(fresh.folder) if entry.entry == body.entry]:
            return {"entry": body.entry, "note": f"Saved already: {_said(saved[0].label)}."}
        _check(body, fresh)
        rows = waiting(body.queue, Asking(fresh, body.name, service.audit))
        return {"entry": body.entry, "note": _save(fresh, body, given, rows[rows.id == body.id])}


@router.post("/undo")
def undo_label(body: Undo, brand: TheBrand) -> dict[str, str]:
    with editing(brand) as fresh:
        return {"id": undo(fresh, body.entry, body.name).id}


def _check(body: SubmittedLabel, brand: Brand) -> None:
    if body.intent is None and (brand.has_intents or body.answers is None):
        raise HTTPException(422, f"Choose {'an intent' if brand.has_intents else 'an answer'} first.")
    if body.intent not in (*brand.taxonomy, OUT_OF_SCOPE, None):
        raise HTTPException(422, "That intent is no longer in intents.toml. Reload the page.")
    if body.answers and not set(body.answers) <= {answer.id for answer in _usable_answers(brand)}:
        raise HTTPException(422, "That answer is no longer in use. Search for it again.")


def _usable_answers(brand: Brand) -> list[ApprovedAnswer]:
    return [answer for answer in brand_answers(brand) if answer.state(today()) is None]


def _save(brand: Brand, body: SubmittedLabel, given: Label, queued: pd.DataFrame) -> str:
    earlier = current_label(brand, body.id) or Label()
    if queued.empty:
        if not earlier.is_given or earlier.labelled_by == body.name:
            raise ConflictError("That message is no longer waiting for your label. Skip it to go on.")
        save_second_opinion(brand, body.id, given, body.entry)
        return "Somebody else got there first, so yours is saved as a second opinion."
    if body.queue == "second":
        save_second_opinion(brand, body.id, given, body.entry)
        return f"Saved as a second opinion: {_said(given)}."
    message = {name: None if pd.isna(cell) else cell for name, cell in queued.iloc[0].items()}
    entry = save_label(brand, body.id, given, "reread" if earlier.is_given else "label", message, body.entry)
    was = f" It was: {_said(earlier)}." if earlier.is_given else ""
    return f"Saved: {_said(entry.label)}.{was}"


def _said(label: Label) -> str:
    need = {True: ", needs a person", False: ", needs no person", None: ""}
    chosen = [label.intent, label.answer and f"answer {label.answer.replace('|', ' or ')}"]
    return ", ".join(filter(None, chosen)) + need[label.should_escalate]

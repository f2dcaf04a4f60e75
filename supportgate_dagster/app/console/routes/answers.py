"""The routes of the Answers page."""

import json
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.agent.replies.masking import details, masks_in
from supportgate_dagster.agent.replies.mining import title_of
from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.schemas import Body, Name, Quoted, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.home.answers import (
    as_written,
    brand_answers,
    dismissed,
    has_lost_intent,
    imported_answers,
    is_own,
    save_answer,
    save_dismissed,
)
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError, editing, is_new_change, version_of
from supportgate_dagster.home.judgements import REVIEWS, Judgement
from supportgate_dagster.judgements.reviews import TEACH
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.reading import containing
from supportgate_dagster.knowledge.answers.variables import filled, variables_in
from supportgate_dagster.live.desk.evidence import proposed_answers
from supportgate_dagster.storage.sheets import Cells
from supportgate_dagster.trials.standing import read_standing, teaching_reviews

SHOWN, MAX_ANSWER_CHARS = 100, 200_000
ANY_CUSTOMER = dict.fromkeys(["first_name", "last_name", "name"], "Name")
EDITOR = "the Answers page"  # the `reviewer` of the rows that say which messages a new answer is for
REPLACED = "The team has since sent another reply to such messages. Check that this one still holds."
FOR_ONE = "This was written for one customer. Take out what is theirs."

Row = dict[str, Any]
Keys = tuple[Annotated[str, Field(pattern=r"^\S{1,300}$")], ...]

router = APIRouter(prefix="/answers")


class Listing(Body):
    tab: Literal["next", "approved", "proposed", "unused"]
    search: Text = ""


class Save(Body):
    id: Annotated[str, Field(min_length=1, max_length=300, pattern=r"^[^|\s]([^|\n]*[^|\s])?$")]
    version: Name | None = None  # of the answer, as the page read it; None for a new one
    title: Annotated[str, Field(pattern=r"\S", max_length=500)]
    text: Annotated[str, Field(pattern=r"\w", max_length=MAX_ANSWER_CHARS)]
    url: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=2000)] | None = None
    intent: Text | None = None
    language: Annotated[str, Field(pattern="^[a-z]{2}$")] | None = None
    valid_until: date | None = None
    macro: bool = False
    retired: bool = False
    written_for: Keys = ()  # the messages of the gap that it fills, or for which it was turned down


class Chosen(Body):
    id: Quoted
    language: Text | None = None
    version: Name


class Dismiss(Body):
    keys: Keys  # a proposal's id, or the messages of a gap
    undo: bool = False


@router.post("/list")
def listing(body: Listing, brand: TheBrand) -> dict[str, Any]:
    answers, set_aside, mined = brand_answers(brand), dismissed(brand), _part(brand, "answers", "proposed")
    known, wanted = {answer.id for answer in answers}, body.search.casefold().split()
    candidates = [*mined, *_corrected(brand), *proposed_answers(brand)]
    proposals = [row for row in candidates if row["id"] not in known and not row["approved"]]
    replaced = {wording_key(row["text"]) for row in mined if row["replaced_by"]}
    stored = {
        "approved": [answer for answer in answers if answer.state(today()) is None],
        "unused": [answer for answer in answers if answer.state(today())],
    }
    suggested = {
        "next": _to_write(brand, set_aside, replaced),
        "proposed": [row for row in proposals if row["id"] not in set_aside],
        "unused": [row | {"state": "dismissed"} for row in proposals if row["id"] in set_aside],
    }
    found = containing(stored.get(body.tab, []), body.search)
    found.sort(key=lambda answer: not has_lost_intent(brand, answer))
    matching = [
        row
        for row in suggested.get(body.tab, [])
        if all(word in str([*row.values()]).casefold() for word in wanted)
    ]
    rows = _rows(brand, found[:SHOWN], replaced)
    rows += [row if body.tab == "next" else row | {"warnings": _warnings(row)} for row in matching[:SHOWN]]
    return {
        "rows": rows,
        "total": len(found) + len(matching),
        "counts": {tab: len(stored.get(tab, [])) + len(suggested.get(tab, [])) for tab in stored | suggested},
        "intents": list(brand.taxonomy),
        "basis": brand.build.facts("reviews").get("to_write"),
        "lost_intent": sum(has_lost_intent(brand, answer) for answer in answers),
    }


@router.post("")
def save(body: Save, brand: TheBrand) -> dict[str, str | None]:
    wanted = ApprovedAnswer(
        **body.model_dump(mode="json", exclude={"version", "retired", "title", "text", "written_for"}),
        title=body.title.strip(),
        text=body.text.strip(),
        left_out="retired" if body.retired else None,
    )
    with editing(brand) as fresh:
        if has_lost_intent(fresh, wanted):
            raise InputError(f"Not saved: there is no intent {wanted.intent} any more. Choose another.")
        current = _find(brand_answers(fresh), body.id, body.language)
        _replace(fresh, current, wanted, body.version)
        if body.written_for:
            _teach(fresh, body.id, body.written_for)
            save_dismissed(fresh, dismissed(fresh).union(body.written_for))
    return {"id": body.id, "state": wanted.state(today())}


@router.post("/retire")
def retire(body: Chosen, brand: TheBrand) -> None:
    """It takes no fields, so it stops an imported article whatever that holds."""
    with editing(brand) as fresh:
        if current := _find(brand_answers(fresh), body.id, body.language):
            _replace(fresh, current, replace(as_written(fresh, current), left_out="retired"), body.version)


@router.post("/revert")
def revert(body: Chosen, brand: TheBrand) -> dict[str, str | None]:
    """Drop what was edited or retired here, so that the article follows its source again."""
    with editing(brand) as fresh:
        current = _find(brand_answers(fresh), body.id, body.language)
        if (source := _find(imported_answers(fresh), body.id, body.language)) is None:
            raise ConflictError("Its source no longer has this answer, so yours stays.")
        if current and is_own(fresh, current):
            is_new_change(_editable(fresh, current), None, body.version, f"the answer “{current.title}”")
            Path(current.origin).unlink()
    return {"state": source.state(today())}


@router.post("/dismiss")
def dismiss(body: Dismiss, brand: TheBrand) -> None:
    with editing(brand) as fresh:
        before = dismissed(fresh)
        save_dismissed(fresh, before.difference(body.keys) if body.undo else before.union(body.keys))


def _find(answers: list[ApprovedAnswer], id_: str, language: str | None) -> ApprovedAnswer | None:
    return next((each for each in answers if (each.id, each.language) == (id_, language)), None)


def _replace(
    brand: Brand, current: ApprovedAnswer | None, wanted: ApprovedAnswer, version: str | None
) -> None:
    shown = _editable(brand, current) if current else None
    if is_new_change(shown, _editable(brand, replace(wanted, origin="")), version, f"“{wanted.title}”"):
        save_answer(brand, wanted, current)


def _teach(brand: Brand, answer_id: str, messages: Keys) -> None:
    """A review that says "none" teaches the search that no answer will do, the new one included. So a later
    row names that one, for each such message that it was written for."""
    latest = {each.message: each for each in teaching_reviews(brand) if each.message in messages}
    said: Cells = {"ok": False, "answer": answer_id, "purpose": TEACH}
    judgements = [
        Judgement(
            {name: getattr(review, name) or None for name in ("id", "system", "text", "reply", "judged_by")},
            said,
            EDITOR,
        )
        for review in latest.values()
        if not review.ok and answer_id not in (review.right_answers or ())
    ]
    if judgements:
        REVIEWS.append(brand, *judgements)


def _editable(brand: Brand, answer: ApprovedAnswer) -> Row:
    return asdict(replace(as_written(brand, answer), origin="", updated_at=None))


def _rows(brand: Brand, answers: list[ApprovedAnswer], replaced: set[str]) -> list[Row]:
    """`replaced` are the wordings that the team has stopped sending."""
    any_own = any(is_own(brand, answer) for answer in answers)
    sources = {each.key: each for each in (imported_answers(brand) if any_own else ())}
    rows = []
    for answer in answers:
        editable, source = _editable(brand, answer), sources.get(answer.key)
        source = source if is_own(brand, answer) else answer
        rows.append(
            editable
            | {
                "version": version_of(editable),
                "state": answer.state(today()),
                "imported_from": source and _source_name(brand, source),
                "overrides": source is not None and source is not answer,
                "lost_intent": has_lost_intent(brand, answer),
                "warnings": [REPLACED] if wording_key(answer.text) in replaced else [],
                "variables": variables_in(filled(answer.text, ANY_CUSTOMER)),
            }
        )
    return rows


def _source_name(brand: Brand, answer: ApprovedAnswer) -> str:
    """A copy of a sitemap's page has a name that means nothing to anyone."""
    path = Path(answer.origin)
    return answer.url if answer.url and path.is_relative_to(brand.folder / "sites") else path.name


def _warnings(proposal: Row) -> list[str]:
    """What a person must look at before a reply that was sent to some customers may go to all."""
    found = dict.fromkeys(text for _, kind, text in details(proposal["text"]) if kind != "amount")
    blanks = masks_in(proposal["text"])
    return [
        *([REPLACED] if proposal.get("replaced_by") else []),
        *([FOR_ONE] if proposal.get("in_place_of") else []),
        *([f"Any customer would be sent this: {'; '.join(found)}. Is it for everyone?"] if found else []),
        *([f"Fill in or take out {', '.join(blanks)}, or it is never sent."] if blanks else []),
    ]


def _to_write(brand: Brand, set_aside: frozenset[str], replaced: set[str]) -> list[Row]:
    """The last run's ranking, without what has been written, retired or dismissed since."""
    rows = [row | {"keys": json.loads(row["keys"])} for row in _part(brand, "reviews", "to_write")]
    named = {row["answer_id"] for row in rows}
    in_use = [each for each in brand_answers(brand) if each.id in named and not each.state(today())]
    # Of an answer's translations, the one that is opened is in the brand's first language.
    in_use.sort(key=lambda answer: answer.language in (None, brand.settings.agent.languages[0]))
    answers = {row["id"]: row for row in _rows(brand, in_use, replaced)}
    return [
        row
        | {
            "answer": answers.get(row["answer_id"]),
            "better_title": title_of(better := row["better_reply"] or ""),
            "warnings": [FOR_ONE, *_warnings({"text": better})] if better else [],
        }
        for row in rows
        if set_aside.isdisjoint(row["keys"]) and row["answer_id"] in (None, *answers)
    ]


def _corrected(brand: Brand) -> list[Row]:
    """What reviewers would have sent instead, the latest first."""
    reviews = {each.better_reply: each for each in read_standing(brand).reviews if each.better_reply}
    said = {wording_key(answer.text) for answer in brand_answers(brand)}
    return [
        {
            "id": f"reviewed-{wording_key(text)[:8]}",
            "title": title_of(text),
            "text": text,
            "messages": [mask(review.text)],
            "in_place_of": review.reply,
            "customers": 0,  # a correction was sent to nobody
            "approved": not said.isdisjoint({wording_key(text), wording_key(body_of(text))}),
        }
        for text, review in reversed(reviews.items())
    ]


def _part(brand: Brand, asset: str, part: str) -> list[Row]:
    table = brand.build.optional(asset, part)
    rows = [] if table is None else json.loads(table.to_json(orient="records"))
    return [row | {"messages": json.loads(row["messages"])} for row in rows]

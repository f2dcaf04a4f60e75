"""The routes of the Rate page. They never say which system wrote a reply, or what the judge made of it."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from pydantic import Field

from supportgate_dagster.console.context import TheBrand, TheService
from supportgate_dagster.console.rating_queue import replies, save_rating
from supportgate_dagster.console.schemas import Body, Name, Text
from supportgate_dagster.core.text import unescape
from supportgate_dagster.home.editing import ConflictError, editing
from supportgate_dagster.labels.rubric import DIMENSIONS, HIGHEST, LOWEST, RUBRIC

router = APIRouter(prefix="/ratings")


class Next(Body):
    name: Name


class Rating(Next):
    reply_id: Text
    scores: dict[str, Annotated[int, Field(ge=LOWEST, le=HIGHEST, strict=True)]]


@router.get("")
async def rubric(_brand: TheBrand) -> dict[str, Any]:
    return {"rubric": RUBRIC}


@router.post("/next")
def next_reply(body: Next, brand: TheBrand, service: TheService) -> dict[str, Any]:
    with editing(brand) as fresh:
        rows = replies(fresh).drop_duplicates("reply_id").set_index("reply_id")
        reply_id = service.leases.take(f"{brand.name}/ratings", body.name, rows.index[~rows.rated])
    counts = {"rated": int(rows.rated.sum()), "left": int((~rows.rated).sum())}
    if reply_id is None:
        return counts | {"reply": None}
    row = rows.loc[reply_id]
    shown = {"reply_id": reply_id, "text": unescape(row.text), "reply": row.reply}
    return counts | {"reply": shown | {name: json.loads(row[name]) for name in ("context", "evidence")}}


@router.post("")
def rate(body: Rating, brand: TheBrand) -> dict[str, str]:
    if set(body.scores) != set(DIMENSIONS):
        raise HTTPException(422, f"scores: give one for each of {', '.join(DIMENSIONS)}.")
    with editing(brand) as fresh:
        rows = replies(fresh)
        if (rated := rows[rows.reply_id == body.reply_id]).empty:
            raise ConflictError("A run has replaced that reply.")
        save_rating(fresh, rated, body.scores, body.name)
    return {"reply_id": body.reply_id}

"""Makes a scenario of a reply that has just been turned down in Review."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.schemas import Body, Name, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import Turn
from supportgate_dagster.evaluation.scenarios.from_review import add_scenario
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.home.judgements import REVIEWS
from supportgate_dagster.judgements.reviews import Reviews

router = APIRouter(prefix="/scenarios")


class FromReview(Body):
    name: Name  # of the person
    entry: Text  # of their review
    context: list[dict[str, Any]] = Field(default_factory=list)  # as the queue showed it


@router.post("")
def from_review(body: FromReview, brand: TheBrand) -> dict[str, str]:
    review = next(iter(Reviews(brand.reviews.loc[REVIEWS.own(brand, body.entry, body.name).index])), None)
    if review is None or review.ok:
        raise ConflictError("No scenario was made, since you have not turned that reply down.")
    try:
        context = [Turn.from_json(turn) for turn in body.context]
    except (KeyError, TypeError) as error:
        raise InputError("context: each turn has a role and a text.") from error
    return {"note": add_scenario(brand, review, context)}

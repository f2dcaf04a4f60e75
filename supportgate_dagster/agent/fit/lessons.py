"""What reviews, labels and approved proposals say of single messages, in one shape to learn from."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.agent.fit.signals import copied_share
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.judgements.golden import needs_person, right_answers
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer

SAME_TEXT = 0.75  # of a reply's word pairs; a filled-in name or a small edit leaves it the same answer
MOST = 3000  # the latest; learning takes cubic time
RIGHT_ANSWER_STILL = ("outdated", "tone")  # a no for these reasons says nothing against the search


@dataclass(frozen=True)
class Lesson:
    key: str
    message: Message
    right: frozenset[str] | None = None  # the answers that would do, if somebody said
    wrong: frozenset[str] = frozenset()  # and those that would not
    reviews: tuple[Review, ...] = ()
    judged: bool = True  # False where it teaches the search alone, and is no example for the fit
    fold: int | None = None  # of its golden row
    conversation: str | None = None


def gather(
    reviews: Iterable[Review],
    golden: pd.DataFrame,
    traffic: pd.DataFrame | None,
    proposed: pd.DataFrame | None,
    responder: Responder,
) -> list[Lesson]:
    """One lesson for each message. Calibration and test rows teach nothing, nor do their reviews."""

    @cache
    def answer_in(reply: str) -> str | None:
        """The approved answer that a reply was taken from."""
        found = responder.search_answers(Message(body_of(reply)))
        return next((match.answer.id for match in found if is_quoted(match.answer, reply)), None)

    known = {answer.id for answer in responder.answers.answers} if responder.answers else set()
    lessons: dict[str, Lesson] = {}
    for row in [] if proposed is None or traffic is None else proposed.itertuples():
        if id_ := row.id if row.id in known else answer_in(row.text) if row.approved else None:
            for lesson in _of_rows(traffic, json.loads(row.exchanges)):
                lessons[lesson.key] = replace(lesson, right=frozenset([id_]), judged=False)
    labelled, held_out = _labelled(golden)
    lessons |= {key: lesson for key, lesson in labelled.items() if lesson.right is not None}
    reviews = [review for review in reviews if review.message not in held_out]
    drawn = {each.key: each for each in _of_rows(traffic, [review.id for review in reviews])}
    for review in sorted(reviews, key=lambda review: review.by_person):  # so that a person's word is the last
        lesson = (
            lessons.get(review.message)
            or labelled.get(review.message)
            or drawn.get(review.message)
            or Lesson(review.message, read_mail(review.text).message())
        )
        if own := labelled.get(review.message):
            lesson = replace(lesson, fold=own.fold)  # which a proposal's lesson lacks
        named = review.right_answers
        if named and not named & known:
            named = None  # a misspelt id must not teach that no answer would do
        shown = frozenset(filter(None, [answer_in(review.reply)]))
        better = review.better_reply and answer_in(review.better_reply)
        if review.ok:
            lesson = replace(lesson, right=(shown | (named or frozenset())) or lesson.right)
        elif better or named is not None:
            lesson = replace(lesson, right=frozenset([better]) if better else named)
        elif review.reason.lower() not in RIGHT_ANSWER_STILL:
            lesson = replace(
                lesson, right=(lesson.right or frozenset()) - shown or None, wrong=lesson.wrong | shown
            )
        lessons.pop(review.message, lesson)  # so that it is among the latest
        lessons[review.message] = replace(lesson, reviews=(*lesson.reviews, review), judged=True)
    return list(lessons.values())[-MOST:]


def is_quoted(answer: ApprovedAnswer, reply: str) -> bool:
    return copied_share(body_of(reply), f"{answer.title}\n{answer.text}") >= SAME_TEXT


def _labelled(golden: pd.DataFrame) -> tuple[dict[str, Lesson], set[str]]:
    """The training rows, and the keys of the others."""
    lessons, held_out = {}, set()
    columns = (
        right_answers(golden),
        needs_person(golden),
        golden.role,
        golden.fold,
        golden.conversation_id.fillna(""),
    )
    for message, right, is_grave, role, fold, conversation in zip(messages_of(golden), *columns, strict=True):
        key = message_key(message.text)
        if role == "train":
            # The vetoes hold a message that needs a person, so it says nothing of where the threshold lies.
            lessons[key] = Lesson(
                key, message, right, judged=not is_grave, fold=fold, conversation=conversation or None
            )
        else:
            held_out |= {key, message_key(message.arrived.as_sent)}
    return lessons, held_out


def _of_rows(traffic: pd.DataFrame | None, ids: list[str]) -> Iterator[Lesson]:
    if traffic is not None:
        rows = traffic[traffic.id.isin(ids)]
        for message, conversation in zip(messages_of(rows), rows.conversation_id, strict=True):
            yield Lesson(message_key(message.text), message, conversation=conversation)

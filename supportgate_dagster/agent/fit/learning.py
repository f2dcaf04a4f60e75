"""Learns from lessons which questions each answer serves, and how likely a person is to send a draft."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from supportgate_dagster.agent.examples import FILE as EXAMPLES_FILE
from supportgate_dagster.agent.examples import NO_EXAMPLES, Examples
from supportgate_dagster.agent.fit.lessons import Lesson, is_quoted
from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.fit.reviewed_replies import examples_of
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case, Draft, FitFeatures
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.text import normalize, wording_key
from supportgate_dagster.judgements.reviews import Review
from supportgate_dagster.knowledge.answers.taught import Hints, Taught
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import fingerprint


@dataclass(frozen=True)
class Learned:
    """`taught` and `fit` are keyed by the fold that they have not seen, and by None for all lessons."""

    taught: dict[int | None, Taught]
    fit: dict[int | None, FitModel]
    examples: pd.DataFrame  # message, answer_id, fit and ok, from a search that was not taught that message
    replies: Examples = NO_EXAMPLES  # for a language model to follow


def learn(lessons: Sequence[Lesson], responder: Responder) -> Learned:
    folds = sorted({lesson.fold for lesson in lessons if lesson.fold is not None})
    taught, hints = _teach_search(lessons, folds, responder)
    examples = [
        (lesson, features, ok)
        for lesson in track(lessons, "Learning from reviews", len(lessons))
        if lesson.judged
        for features, ok in _examples(lesson, hints.get(lesson.key), responder)
    ]
    fit = {}
    for fold in (None, *folds):
        seen = [example for example in examples if fold is None or example[0].fold != fold]
        fit[fold] = FitModel.fit([each[1] for each in seen], [each[2] for each in seen])
    rows = [(lesson.key, one.answer_id, fit[None].probability(one), ok) for lesson, one, ok in examples]
    types = {"message": "string", "answer_id": "string", "fit": "float64", "ok": "bool"}
    replies = examples_of(lessons, responder) if responder.writes else NO_EXAMPLES
    return Learned(taught, fit, pd.DataFrame(rows, columns=list(types)).astype(types), replies)


def _teach_search(
    lessons: Sequence[Lesson], folds: Sequence[int], responder: Responder
) -> tuple[dict[int | None, Taught], dict[str, Hints]]:
    index, encoder = responder.answers, responder.models.encoder
    telling = [lesson for lesson in lessons if lesson.right is not None or lesson.wrong]
    if index is None or not index.answers or not telling:
        return {}, {}
    found = [
        index.untaught(each.message, encoder, responder.answer_language(each.message)) for each in telling
    ]
    vectors, chances = (np.array(column, np.float32) for column in zip(*found, strict=True))
    ids, keys = np.array([answer.id for answer in index.answers]), np.array([each.key for each in telling])
    serves = np.array(
        [
            -1 * np.isin(ids, list(each.wrong))
            if each.right is None
            else 2 * np.isin(ids, list(each.right)) - 1
            for each in telling
        ],
        np.int8,
    )
    taught: dict[int | None, Taught] = {}
    taught[None], hints = Taught.fit(keys.tolist(), vectors, chances, serves, encoder)
    for fold in folds:
        seen = np.array([each.fold != fold for each in telling])
        taught[fold], _ = Taught.fit(keys[seen].tolist(), vectors[seen], chances[seen], serves[seen], encoder)
    return taught, dict(zip(keys.tolist(), hints, strict=True))


def _examples(
    lesson: Lesson, hints: Hints | None, responder: Responder
) -> Iterator[tuple[FitFeatures, bool]]:
    """The answer that the search finds now, and each reviewed reply that is no approved answer."""
    case = Case(lesson.message)
    responder.retrieve_answers(case, hints)
    written = [
        review
        for review in lesson.reviews
        if not any(is_quoted(match.answer, review.reply) for match in case.matches)
    ]
    if responder.index is None and not responder.writes and responder.bot is None:
        written = []  # answers that have since been edited or outranked
    if case.matches and not case.withdrawn_answer and not (written and lesson.right is None):
        case.draft = responder.quote(case)
        if (ok := _would_send(lesson, case.draft)) is not None:
            responder.measure(case)
            assert case.features
            yield case.features, ok
    if written and responder.index is not None:
        index, own = responder.index.without(lesson.conversation), normalize(case.message.text)
        [found] = index.search([case.message], responder.models.encoder, responder.settings.top_k)
        case.evidence = [past for past in found if normalize(past.text) != own]
    for review in written:
        case.draft = Draft(review.reply, source="given")
        responder.measure(case)
        if case.features and (case.features.answer_id is None or responder.writes or responder.bot):
            yield case.features, review.ok


def _would_send(lesson: Lesson, draft: Draft) -> bool | None:
    if said := [review.ok for review in lesson.reviews if review.wording == wording_key(draft.text or "")]:
        return all(said)
    if lesson.right is not None:
        return lesson.right.issuperset(draft.cites)
    return False if draft.answer_id in lesson.wrong else None


ALL_FOLDS = "all"


def taught_file(name: str) -> str:
    return f"taught-{name}.npz"


def lessons_output(
    lessons: Sequence[Lesson], learned: Learned, reviews: Sequence[Review], approved: frozenset[str]
) -> Output:
    messages = [
        (each.key, None if each.right is None else "|".join(sorted(each.right)) or "none", len(each.reviews))
        for each in lessons
    ]
    said = [
        (each.key, sorted(each.right or ()), [one.ok for one in each.reviews])
        for each in lessons
        if each.judged
    ]
    files = {taught_file(_name(fold)): taught.to_bytes() for fold, taught in learned.taught.items()}
    if replies := learned.replies.rows:
        files[EXAMPLES_FILE] = learned.replies.to_bytes()
    return Output(
        learned.examples,
        parts={
            "messages": pd.DataFrame(messages, columns=["message", "answer", "reviews"]).astype(
                {"message": "string", "answer": "string"}
            )
        },
        files=files,
        facts={
            "messages": len(lessons),
            "reviews": len(reviews),
            "digest": fingerprint([*said, *(each.reply for each in replies)]),
            "examples": len(replies),
            "taught": [_name(fold) for fold in learned.taught],
            "fit_weights": {_name(fold): model.weights for fold, model in learned.fit.items()},
            "approved": sorted(
                approved.intersection(each.wording for each in reviews if each.ok and each.by_person)
            ),
        },
    )


def with_lessons(responder: Responder, lessons: Stored, without_fold: int | None) -> Responder:
    """The responder with what was learned from all lessons but those of a fold of the golden set."""
    facts, name, answers = lessons.facts, _name(without_fold), responder.answers
    if answers and facts["taught"]:
        stored = lessons.file(taught_file(name if name in facts["taught"] else ALL_FOLDS))
        answers = answers.taught_by(Taught.from_bytes(stored))
    fit = FitModel(facts["fit_weights"].get(name, facts["fit_weights"][ALL_FOLDS]))
    examples = Examples.from_bytes(lessons.file(EXAMPLES_FILE)) if facts.get("examples") else NO_EXAMPLES
    if without_fold is not None:
        examples = examples.without(lambda each: each.fold == without_fold)
    copy = replace(
        responder, answers=answers, fit=fit, approved=frozenset(facts["approved"]), examples=examples
    )
    copy.guards = responder.guards  # they learn nothing, and remember what they have read
    return copy


def _name(fold: int | None) -> str:
    return ALL_FOLDS if fold is None else str(fold)

"""Learns a brand's own fit from its golden `answer` column and its reviews, inside the folds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case, Draft, Reading
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import normalize
from supportgate_dagster.labels.answers import right_answers

MAX_REVIEWS = 2000  # the latest; a handful of weights is settled long before
NOT_ABOUT_FIT = ("outdated", "private", "tone", "needs a person")


@dataclass(frozen=True)
class Example:
    reading: Reading
    fits: bool
    folds: frozenset[int]  # whose models must not see it


def learn_fit(
    responder: Responder, golden: pd.DataFrame, cases: Sequence[Case], reviews: pd.DataFrame
) -> tuple[FitModel, dict[int, FitModel]]:
    """The model to release, and for each fold one that saw none of its rows.

    `cases` are those of `golden`, row for row. Calibration and test rows teach nothing, nor do their reviews.
    """
    examples = [*_labelled(golden, cases), *_reviewed(responder, golden, cases, reviews)]

    def without(fold: int | None) -> FitModel:
        kept = [example for example in examples if fold not in example.folds]
        return FitModel.fit([each.reading for each in kept], [each.fits for each in kept])

    return without(None), {fold: without(fold) for fold in golden.fold.unique().tolist()}


def _labelled(golden: pd.DataFrame, cases: Sequence[Case]) -> Iterator[Example]:
    for case, right, role, fold in zip(cases, right_answers(golden), golden.role, golden.fold, strict=True):
        if role == "train" and right is not None and case.reading and case.reading.answer_id:
            yield Example(case.reading, case.reading.answer_id in right, frozenset([fold]))


def _reviewed(
    responder: Responder, golden: pd.DataFrame, cases: Sequence[Case], reviews: pd.DataFrame
) -> Iterator[Example]:
    rows_with = defaultdict(list)
    for row, case in enumerate(cases):
        for text in {normalize(case.message.text), normalize(case.message.arrived.as_sent)}:
            rows_with[text].append(row)
    telling = reviews[reviews.ok | ~reviews.reason.str.lower().isin(NOT_ABOUT_FIT)]
    for review in telling.drop_duplicates(["text", "reply", "ok"]).tail(MAX_REVIEWS).itertuples():
        rows = rows_with[normalize(review.text)]
        if (golden.role.iloc[rows] != "train").any():
            continue
        case = replace(cases[rows[0]]) if rows else _searched(responder, Message(review.text))
        if case.draft_text != review.reply:
            case.draft = Draft(review.reply, source="given")
            responder.measure(case)
        if case.reading:
            yield Example(case.reading, bool(review.ok), frozenset(golden.fold.iloc[rows]))


def _searched(responder: Responder, message: Message) -> Case:
    """A reviewed message may be in the history by now, where it would find itself."""
    case = Case(message, matches=responder.search_answers(message))
    if responder.index is not None:
        [found] = responder.index.search([message], responder.models.encoder, responder.settings.top_k)
        case.evidence = [past for past in found if normalize(past.text) != normalize(message.text)]
    return case

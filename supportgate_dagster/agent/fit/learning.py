"""Learns a brand's own fit from its golden `answer` column and its reviews, inside the folds."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.records import load_features
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case, Draft, Evidence, FitFeatures
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.text import normalize
from supportgate_dagster.labels.answers import right_answers

MAX_REVIEWS = 2000  # the latest; a handful of weights is settled long before
NOT_ABOUT_FIT = ("outdated", "private", "tone", "needs a person")


@dataclass(frozen=True)
class Example:
    features: FitFeatures
    fits: bool
    folds: frozenset[int]  # whose models must not see it


def with_learned_fit(
    drafts: pd.DataFrame, golden: pd.DataFrame, reviews: pd.DataFrame, responder: Callable[[], Responder]
) -> tuple[pd.DataFrame, FitModel]:
    """The drafts, each with the fit of a model that saw none of its fold, and the model to release.

    Calibration and test rows teach nothing, nor do their reviews. `responder` is called only for a reviewed
    reply that is not today's draft.
    """
    golden = golden.set_index("id").loc[drafts.id].reset_index()
    features = [load_features(stored) for stored in drafts.fit_features]
    examples = [*_labelled(golden, features), *_reviewed(golden, drafts, reviews, responder)]

    @cache
    def without(fold: int | None) -> FitModel:
        kept = [example for example in examples if fold not in example.folds]
        return FitModel.fit([each.features for each in kept], [each.fits for each in kept])

    fits = [
        without(fold if role == "train" else None).probability(each) if each else None
        for each, role, fold in zip(features, golden.role, golden.fold, strict=True)
    ]
    return drafts.drop(columns="fit_features").assign(fit=np.array(fits, float)), without(None)


def _labelled(golden: pd.DataFrame, features: Sequence[FitFeatures | None]) -> Iterator[Example]:
    for each, right, role, fold in zip(
        features, right_answers(golden), golden.role, golden.fold, strict=True
    ):
        if role == "train" and right is not None and each and each.answer_id:
            yield Example(each, each.answer_id in right, frozenset([fold]))


def _reviewed(
    golden: pd.DataFrame, drafts: pd.DataFrame, reviews: pd.DataFrame, responder: Callable[[], Responder]
) -> Iterator[Example]:
    messages, rows_with = messages_of(golden), defaultdict(list)
    for row, message in enumerate(messages):
        for text in {normalize(message.text), normalize(message.arrived.as_sent)}:
            rows_with[text].append(row)
    drafted = drafts.draft.fillna("").str.strip()
    telling = reviews[reviews.ok | ~reviews.reason.str.lower().isin(NOT_ABOUT_FIT)]
    for review in telling.drop_duplicates(["text", "reply", "ok"]).tail(MAX_REVIEWS).itertuples():
        rows = rows_with[normalize(review.text)]
        if (golden.role.iloc[rows] != "train").any():
            continue
        if rows and drafted.iloc[rows[0]] == review.reply:
            features = load_features(drafts.fit_features.iloc[rows[0]])
        else:
            case = (
                _retrieved(responder(), messages[rows[0]], drafts.iloc[rows[0]])
                if rows
                else _searched(responder(), Message(review.text))
            )
            case.draft = Draft(review.reply, source="given")
            responder().measure(case)
            features = case.features
        if features:
            yield Example(features, bool(review.ok), frozenset(golden.fold.iloc[rows]))


def _retrieved(responder: Responder, message: Message, draft: pd.Series) -> Case:
    """With the held-out evidence that today's draft had."""
    matches = responder.search_answers(message, None if pd.isna(draft.intent) else draft.intent)
    return Case(message, evidence=[Evidence(**each) for each in json.loads(draft.evidence)], matches=matches)


def _searched(responder: Responder, message: Message) -> Case:
    """A reviewed message may be in the history by now, where it would find itself."""
    case = Case(message, matches=responder.search_answers(message))
    if responder.index is not None:
        [found] = responder.index.search([message], responder.models.encoder, responder.settings.top_k)
        case.evidence = [past for past in found if normalize(past.text) != normalize(message.text)]
    return case

"""What the agent learns from reviews, and its answers to the golden messages."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.built import untaught_responder
from supportgate_dagster.agent.fit.learning import learn, lessons_output
from supportgate_dagster.agent.fit.lessons import gather
from supportgate_dagster.agent.predict import predict_golden
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Reviews
from supportgate_dagster.judgements.splits import subset_rows
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.trials.standing import teaching_reviews


def _teaching(brand: Brand) -> list[object]:
    """Without their places in the file, which a trial's reviews move."""
    return [review._replace(row=0) for review in teaching_reviews(brand)]


@dg.asset(op_tags=CALLS_MODELS, deps=["vector_index", "taxonomy", "answers", "conversations"])
@tracked(
    sources={**sources.RESPONDING, sources.REVIEWS_FILE: _teaching},
    applies=lambda brand: brand.has_agent,
)
def lessons(
    brand: BrandResource, models: ModelsResource, build: BuildResource, golden_set: pd.DataFrame
) -> Output:
    """One row is a teaching example: a message's key, the fit of its reply by a search that was not taught
    that message, and whether a person would send it. The part `messages` has all that taught."""
    responder, reviews = untaught_responder(brand, models, build), teaching_reviews(brand)
    history = (
        joined(build.table("conversations").rename(columns={"exchange_id": "id"}))
        if build.has("conversations")
        else None
    )
    found = gather(reviews, golden_set, history, build.optional("answers", "proposed"), responder)
    return lessons_output(found, learn(found, responder), reviews, Reviews(brand.reviews).approved_wordings)


@dg.asset(op_tags=CALLS_MODELS, deps=["taxonomy", "answers"])
@tracked(sources=sources.RESPONDING | sources.SUBSET, applies=lambda brand: brand.has_labels)
def predictions(
    brand: BrandResource,
    models: ModelsResource,
    classifier: Stored | None,
    golden_set: pd.DataFrame,
    vector_index: Stored | None,
    lessons: Stored,
    build: BuildResource,
) -> Output:
    """One row is a golden message, answered by a model that never saw its label: intent, confidence, risk,
    evidence, a draft and what it cites, its fit, what the guards found, and each stage's latency."""
    responder = untaught_responder(brand, models, build)
    responder.held_out = HeldOut.open(vector_index) if vector_index else None
    rows = predict_golden(responder, subset_rows(golden_set, brand.home.subset), classifier, lessons)
    facts = {"drafts": int(rows.draft.notna().sum()), "model_errors": int(rows.error.notna().sum())}
    return Output(rows, facts=facts, plot=rows.intent.value_counts().to_dict())

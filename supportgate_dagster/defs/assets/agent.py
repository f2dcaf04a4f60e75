"""The agent's answers to the golden messages."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.learning.folds import affinities
from supportgate_dagster.agent.predict import predict
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.rules.custom import custom_rules
from supportgate_dagster.agent.trial import trial_rows
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import has_labels, tracked
from supportgate_dagster.home.bots import drafting_bot
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.labels.taxonomy import load_taxonomy
from supportgate_dagster.store.build import Output, Stored


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        **sources.model("encoder", "drafter"),
        **sources.RULES,
        **sources.REVIEWS,
        **sources.agent(
            "language", "top_k", "max_reply_chars", "sensitive_terms", "private_channel", "languages"
        ),
        "the brand's guard examples": lambda brand: brand.settings.agent.guard_examples,
        "the trial's size": lambda brand: brand.home.trial,
    },
    applies=has_labels,
)
def predictions(
    brand: BrandResource,
    models: ModelsResource,
    classifier: Stored | None,
    golden_set: pd.DataFrame,
    vector_index: Stored | None,
    taxonomy: pd.DataFrame | None,
    answers: Stored | None,
) -> Output:
    """One row is a golden message, answered by a model that never saw its label: intent, confidence, risk,
    evidence, a draft and what it cites, its fit, what the guards found, and each stage's latency."""
    held_out = HeldOut.open(vector_index) if vector_index else None
    index = held_out.replies if held_out else None
    responder = Responder(
        load_taxonomy(taxonomy) if taxonomy is not None else {},
        brand.settings.agent,
        models,
        index,
        custom_rules(brand.home.root),
        AnswerIndex.open(answers.folder) if answers and answers.facts["indexed"] else None,
        cache=brand.home.cache,
        bot=drafting_bot(brand),
    )
    golden = trial_rows(golden_set, brand.home.trial)
    classified, affinity = (classifier.table(), affinities(classifier)) if classifier else (None, None)
    rows, fit = predict(responder, golden, classified, affinity, held_out, brand.reviews)
    return Output(
        rows,
        facts={
            "drafts": int(rows.draft.notna().sum()),
            "model_errors": int(rows.error.notna().sum()),
            "fit_weights": fit.weights,
        },
        plot=rows.intent.value_counts().to_dict(),
    )

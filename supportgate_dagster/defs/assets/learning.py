"""The model that is learned from a brand's intents, labels and history."""

from dataclasses import asdict

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.learning import arrays
from supportgate_dagster.agent.learning.affinity import affinity_file
from supportgate_dagster.agent.learning.cross_fitting import cross_fit
from supportgate_dagster.agent.records import classification_rows
from supportgate_dagster.agent.replies.held_out import marked_exchanges
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.judgements.sample import informative_queue
from supportgate_dagster.storage.build import Output, Stored


def _subset(brand: Brand) -> int | None:
    """A subset's size changes only what a language model is asked."""
    return None if brand.settings.models.classifier == EMBEDDED else brand.home.subset


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        **sources.model("encoder", "classifier"),
        **sources.agent("wrong_intent_is_unsafe", "cascade_below", "silver_labels"),
        "brand.toml tags": lambda brand: brand.settings.tags,
        "the subset's size": _subset,
    },
    applies=lambda brand: brand.has_agent,
)
def classifier(
    brand: BrandResource,
    models: ModelsResource,
    taxonomy: pd.DataFrame,
    golden_set: pd.DataFrame,
    vector_index: Stored | None,
) -> Output:
    """One row is a labelled message, as classified by a model that did not learn from it: intent, confidence,
    risk, and why it is unclassifiable, if it is. The part `silver` is what a model or a tag labelled, and
    `informative` the past messages on which it hesitates, the most useful to label first."""
    exchanges = marked_exchanges(vector_index) if vector_index else None
    labelled, others = golden_set[golden_set.intent.notna()], golden_set[golden_set.intent.isna()]
    fit = cross_fit(
        load_taxonomy(taxonomy),
        labelled.reset_index(drop=True),
        exchanges,
        brand.settings.agent,
        models,
        _subset(brand),
        brand.settings.tags,
    )
    # Rows that have only an `answer` taught the classifier nothing, so the released one may classify them.
    unseen = fit.released.classify(messages_of(others)) if len(others) else []
    weights, parts = fit.released.weights(), {"silver": fit.silver}
    if exchanges is not None and len(labelled):
        parts["informative"] = informative_queue(exchanges, fit.released.probabilities_alone)
    return Output(
        classification_rows([*labelled.id, *others.id], [*fit.classifications, *unseen]),
        parts=parts,
        files={"model.npz": fit.released.to_bytes()}
        | {affinity_file(fold): arrays.dump(affinity) for fold, affinity in fit.affinities.items()},
        facts={
            "trained_on": int((labelled.role == "train").sum()),
            "silver_labels": len(fit.silver),
            "silver_usage": asdict(fit.silver_usage),
            **weights,
        },
        plot=weights["intent_weights"],
    )

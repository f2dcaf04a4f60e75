"""The index of past exchanges, and its audit."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.replies.indexing import build_index
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.knowledge.audit import find_giveaways, unhidden
from supportgate_dagster.store.build import Output, Stored


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={**sources.model("encoder"), **sources.SINCE},
    applies=lambda brand: brand.has_history and brand.has_intents,
)
def vector_index(
    brand: BrandResource,
    models: ModelsResource,
    build: BuildResource,
    conversations: Stored,
    golden_set: Stored,
) -> Output:
    """One past exchange that a draft may rest on, also stored with its vector in a LanceDB table.

    The part `excluded` lists those that each labelled message, or one still to label, must not find when it
    is scored: its own conversation and its near-duplicates. A release uses them all.
    """
    columns = ["id", "conversation_id", "text", "context"]
    labels = pd.concat([golden_set.table(part, columns) for part in (None, "to_label")])
    exchanges, turns = conversations.table(), conversations.table("turns")
    folder, since = build.new_folder("vector_index"), brand.settings.history.since
    built = build_index(
        folder, exchanges, turns, labels, models.encoder, since, conversations.facts.get("channel")
    )
    excluded = built.excluded.drop_duplicates("exchange_id")
    reasons = {str(reason): int(count) for reason, count in excluded.reason.value_counts().items()}
    # A message that is still to label is scored nowhere, so the classifier may learn from its conversation.
    of_labels = built.excluded.exchange_id[built.excluded.id.isin(golden_set.table(None, ["id"]).id)]
    return Output(
        built.exchanges.assign(
            near_sample=built.exchanges.near_label, near_label=built.exchanges.exchange_id.isin(of_labels)
        ),
        parts={"excluded": built.excluded},
        folder=folder,
        facts={
            "exchanges": len(built.exchanges),
            "recurring": built.recurring,
            "replaced": built.replaced,
            "excluded": len(excluded),
            "excluded_by_reason": reasons,
            "similarity_percentiles": built.similarity_percentiles,
        },
        plot={"indexed": len(built.exchanges), "may be sent": built.recurring, "replaced": built.replaced},
    )


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: brand.has_history and brand.has_labels)
def leakage(
    models: ModelsResource, vector_index: Stored, golden_set: pd.DataFrame, predictions: pd.DataFrame
) -> Output:
    """One stored exchange that gives a labelled message away, and was not hidden from it."""
    giveaways, exchanges = find_giveaways(vector_index.folder, golden_set, models.encoder)
    leaks = unhidden(giveaways, vector_index.table("excluded"), vector_index.table(), predictions)
    return Output(leaks, facts={"leaks": len(leaks), "labels": len(golden_set), "exchanges": exchanges})

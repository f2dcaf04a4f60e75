"""A history's replies, the index of past exchanges, and its audit."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.replies.described import (
    Described,
    cleaned_before,
    describe_history,
    sent_since,
    similarity_percentiles,
    write_index,
)
from supportgate_dagster.agent.replies.held_out import marked_exchanges
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.knowledge.audit import find_giveaways, unhidden
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.storage.build import Output, Stored


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources={**sources.model("encoder"), **sources.SINCE}, incremental=True)
def past_replies(
    brand: BrandResource, models: ModelsResource, build: BuildResource, conversations: pd.DataFrame
) -> Output:
    """One row is a past exchange, with its reply cleaned of names and signatures, whether that wording
    recurs, and whether a newer reply replaced it."""
    exchanges = sent_since(conversations, brand.settings.history.since)
    vectors = message_vectors(messages_of(exchanges), models.encoder)
    earlier = cleaned_before(Stored(build, "past_replies")) if build.has("past_replies") else None
    described, cleaned = describe_history(exchanges, vectors, earlier)
    recurring, replaced = (int(described.rows[name].sum()) for name in ("recurs", "is_replaced"))
    return Output(
        described.rows,
        parts={"cleaned": cleaned.table()},
        files=described.files,
        facts={
            "exchanges": len(exchanges),
            "recurring": recurring,
            "replaced": replaced,
            "similarity_percentiles": similarity_percentiles(vectors, exchanges.conversation_id),
        },
        plot={"exchanges": len(exchanges), "may be sent": recurring, "replaced": replaced},
    )


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: brand.has_intents)
def vector_index(
    models: ModelsResource, build: BuildResource, conversations: Stored, past_replies: Stored
) -> Output:
    """One row is a past exchange that a draft may rest on. LanceDB holds them with their vectors."""
    described, folder = Described.load(past_replies), build.new_folder("vector_index")
    vectors = message_vectors(messages_of(described.rows), models.encoder)
    write_index(folder, described, vectors, conversations.facts.get("channel"))
    rows = conversations.table().merge(described.rows[["exchange_id", "recurs"]])
    return Output(rows, folder=folder, facts=past_replies.facts, plot={"indexed": len(rows)})


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: brand.has_history and brand.has_labels)
def leakage(
    models: ModelsResource, vector_index: Stored, golden_set: Stored, predictions: pd.DataFrame
) -> Output:
    """One row is a stored exchange that gives a labelled message away, and was not hidden from it."""
    labels = golden_set.table()
    giveaways, exchanges = find_giveaways(vector_index.folder, labels, models.encoder)
    leaks = unhidden(giveaways, golden_set.table("excluded"), marked_exchanges(vector_index), predictions)
    return Output(leaks, facts={"leaks": len(leaks), "labels": len(labels), "exchanges": exchanges})

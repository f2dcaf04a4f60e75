"""The index of past exchanges, and its audit."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.replies.indexing import build_index
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.knowledge.audit import find_leaks
from supportgate_dagster.store.build import Output, Stored


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: brand.has_history and brand.has_intents)
def vector_index(
    models: ModelsResource, build: BuildResource, conversations: Stored, golden_set: Stored
) -> Output:
    """One past exchange that a draft may rest on, also stored with its vector in a LanceDB table.

    Labelled messages, those still to label, their conversations and their near-duplicates are left out.
    """
    columns = ["conversation_id", "text", "context"]
    labels = pd.concat([golden_set.table(part, columns) for part in (None, "to_label")])
    exchanges, turns = conversations.table(), conversations.table("turns")
    folder = build.new_folder("vector_index")
    built = build_index(folder, exchanges, turns, labels, models.encoder)
    reasons = {str(reason): int(count) for reason, count in built.excluded.reason.value_counts().items()}
    return Output(
        built.exchanges,
        parts={"excluded": built.excluded},
        folder=folder,
        facts={
            "exchanges": len(built.exchanges),
            "excluded": len(built.excluded),
            "excluded_by_reason": reasons,
            "similarity_percentiles": built.similarity_percentiles,
        },
        plot={"indexed": len(built.exchanges), **reasons},
    )


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: brand.has_history and brand.has_labels)
def leakage(models: ModelsResource, vector_index: Stored, golden_set: pd.DataFrame) -> Output:
    """One exchange in the stored LanceDB table that gives a labelled message away. There should be none."""
    leaks, exchanges = find_leaks(vector_index.folder, golden_set, models.encoder)
    return Output(leaks, facts={"leaks": len(leaks), "labels": len(golden_set), "exchanges": exchanges})

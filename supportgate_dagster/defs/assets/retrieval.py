"""The index of past exchanges, and its audit."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.store.build import Output


@brand_asset(
    code_version="1",
    deps=["conversations", "golden_set"],
    sources=sources.model("encoder"),
    applies=lambda brand: brand.has_history and brand.has_intents,
    heavy=True,
)
def vector_index(step: Step) -> Output:
    """One past exchange that a draft may rest on, also stored with its vector in a LanceDB table.

    Labelled messages, those still to label, their conversations and their near-duplicates are left out.
    """
    import pandas as pd

    from supportgate_dagster.agent.replies.indexing import build_index

    columns = ["conversation_id", "text", "context"]
    labels = pd.concat([step.build.table("golden_set", part, columns) for part in (None, "to_label")])
    exchanges, turns = step.build.table("conversations"), step.build.table("conversations", "turns")
    folder = step.build.new_folder("vector_index")
    built = build_index(folder, exchanges, turns, labels, step.models.encoder)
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


@brand_asset(
    code_version="1",
    deps=["vector_index", "golden_set"],
    sources=sources.model("encoder"),
    applies=lambda brand: brand.has_history and brand.has_labels,
    heavy=True,
)
def leakage(step: Step) -> Output:
    """One exchange in the stored LanceDB table that gives a labelled message away. There should be none."""
    from supportgate_dagster.knowledge.audit import find_leaks

    labels = step.build.table("golden_set")
    leaks, exchanges = find_leaks(step.build.folder("vector_index"), labels, step.models.encoder)
    return Output(leaks, facts={"leaks": len(leaks), "labels": len(labels), "exchanges": exchanges})

"""What the agent is measured against: simple baselines, and any other agent's recorded answers."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import has_intent_labels, tracked
from supportgate_dagster.labels.taxonomy import load_taxonomy
from supportgate_dagster.store.build import Output, Stored
from supportgate_dagster.store.files import file_digest
from supportgate_dagster.systems.answers import stack
from supportgate_dagster.systems.baselines.escalation import escalation_baselines
from supportgate_dagster.systems.baselines.intents import intent_baselines
from supportgate_dagster.systems.baselines.replies import reply_baselines
from supportgate_dagster.systems.recorded import read_systems


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=has_intent_labels)
def baselines(
    models: ModelsResource,
    golden_set: pd.DataFrame,
    taxonomy: pd.DataFrame,
    vector_index: Stored | None,
    classifier: pd.DataFrame,
) -> Output:
    """One simple baseline's answer to one scored message: an intent, an escalation or a reply."""
    golden, taxonomy = golden_set.dropna(subset="intent"), load_taxonomy(taxonomy)
    scored = golden[golden.scored]
    tables = [
        intent_baselines(golden, taxonomy),
        escalation_baselines(scored, classifier, taxonomy),
    ]
    if vector_index:
        tables.append(reply_baselines(scored, HeldOut.open(vector_index), models.encoder))
    rows = stack(tables)
    return Output(rows, facts={"baselines": rows.system.nunique(), "messages": len(scored)})


@dg.asset
@tracked(
    sources={"systems/": lambda brand: {name: file_digest(p) for name, p in brand.system_files.items()}},
    applies=lambda brand: brand.has_labels and bool(brand.system_files),
)
def systems(brand: BrandResource, golden_set: pd.DataFrame, taxonomy: pd.DataFrame | None) -> Output:
    """One answer of an agent in `systems/` to one labelled message. The facts count unmatched ids."""
    intents = load_taxonomy(taxonomy) if taxonomy is not None else {}
    rows, facts = read_systems(brand.system_files, golden_set, intents)
    return Output(rows, facts=facts, plot={name: own["answered"] for name, own in facts.items()})

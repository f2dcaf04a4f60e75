"""What the agent is measured against: simple baselines, and the team's own systems."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.judgements.splits import subset_rows
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import file_digest
from supportgate_dagster.systems.answers import failures_as_misses, stack
from supportgate_dagster.systems.baselines import escalation_baselines, intent_baselines, reply_baselines
from supportgate_dagster.systems.live import ask_bots
from supportgate_dagster.systems.logs import flagged_conversations
from supportgate_dagster.systems.recorded import read_systems, unmatched
from supportgate_dagster.systems.screening import flagged, screen


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=lambda brand: bool(brand.labels.intent.notna().any()))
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


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        **sources.SCREENING,
        **sources.SUBSET,
        "systems/": lambda brand: {name: file_digest(path) for name, path in brand.system_files.items()},
        **sources.BOTS,
    },
    applies=lambda brand: (brand.has_systems and brand.has_labels) or brand.has_logs,
)
def systems(
    brand: BrandResource,
    models: ModelsResource,
    golden_set: pd.DataFrame | None,
    vector_index: Stored | None,
    taxonomy: pd.DataFrame | None,
    answers: Stored | None,
    logs: pd.DataFrame | None,
) -> Output:
    """One answer of a team's system to one labelled message, with its fit and what our guards found.
    The part `flagged` lists those findings and those in logged conversations, and `previous` has the answers
    of each bot's previous version."""
    in_logs = [] if logs is None else [flagged_conversations(logs)]
    if golden_set is None or not brand.has_labels:
        return Output(stack([]), parts={"flagged": pd.concat(in_logs)})
    intents = load_taxonomy(taxonomy) if taxonomy is not None else {}
    asked = subset_rows(golden_set, brand.home.subset)
    recorded, skipped = read_systems(brand.system_files, intents)
    called, previous = ask_bots(brand, asked, intents)
    given = stack([recorded, called])
    facts = {
        name: unmatched(given[given.system == name], golden_set, intents) | {"skipped": skipped.get(name, {})}
        for name in (*brand.system_files, *brand.settings.systems)
    }
    responder = Responder(
        intents,
        brand.settings.agent,
        models,
        index=None,
        answers=AnswerIndex.open(answers.folder) if answers and answers.facts["indexed"] else None,
        cache=brand.home.cache,
        held_out=HeldOut.open(vector_index) if vector_index else None,
    )
    rows, before = (
        screen(failures_as_misses(each[each.id.isin(golden_set.id)]), asked, responder)
        for each in (given, previous)
    )
    parts = {
        "flagged": pd.concat([flagged(rows, golden_set), *in_logs]),
        "previous": before,
        "asked": asked[["id"]],
    }
    return Output(rows, parts=parts, facts=facts, plot={name: own["answered"] for name, own in facts.items()})

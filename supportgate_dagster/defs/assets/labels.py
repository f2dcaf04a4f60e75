"""What people decide: the intents, and the labelled messages."""

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import labels_digest, load_taxonomy, taxonomy_table
from supportgate_dagster.judgements.golden_set import Pool, build_golden_set
from supportgate_dagster.judgements.splits import count_contradictions
from supportgate_dagster.knowledge.exclusion import exclusions
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.skipped import log_skipped


@dg.asset
@tracked(sources={"intents.toml": lambda brand: brand.taxonomy}, applies=lambda brand: brand.has_intents)
def taxonomy(brand: BrandResource) -> Output:
    """One row is an intent: from intents.toml, or without that file from the labels."""
    rows = taxonomy_table(brand.taxonomy)
    return Output(rows, facts={"intents": len(rows), "sensitive": int(rows.sensitive.sum())})


def _labels(brand: Brand) -> str:
    return labels_digest(brand.labels)


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        sources.GOLDEN: _labels,
        "the brand's systems": lambda brand: brand.needs_no_labels,
        "brand.toml calibration_share": lambda brand: brand.settings.calibration_share,
        "brand.toml labels.random": lambda brand: brand.settings.labels.random,
        "brand.toml sample": lambda brand: brand.settings.sample,
        **sources.agent("sensitive_terms"),
        **sources.model("encoder"),
    },
    applies=lambda brand: brand.has_history or brand.has_agent or brand.has_labels,
    shown_below="to_label",
)
def golden_set(
    brand: BrandResource,
    models: ModelsResource,
    conversations: Stored | None,
    clusters: Stored | None,
    taxonomy: pd.DataFrame | None,
) -> Output:
    """One row is a labelled message, with its fold and role. The part `to_label` is the sample.

    The part `excluded` lists the past exchanges that each of these must not find when it is scored: its own
    conversation and its near-duplicates. A release uses them all.
    """
    intents = load_taxonomy(taxonomy) if taxonomy is not None else {}
    pool = None
    if conversations and clusters:
        turns, unanswered = conversations.table("turns"), conversations.table("unanswered")
        pool = Pool(conversations.table(), turns, clusters.table("members"), unanswered)
    keywords = [word for intent in intents.values() if intent.sensitive for word in intent.keywords]
    guards = Guards(brand.settings.agent, intents, models, brand.home.cache)
    rows, to_label = build_golden_set(
        brand.labels,
        intents,
        pool,
        brand.settings,
        lambda message: guards.is_worth_labelling(message, keywords),
        brand.needs_no_labels,
    )
    parts, hidden = {"to_label": to_label}, {}
    if pool and intents:
        messages = pd.concat(
            [each[["id", "conversation_id", "text", "context"]] for each in (rows, to_label)]
        )
        parts["excluded"] = exclusions(pool.exchanges, pool.turns, messages, models.encoder)
        hidden = parts["excluded"].drop_duplicates("exchange_id").reason.value_counts().to_dict()
    skipped, ignored = brand.labels.attrs.get("skipped", {}), brand.labels.attrs.get("ignored", [])
    log_skipped(f"{brand.name}'s golden file", skipped, ignored)
    return Output(
        rows,
        parts=parts,
        facts={
            "labelled": len(rows),
            "to_label": len(to_label),
            "without_intent": len(brand.labels) - len(rows),
            "ignored_columns": ignored,
            "intents_used": int(rows.intent.nunique()),
            "contradictions": count_contradictions(rows),
            "has_escalation_labels": bool(rows.should_escalate.notna().any()),
            "roles": {
                role: int((rows.role == role).sum()) for role in ("train", "calibration", "test", "unused")
            },
            "skipped": skipped,
            "excluded": sum(hidden.values()),
            "excluded_by_reason": hidden,
        },
        plot={intent: int(count) for intent, count in rows.intent.value_counts().items()},
    )

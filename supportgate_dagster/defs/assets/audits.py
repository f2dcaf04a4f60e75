"""Audits of the labels: whether they are sound, and whether they still stand for the traffic."""

import dagster as dg
import pandas as pd

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.audits.drift import find_drift
from supportgate_dagster.evaluation.audits.labels import (
    audit_labels,
    between_labellers,
    held_out_opinion,
    provisional_reason,
)
from supportgate_dagster.evaluation.audits.live_traffic import live_messages, traffic_version
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.judgements.log import second_opinions
from supportgate_dagster.models.roles import Models
from supportgate_dagster.storage.build import Output, Stored


def _second_opinions(brand: Brand) -> str:
    return str(second_opinions(brand.folder).to_json(orient="values"))


def _file_rows(brand: Brand) -> dict[str, int]:
    """Each label's row number as a spreadsheet shows it."""
    return dict(zip(brand.labels.id.tolist(), brand.labels.index.tolist(), strict=True))


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        **sources.model("encoder"),
        sources.SECOND_OPINIONS: _second_opinions,
        sources.GOLDEN_ROWS: _file_rows,
    },
    applies=lambda brand: brand.has_labels,
)
def label_audit(
    brand: BrandResource,
    models: ModelsResource,
    classifier: pd.DataFrame | None,
    golden_set: pd.DataFrame,
    taxonomy: pd.DataFrame | None,
) -> Output:
    """One row is a label and how likely it is to be wrong, the most suspect first. None is ever edited."""
    golden, reason = golden_set.dropna(subset="intent"), provisional_reason(golden_set)
    provenance = {"provisional": reason is not None, "provisional_reason": reason}
    if golden.empty or taxonomy is None:
        facts = {"healthy": None, "detail": "Only intents are audited, and no label has one.", "suspects": 0}
        rows = golden[["id", "role"]].assign(suspect=False, in_run=False)
        return Output(rows, facts=facts | provenance | {"labelled_twice": 0, "labeller_agreement": None})
    taxonomy = load_taxonomy(taxonomy)
    assessed = golden.copy() if classifier is None else golden.merge(classifier[["id", "probabilities"]])
    assessed["file_row"] = assessed.id.map(_file_rows(brand))
    audit = audit_labels(assessed, sorted(taxonomy), held_out_opinion(assessed, taxonomy, models.encoder))
    labellers = between_labellers(golden, second_opinions(brand.folder))
    twice = labellers[labellers.field == "intent"]
    return Output(
        audit.rows,
        parts={"collapses": audit.collapses, "labellers": labellers},
        facts={
            "healthy": audit.healthy,
            "detail": audit.detail,
            "suspects": audit.to_reread,
            **provenance,
            "labelled_twice": int(twice.n.sum()),
            "labeller_agreement": float(twice.agreement @ twice.n / twice.n.sum()) if len(twice) else None,
        },
        plot=audit.rows.intent[audit.rows.suspect].value_counts().head(15).to_dict(),
    )


def _live_traffic(brand: Brand) -> str | None:
    """A fleet's workers cannot read the server's audit log."""
    return None if brand.home.fleet else traffic_version(brand.home.audit_folder(brand.name))


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={**sources.model("encoder"), sources.LIVE_TRAFFIC: _live_traffic},
    applies=lambda brand: brand.has_labels and (brand.has_history or _live_traffic(brand) is not None),
)
def drift(
    brand: BrandResource, models: ModelsResource, conversations: Stored | None, golden_set: pd.DataFrame
) -> Output:
    """One row is a topic, with its share of the random labels and of the newest traffic: live traffic where
    there is enough, and otherwise the history's."""
    logged = live_messages(brand.home.audit_folder(brand.name))
    live = logged.assign(text=logged.own_text)[["conversation_id", "text", "is_opener", "created_at"]]
    # Live messages stay out of the cache, which has no retention limit.
    found = find_drift(live, golden_set, Models(brand.settings.models, cache=None).encoder, live=True)
    if found.drifted is None and conversations:
        parts = [conversations.table(part, list(live.columns)) for part in (None, "unanswered")]
        found = find_drift(pd.concat(parts), golden_set, models.encoder)
    facts = {"drifted": found.drifted, "detail": found.detail, "shift": found.shift, "p_value": found.p_value}
    return Output(found.topics, facts=facts)

"""Audits of the labels: whether they are sound, and whether they still stand for the traffic."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.labels.log import second_opinions
from supportgate_dagster.store.build import Output


def _second_opinions(brand: Brand) -> str:
    return str(second_opinions(brand.folder).to_json(orient="values"))


def _file_rows(brand: Brand) -> dict[str, int]:
    """Each label's row number as a spreadsheet shows it."""
    return dict(zip(brand.labels.id.tolist(), brand.labels.index.tolist(), strict=True))


@brand_asset(
    code_version="1",
    deps=["classifier", "golden_set", "taxonomy"],
    sources={
        **sources.model("encoder"),
        "second opinions": _second_opinions,
        "golden row numbers": _file_rows,
    },
    applies=lambda brand: brand.has_labels,
    heavy=True,
)
def label_audit(step: Step) -> Output:
    """One label and how likely it is to be wrong, the most suspect first. No label is ever edited."""
    from supportgate_dagster.evaluation.audits.labellers import between_labellers, provisional_reason
    from supportgate_dagster.evaluation.audits.labels import audit_labels
    from supportgate_dagster.evaluation.audits.suspicion import held_out_opinion
    from supportgate_dagster.labels.taxonomy import load_taxonomy

    taxonomy, golden = load_taxonomy(step.build.table("taxonomy")), step.build.table("golden_set")
    assessed = golden.merge(step.build.table("classifier", columns=["id", "probabilities"]))
    assessed["file_row"] = assessed.id.map(_file_rows(step.brand))
    audit = audit_labels(
        assessed, sorted(taxonomy), held_out_opinion(assessed, taxonomy, step.models.encoder)
    )
    labellers = between_labellers(golden, second_opinions(step.brand.folder))
    twice, reason = labellers[labellers.field == "intent"], provisional_reason(golden)
    return Output(
        audit.rows,
        parts={"collapses": audit.collapses, "labellers": labellers},
        facts={
            "healthy": audit.healthy,
            "detail": audit.detail,
            "suspects": int(audit.rows.suspect.sum()),
            "provisional": reason is not None,
            "provisional_reason": reason,
            "labelled_twice": int(twice.n.sum()),
            "labeller_agreement": float(twice.agreement @ twice.n / twice.n.sum()) if len(twice) else None,
        },
        plot=audit.rows.intent[audit.rows.suspect].value_counts().head(15).to_dict(),
    )


@brand_asset(
    code_version="1",
    deps=["conversations", "golden_set"],
    sources=sources.model("encoder"),
    applies=lambda brand: brand.has_history and brand.has_labels,
    heavy=True,
)
def drift(step: Step) -> Output:
    """One topic, with its share of the randomly drawn labels and of the newest traffic."""
    from supportgate_dagster.evaluation.audits.drift import find_drift

    columns = ["conversation_id", "text", "is_opener", "created_at"]
    exchanges = step.build.table("conversations", columns=columns)
    found = find_drift(exchanges, step.build.table("golden_set"), step.models.encoder)
    facts = {"drifted": found.drifted, "detail": found.detail, "shift": found.shift, "p_value": found.p_value}
    return Output(found.topics, facts=facts)

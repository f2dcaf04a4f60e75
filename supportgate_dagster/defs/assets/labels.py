"""What people decide: the intents, and the labelled messages."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.files.skipped import log_skipped
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Output


@brand_asset(
    code_version="1",
    sources={"intents.toml": lambda brand: brand.taxonomy},
    applies=lambda brand: brand.has_intents,
)
def taxonomy(step: Step) -> Output:
    """One row is an intent: from intents.toml, or without that file from the labels."""
    from supportgate_dagster.labels.taxonomy import taxonomy_table

    rows = taxonomy_table(step.brand.taxonomy)
    return Output(rows, facts={"intents": len(rows), "sensitive": int(rows.sensitive.sum())})


def _labels(brand: Brand) -> str:
    from supportgate_dagster.labels.golden import labels_digest

    return labels_digest(brand.labels)


@brand_asset(
    code_version="1",
    deps=["conversations", "clusters", "taxonomy"],
    sources={
        "golden.csv": _labels,
        "brand.toml calibration_share": lambda brand: brand.settings.calibration_share,
        "brand.toml sample": lambda brand: brand.settings.sample,
        **sources.agent("sensitive_terms"),
    },
    applies=lambda brand: brand.has_history or brand.has_intents,
    shown_below="to_label",
)
def golden_set(step: Step) -> Output:
    """One row is a labelled message, with its fold and role. The part `to_label` is the sample."""
    from supportgate_dagster.agent.guards.sensitive import sensitive_content
    from supportgate_dagster.labels.golden_set import Pool, build_golden_set
    from supportgate_dagster.labels.splits import count_contradictions
    from supportgate_dagster.labels.taxonomy import load_taxonomy

    brand, build = step.brand, step.build
    intents = load_taxonomy(build.table("taxonomy")) if build.has("taxonomy") else {}
    pool = None
    if build.has("conversations"):
        pool = Pool(
            build.table("conversations"),
            build.table("conversations", "turns"),
            build.table("clusters", "members"),
        )
    keywords = [word for intent in intents.values() if intent.sensitive for word in intent.keywords]
    terms = (*brand.settings.agent.sensitive_terms, *keywords)
    rows, to_label = build_golden_set(
        brand.labels, intents, pool, brand.settings, lambda message: bool(sensitive_content(message, terms))
    )
    skipped, ignored = brand.labels.attrs.get("skipped", {}), brand.labels.attrs.get("ignored", [])
    log_skipped(f"{brand.name}'s golden file", skipped, ignored)
    return Output(
        rows,
        parts={"to_label": to_label},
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
        },
        plot={intent: int(count) for intent, count in rows.intent.value_counts().items()},
    )

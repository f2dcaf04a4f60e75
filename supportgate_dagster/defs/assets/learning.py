"""The model that is learned from a brand's intents, labels and history."""

from dataclasses import asdict

from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Output


def _trial(brand: Brand) -> int | None:
    """A trial's size changes only what a language model is asked."""
    return None if brand.settings.models.classifier == EMBEDDED else brand.home.trial


@brand_asset(
    code_version="1",
    deps=["taxonomy", "golden_set", "vector_index"],
    sources={
        **sources.model("encoder", "classifier"),
        **sources.agent("language", "wrong_intent_is_unsafe", "cascade_below", "silver_labels"),
        "the trial's size": _trial,
    },
    applies=lambda brand: brand.has_intents,
    heavy=True,
)
def classifier(step: Step) -> Output:
    """One row is a labelled message, as assessed by a model that did not learn from it: intent, confidence,
    risk, and why it is unclassifiable, if it is. The part `silver` is what a language model labelled."""
    from supportgate_dagster.agent.learning import arrays
    from supportgate_dagster.agent.learning.cross_fitting import cross_fit
    from supportgate_dagster.agent.learning.folds import affinity_file
    from supportgate_dagster.agent.learning.rows import classification_rows
    from supportgate_dagster.labels.taxonomy import load_taxonomy

    build, golden = step.build, step.build.table("golden_set")
    fit = cross_fit(
        load_taxonomy(build.table("taxonomy")),
        golden,
        build.optional("vector_index"),
        step.brand.settings.agent,
        step.models,
        _trial(step.brand),
    )
    weights = fit.released.weights()
    return Output(
        classification_rows(golden.id.tolist(), fit.classifications),
        parts={"silver": fit.silver},
        files={"model.npz": fit.released.to_bytes()}
        | {affinity_file(fold): arrays.dump(affinity) for fold, affinity in fit.affinities.items()},
        facts={
            "trained_on": int((golden.role == "train").sum()),
            "silver_labels": len(fit.silver),
            "silver_usage": asdict(fit.silver_usage),
            **weights,
        },
        plot=weights["intent_weights"],
    )

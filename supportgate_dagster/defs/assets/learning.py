"""The model that is learned from a brand's intents, labels and history."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.storage.build import Output


@brand_asset(
    code_version="0",
    deps=["taxonomy", "golden_set", "vector_index"],
    sources=sources.model("encoder", "classifier"),
    applies=lambda brand: brand.has_intents,
    heavy=True,
)
def classifier(step: Step) -> Output:
    """One labelled message, as assessed by a model that did not learn from it."""
    import pandas as pd

    from supportgate_dagster.agent.learning.training import train
    from supportgate_dagster.labels.taxonomy import load_taxonomy
    from supportgate_dagster.messages import messages_of

    taxonomy, golden = load_taxonomy(step.build.table("taxonomy")), step.build.table("golden_set")
    encoder, fitted = step.models.encoder, golden.role == "train"
    files, found = {}, {}
    for fold in [None, *range(5)]:
        held = ~fitted if fold is None else fitted & (golden.fold == fold)
        model = train(taxonomy, golden[fitted & ~held], encoder)
        files["model.npz" if fold is None else f"fold{fold}.npz"] = model.to_bytes()
        found |= dict(zip(golden.id[held], model.assess(messages_of(golden[held]), encoder), strict=True))
    columns = ["id", "intent", "confidence", "risk", "probabilities", "unclassifiable", "error"]
    rows = pd.DataFrame(
        [
            (
                key,
                (a := found[key]).intent,
                a.confidence,
                a.risk,
                list(a.probabilities),
                a.unclassifiable,
                a.error,
            )
            for key in golden.id
        ],
        columns=columns,
    ).assign(seconds=encoder.seconds_per_text, input_tokens=0, output_tokens=0, cost=0.0)
    return Output(rows, files=files)

"""The agent's answers to the golden messages."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.store.build import Output


@brand_asset(
    code_version="1",
    deps=["classifier", "golden_set", "vector_index", "taxonomy"],
    sources={
        **sources.model("encoder", "drafter"),
        **sources.agent("top_k", "max_reply_chars", "sensitive_terms"),
        "the trial's size": lambda brand: brand.home.trial,
    },
    applies=lambda brand: brand.has_labels,
    heavy=True,
)
def predictions(step: Step) -> Output:
    """One row is a golden message, answered by a model that never saw its label: intent, confidence, risk,
    evidence, a draft and the conversations it cites, what the guards found, and each stage's latency."""
    from supportgate_dagster.agent.learning.folds import affinities
    from supportgate_dagster.agent.predict import predict
    from supportgate_dagster.agent.replies.retrieval import PastReplies
    from supportgate_dagster.agent.responder import Responder
    from supportgate_dagster.agent.trial import trial_rows
    from supportgate_dagster.labels.taxonomy import load_taxonomy

    build = step.build
    index = PastReplies.open(build.folder("vector_index")) if build.has("vector_index") else None
    responder = Responder(
        load_taxonomy(build.table("taxonomy")), step.brand.settings.agent, step.models, index
    )
    golden = trial_rows(build.table("golden_set"), step.brand.home.trial)
    rows = predict(responder, golden, build.table("classifier"), affinities(build))
    return Output(
        rows,
        facts={"drafts": int(rows.draft.notna().sum()), "model_errors": int(rows.error.notna().sum())},
        plot=rows.intent.value_counts().to_dict(),
    )

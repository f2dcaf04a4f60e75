"""What the agent is measured against: simple baselines, and any other agent's recorded answers."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.store.build import Output
from supportgate_dagster.store.files import file_digest


@brand_asset(
    code_version="1",
    deps=("golden_set", "taxonomy", "vector_index", "classifier"),
    sources=sources.model("encoder"),
    applies=lambda brand: brand.has_labels,
    heavy=True,
)
def baselines(step: Step) -> Output:
    """One simple baseline's answer to one scored message: an intent, an escalation or a reply."""
    from supportgate_dagster.labels.taxonomy import load_taxonomy
    from supportgate_dagster.systems.answers import stack
    from supportgate_dagster.systems.baselines.escalation import escalation_baselines
    from supportgate_dagster.systems.baselines.intents import intent_baselines

    build = step.build
    golden, taxonomy = build.table("golden_set"), load_taxonomy(build.table("taxonomy"))
    scored = golden[golden.scored]
    tables = [
        intent_baselines(golden, taxonomy),
        escalation_baselines(scored, build.table("classifier"), taxonomy),
    ]
    if (exchanges := build.optional("vector_index")) is not None:
        from supportgate_dagster.agent.replies.retrieval import PastReplies
        from supportgate_dagster.systems.baselines.replies import reply_baselines

        index = PastReplies.open(build.folder("vector_index"))
        tables.append(reply_baselines(scored, exchanges, index, step.models.encoder))
    rows = stack(tables)
    return Output(rows, facts={"baselines": rows.system.nunique(), "messages": len(scored)})


@brand_asset(
    code_version="1",
    deps=("golden_set", "taxonomy"),
    sources={"systems/": lambda brand: {name: file_digest(p) for name, p in brand.system_files.items()}},
    applies=lambda brand: brand.has_labels and bool(brand.system_files),
)
def systems(step: Step) -> Output:
    """One answer of an agent in `systems/` to one labelled message. The facts count unmatched ids."""
    from supportgate_dagster.labels.taxonomy import load_taxonomy
    from supportgate_dagster.systems.recorded import read_systems

    intents = load_taxonomy(step.build.table("taxonomy"))
    rows, facts = read_systems(step.brand.system_files, step.build.table("golden_set"), intents)
    return Output(rows, facts=facts, plot={name: own["answered"] for name, own in facts.items()})

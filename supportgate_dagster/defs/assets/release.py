"""The candidate that the gates check, and its release."""

from supportgate_dagster.core.errors import GateError, SupportgateError
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.release.bundle import candidate_bundle
from supportgate_dagster.release.registry import Releases
from supportgate_dagster.store.build import Output


@brand_asset(
    code_version="1",
    deps=[
        *("conversations", "taxonomy", "golden_set", "vector_index", "classifier", "predictions"),
        *("policy", "bootstrap_metrics", "gates"),
    ],
    sources={
        **sources.model("encoder", "classifier", "drafter"),
        "brand.toml [agent]": lambda brand: brand.settings.agent,
    },
    applies=lambda brand: brand.has_intents,
)
def candidate(step: Step) -> Output:
    """The one row is the latest build as a bundle that can answer messages, whatever its gates said.
    The gates are this asset's checks."""
    from supportgate_dagster.release.assemble import assemble_candidate

    return assemble_candidate(step.brand, step.build, step.version)


@brand_asset(
    code_version="1",
    deps=["candidate"],
    applies=lambda brand: brand.has_labels and not brand.home.trial,
    damage=lambda brand, manifest: Releases(brand.home, brand.name).damage(manifest.facts["id"]),
)
def release(step: Step) -> Output:
    """The one row is the newest release: an immutable copy of a candidate that passed every blocking gate."""
    import pandas as pd

    from supportgate_dagster.defs.staleness import status

    home, name = step.brand.home, step.brand.name
    # A blocking check holds for one run only, so this asset looks for itself, at the files as they are now.
    [state] = [state for state in status(home.brand(name), only="candidate") if state.asset == "candidate"]
    if state.state != "fresh":
        raise SupportgateError(f"not released: the candidate is stale ({state.cause}). Run it again.")
    bundle = candidate_bundle(home, name)
    if not bundle.facts["passed"]:
        raise GateError(f"{name}: {bundle.facts['verdict']}")
    Releases(home, name).publish(bundle, keep=step.brand.settings.keep_releases)
    summary = {"id": bundle.id, "verdict": bundle.facts["verdict"], "index": bundle.spec.index}
    return Output(pd.DataFrame([summary]), facts=summary)

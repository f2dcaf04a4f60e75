"""The candidate that the gates check, and its release."""

import dagster as dg
import pandas as pd

from supportgate_dagster.core.errors import GateError
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.resources import (
    BrandResource,
    BuildResource,
    TeamChecksResource,
)
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.live.release.assemble import assemble_candidate
from supportgate_dagster.live.release.bundle import candidate_bundle
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.live.release.settling import settle
from supportgate_dagster.storage.build import Output


@dg.asset(
    deps=[
        *("conversations", "taxonomy", "golden_set", "vector_index", "answers", "classifier", "predictions"),
        *("policy", "bootstrap_metrics", "gates", "lessons", "decisions", "replies", "trials"),
    ]
)
@tracked(
    sources={
        **sources.model("encoder", "classifier", "drafter"),
        **sources.RULES,
        "brand.toml [agent]": lambda brand: brand.settings.agent,
    },
    applies=lambda brand: brand.has_agent,
    needs_fresh_parents=True,
)
def candidate(brand: BrandResource, build: BuildResource) -> Output:
    """The one row is the latest build as a bundle that can answer messages, whatever its gates said.
    The gates are this asset's checks."""
    return assemble_candidate(brand, build)


@dg.asset(deps=["candidate"])
@tracked(
    applies=lambda brand: brand.has_release and not brand.home.subset,
    damage=lambda brand, manifest: Releases(brand.home, brand.name).damage(manifest.facts["id"]),
    needs_fresh_parents=True,
)
def release(brand: BrandResource, team_checks: TeamChecksResource) -> Output:
    """The one row is the newest release: an immutable copy of a candidate that passed every blocking gate."""
    home, name = brand.home, brand.name
    bundle = candidate_bundle(home, name)
    if not bundle.facts["passed"]:
        raise GateError(f"{name}: {bundle.facts['verdict']}")
    for check, result in team_checks.items():
        if not (result.is_met or result.warns_only):
            raise GateError(f"not released: {check} failed. {result.detail}")
    Releases(home, name).publish(bundle, keep=brand.settings.keep_releases)
    settle(home, name)
    summary = {"id": bundle.id, "verdict": bundle.facts["verdict"], "index": bundle.spec.index}
    return Output(pd.DataFrame([summary]), facts=summary)

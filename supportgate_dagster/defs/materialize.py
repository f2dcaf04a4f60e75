"""Calls an asset's function for one brand, and notes what it was built from."""

import asyncio
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from types import NoneType
from typing import Any, get_args

import dagster as dg
import pandas as pd

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.brand import EMBEDDED, LOCAL
from supportgate_dagster.defs.catalog import BrandAsset, catalog, lineage
from supportgate_dagster.defs.resources import TeamChecks
from supportgate_dagster.defs.returned import as_output
from supportgate_dagster.defs.sources import LIVE_TRAFFIC, PEOPLES_WORK, SPOT_CHECKS, model
from supportgate_dagster.defs.staleness import CODE, current_inputs, status
from supportgate_dagster.defs.tracking import LOCKED_TAG
from supportgate_dagster.evaluation.gates.gate import Result
from supportgate_dagster.home.brand import SYSTEMS_ONLY, Brand
from supportgate_dagster.models.memo import remembering
from supportgate_dagster.models.roles import Models
from supportgate_dagster.models.usage import record_path, recording
from supportgate_dagster.storage.build import OWNERS, Build, Output, Stored
from supportgate_dagster.storage.files import fingerprint, write_atomically


@dataclass(frozen=True)
class Computed:
    """What the IO manager stores."""

    version: str
    inputs: Mapping[str, str]
    output: Output | None  # None where this run has stored it already: a queue may deliver a step twice


@contextmanager
def computing(asset: BrandAsset, brand: Brand, run: str, context: Any = None) -> Iterator[Computed | None]:
    """None where the asset does not apply to this brand. The lock is held until the caller has stored it."""
    build, graph = Build(brand.home.build_folder(brand.name)), catalog(brand.home)
    # On a fleet the launcher holds the brand's lock for the whole run, from another process.
    with brand.home.lock(f"{brand.name}.{asset.name}" if brand.home.fleet else brand.name):
        if not asset.applies(brand):
            yield None
        elif (built := build.manifest(asset.name)) and built.run == run:
            yield Computed(built.version, built.inputs, None)
        else:
            log.info("%s: building %s", brand.name, asset.name)
            applying = {name: graph[name].applies(brand) for name in asset.deps}
            parents = {name: build.require(name) for name in asset.deps if applying[name]}
            if asset.tracking.needs_fresh_parents:
                _require_fresh_parents(asset, brand, bool(context and LOCKED_TAG in context.run.tags))
                applying = _upstream(asset, brand, graph)
            # Taken before the work, so that a file edited meanwhile leaves the asset stale.
            inputs = current_inputs(asset, brand, parents)
            version = fingerprint([asset.name, inputs])
            if asset.tracking.incremental:
                same_code = built is not None and built.inputs.get(CODE) == asset.code_version
                applying[asset.name] = bool(built and same_code and not build.damage(built))
            view = Build(build.root, applying, version)
            with (
                recording(record_path(build.root, asset.name), version),
                remembering(build.memo_path(asset.name), _memo_scope(asset, brand)),
            ):
                output = as_output(call(asset, brand, view, run, context))
            yield Computed(version, inputs, output)


def _memo_scope(asset: BrandAsset, brand: Brand) -> str | None:
    """Only the steps that read texts have a memo, and none with a served encoder, which can change unseen."""
    encoder = brand.settings.models.encoder
    if not (asset.heavy and (encoder == EMBEDDED or encoder.startswith(LOCAL))):
        return None
    return fingerprint([asset.code_version, [read(brand) for read in model("encoder").values()]])


def _upstream(asset: BrandAsset, brand: Brand, graph: Mapping[str, BrandAsset]) -> dict[str, bool]:
    """Each ancestor, and whether the step may read it. Fresh parents vouch for all that they were built from,
    since a change in any of it changes their versions."""
    vouched = set(asset.deps)
    for name in reversed([*graph]):  # children first
        if name in vouched and graph[name].applies(brand):
            vouched.update(graph[name].deps)
    return {name: name in vouched and graph[name].applies(brand) for name in lineage(asset.name, graph)}


def materialize(asset: BrandAsset, brand: Brand, run: str) -> None:
    """Build and store one asset with no Dagster run around it, which saves tests and benchmarks its time."""
    with computing(asset, brand, run) as computed:
        store(Build(brand.home.build_folder(brand.name)), asset.name, computed, run)


def store(build: Build, asset: str, computed: Computed | None, run: str) -> None:
    if computed is None:
        build.discard(asset)
    elif computed.output and not build.keep_if_same(asset, computed.output, computed.version, run):
        build.save(asset, computed.output, computed.version, computed.inputs, run)


def call(asset: BrandAsset, brand: Brand, build: Build, run: str, context: Any) -> Any:
    def argument(name: str, kind: Any) -> Any:
        if (parent := asset.arguments.get(name)) in OWNERS:
            rows = build.optional(OWNERS[parent], parent)
            return pd.DataFrame() if rows is None and NoneType not in get_args(kind) else rows
        if parent:
            if not build.has(parent) and not catalog(brand.home)[parent].applies(brand):
                return None
            return Stored(build, parent) if Stored in (kind, *get_args(kind)) else build.table(parent)
        if kind is Models:
            return _models(brand, run)
        if kind is TeamChecks:
            return _run_checks(asset, brand, run, context)
        if kind in (Brand, Build):
            return brand if kind is Brand else build
        return context if name.strip("_") in ("context", "") else getattr(context.resources, name)

    returned = asset.function(
        **{name: argument(name, kind) for name, kind in asset.types.items() if name != "return"}
    )
    if inspect.isgenerator(returned) and not asset.definition.keys:
        return next(returned)  # a check may yield its result
    return asyncio.run(returned) if inspect.iscoroutine(returned) else returned


def _run_checks(asset: BrandAsset, brand: Brand, run: str, context: Any) -> TeamChecks:
    build, found = Build(brand.home.build_folder(brand.name)), TeamChecks()
    for check in filter(lambda each: each.applies(brand), asset.checks):
        result: dg.AssetCheckResult = call(check, brand, build, run, context)
        about = result.description or next(iter(check.definition.check_specs)).description
        detail = [
            about or "A check in extensions.py.",
            *(f"{key}: {x.value}." for key, x in result.metadata.items()),
        ]
        warns = result.severity == dg.AssetCheckSeverity.WARN
        found[check.name] = Result(
            "passed" if result.passed else "failed", " ".join(detail), warns_only=warns
        )
    return found


@lru_cache(maxsize=1)
def _models(brand: Brand, run: str) -> Models:
    return Models(brand.settings.models, brand.home.cache, run)


def _require_fresh_parents(asset: BrandAsset, brand: Brand, began_with_all_stale: bool) -> None:
    """Dagster lets any asset be materialized alone, and a blocking check holds for one run only.

    Messages, labels and reviews keep coming during a run. They belong to the next, but a setting does not.
    """
    today = brand.home.brand(brand.name) if asset.name == "release" else brand
    ignoring = (LIVE_TRAFFIC, SPOT_CHECKS, *(PEOPLES_WORK if began_with_all_stale else ()))
    for state in status(today, only=asset.name, ignoring=ignoring):
        if state.asset in asset.deps and state.state != "fresh":
            raise SupportgateError(
                f"{asset.name} was not built, since {state.asset} is {state.state} ({state.cause}). "
                f"Run the `refresh` job, or `supportgate run {brand.name}`."
            )


def choose_scope(brand: Brand, systems_only: bool) -> None:
    """Gating a team's system builds no agent of ours. One that exists is kept up to date, as its rival."""
    build = Build(brand.home.build_folder(brand.name))
    if systems_only and not (build.has("policy") or brand.home.releases_folder(brand.name).exists()):
        write_atomically(build.root / SYSTEMS_ONLY, b"")
    else:
        (build.root / SYSTEMS_ONLY).unlink(missing_ok=True)


def discard_inapplicable(brand: Brand) -> None:
    """Remove outputs that the brand has outgrown, such as metrics once its labels are gone, and those of
    assets that no longer exist."""
    build, graph = Build(brand.home.build_folder(brand.name)), catalog(brand.home)
    for name in build.assets():
        if name not in graph or not graph[name].applies(brand):
            build.discard(name)

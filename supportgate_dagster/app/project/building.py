"""The parts of `Project` that need Dagster: running, and reading what is built."""

import multiprocessing
import os
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.core.errors import GateError, InputError, Outcome, Problem
from supportgate_dagster.core.progress import ToStderr, log
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.rebuild import rebuild
from supportgate_dagster.defs.staleness import AssetState, status
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.report.ci import unmet_demands
from supportgate_dagster.storage.build import Build


def rebuild_all(home: Home, names: list[str], system: str | None, require: str | None) -> Iterator[Outcome]:
    run = partial(_run, system=system, require=require)
    if home.fleet is None or home.subset:
        yield from (run(home, name) for name in names)
        return
    # Each run is steered by a process of its own, since Dagster handles Ctrl-C only in a main thread.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(home.fleet.runs.brands_at_once, spawn, _start_launcher, (home.root,)) as pool:
        yield from pool.map(run, [Home(home.root)] * len(names), names)


def _run(home: Home, name: str, system: str | None, require: str | None) -> Outcome:
    outcome = rebuild(home, name, system=system)
    if outcome.exit_code:
        return outcome
    unmet = unmet_demands(home.brand(name).build, system, require)
    return replace(outcome, problems=[Problem(GateError.exit_code, why) for _, _, why in unmet])


def status_rows(brand: Brand) -> list[dict[str, Any]]:
    return [{"brand": brand.name, **asdict(state)} for state in status(brand)]


def has_changed(brand: Brand) -> bool:
    """Whether a run is due for more than the reviews, ratings and live messages that come all day.

    What a failed gate keeps from being built does not count, since another run would not build it either.
    """
    passed, graph = brand.build.facts("gates").get("passed"), catalog(brand.home)
    daily = sources.REVIEWS_FILE, sources.RATINGS, sources.SPOT_CHECKS, sources.LIVE_TRAFFIC
    due = [each.asset for each in status(brand, ignoring=daily) if each.state != "fresh"]
    return any(passed or "release" not in lineage(asset, graph) for asset in due)


def read_table(brand: Brand, asset: str) -> pd.DataFrame:
    build, graph = brand.build, catalog(brand.home)
    name, _, part = asset.partition(".")
    if name not in graph:
        parts = [each for owner in graph if (manifest := build.manifest(owner)) for each in manifest.parts]
        if asset in parts:
            name, part = _owner_of(asset, build, graph), asset
        elif name not in parts and (rows := build.optional(name, part or None)) is not None:
            log.warning("%s is stale: it is no longer an asset, and the next run replaces it", name)
            rows.attrs["parts"] = []
            return rows
        else:
            name, part = _owner_of(name, build, graph), part or name
    try:
        state = next((state for state in status(brand, only=name) if state.asset == name), None)
    except InputError as error:  # what was built is still worth seeing while a file is being mended
        state = AssetState(name, "stale" if build.has(name) else "missing", str(error))
    if state is None:
        raise InputError(
            f"{name} does not apply to {brand.name}, which lacks the files that it is built from."
        )
    if state.state == "missing":
        raise InputError(
            f"{brand.name} has no {name} ({state.cause}). Build it with `supportgate run {brand.name}`."
        )
    parts = [f"{name}.{each}" for each in build.require(name).parts]
    if part and f"{name}.{part}" not in parts:
        raise InputError(f"There is no table '{asset}'. Tables: {', '.join([name, *parts])}.")
    if state.state == "stale":
        log.warning("%s is stale: %s", name, state.cause)
    rows = build.table(name, part or None)
    if not part and (below := graph[name].tracking.shown_below):
        rows = pd.concat([rows.convert_dtypes(), build.table(name, below).convert_dtypes()])
    rows.attrs["parts"] = [] if part else parts
    return rows


def _owner_of(part: str, build: Build, assets: Collection[str]) -> str:
    """A part may be named without its asset, where only one asset has it."""
    owners = [name for name in assets if (manifest := build.manifest(name)) and part in manifest.parts]
    if len(owners) > 1:
        raise InputError(f"Say which: {', '.join(f'{name}.{part}' for name in owners)}.")
    if not owners:
        raise InputError(
            f"There is no asset '{part}', and {build.root.name} has built no part of that name. "
            f"Assets: {', '.join(assets)}."
        )
    return owners[0]


def _start_launcher(root: Path) -> None:
    os.environ["SUPPORTGATE_HOME"] = str(root)
    log.addHandler(ToStderr())

"""`evaluate`: a function's metrics and verdict, for a notebook or a test, with no home to keep."""

import os
import uuid
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import tomlkit
from upath import UPath

from supportgate_dagster.bots.function import lent
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.intents import IntentsFile
from supportgate_dagster.core.settings.toml_file import read_toml
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.judgements.converting import convert_labels
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import remove_tree

BRAND, SYSTEM = "labels", "system"
Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    verdict: str  # go, with_review or no_go
    reason: str
    metrics: pd.DataFrame = field(repr=False)  # metric, value, low, high, n and note, indexed by metric
    flagged: pd.DataFrame = field(repr=False)  # what the guards found in its replies
    to_review: pd.DataFrame = field(repr=False)  # add the column `ok`, and pass it back as `reviews`

    def __getitem__(self, metric: str) -> float:
        return float(self.metrics.value[metric])


class _InMemory(Home):
    """Nobody else can reach it, so it needs no lock."""

    def lock(self, name: str) -> AbstractContextManager[object]:
        return nullcontext()


@dataclass(frozen=True)
class _Given(Brand):
    tables: Mapping[str, Path] = field(compare=False)

    def table_file(self, stem: str) -> Path | None:
        return self.tables.get(stem)


def evaluate(
    system: Callable[[dict[str, Any]], Any],
    labels: Table,
    *,
    reviews: Table | None = None,
    intents: str | os.PathLike[str] | None = None,
    answers: str | os.PathLike[str] | None = None,
    random: bool = False,
    thresholds: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Measure a function on labelled messages, exactly as `run --system` would.

    It is called with `{id, text, subject, context}`, and returns a reply, or a dict with any of `reply`,
    `intent`, `confidence`, `escalate`, `evidence` and `calls`. `random` states that the labels were drawn at
    random from real traffic, without which there is no `go`. `thresholds` holds the tables of
    `thresholds.toml`. The same assets are built, in memory.
    """
    root: Any = UPath(f"memory://supportgate-{uuid.uuid4().hex}")
    folder = root / "brands" / BRAND
    try:
        with lent(system) as reference:
            settings = {"labels": {"random": random}, "systems": {SYSTEM: {"python": reference}}}
            (folder / "brand.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
            (folder / "thresholds.toml").write_text(tomlkit.dumps(thresholds or {}), encoding="utf-8")
            if not isinstance(labels, pd.DataFrame) and (converted := convert_labels(Path(labels))):
                converted.write_labels(folder)
                labels = folder / "golden.csv"
            given = {"golden": labels, "reviews": reviews}
            tables = {
                stem: _as_file(rows, folder / f"{stem}.jsonl")
                for stem, rows in given.items()
                if rows is not None
            }
            brand = _Given(BRAND, folder, _InMemory(root), tables)
            vars(brand).update(  # in place of what a brand reads from its folder
                intents=read_toml(_as_file(intents), IntentsFile).root if intents else {},
                answer_sources=[_as_file(answers)] if answers else [],
                has_answers=bool(answers),
                gates_systems_only=True,
            )
            if not brand.has_labels:
                raise InputError("The labels hold no labelled message.")
            for state in status(brand):
                if state.asset in lineage("verdict") | lineage("reviews"):
                    materialize(catalog()[state.asset], brand, run="evaluate")
            return _read(brand.build)
    finally:
        remove_tree(root)


def _as_file(given: Table, in_memory: Any = None) -> Any:
    if isinstance(given, pd.DataFrame):
        in_memory.write_text(given.to_json(orient="records", lines=True, force_ascii=False), encoding="utf-8")
        return in_memory
    if not (path := given if isinstance(given, UPath) else Path(given)).exists():
        raise InputError(f"{path} does not exist.")
    return path


def _read(build: Build) -> Evaluation:
    def own(asset: str, part: str | None = None) -> pd.DataFrame:
        rows = build.table(asset, part)
        return rows[rows.system == SYSTEM].drop(columns="system").reset_index(drop=True)

    verdict, metrics = own("verdict").iloc[0], own("bootstrap_metrics")
    metrics = metrics.set_index("metric", drop=False).rename_axis(None)
    return Evaluation(
        verdict.verdict, verdict.reason, metrics, own("systems", "flagged"), own("reviews", "to_review")
    )

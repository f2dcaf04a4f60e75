"""`evaluate`: a function's metrics and verdict, for a notebook or a test, with no home to keep."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import tomlkit

from supportgate_dagster.bots.function import lent
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.materialize import choose_scope, materialize
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.home.brand import Home
from supportgate_dagster.home.create import NewBrand, add_brand
from supportgate_dagster.storage.build import Build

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
    `intent`, `confidence`, `escalate` and `evidence`. `random` states that the labels were drawn at random
    from real traffic, without which there is no `go`. `thresholds` holds the tables of `thresholds.toml`.
    """
    with tempfile.TemporaryDirectory() as folder, lent(system) as reference:
        home = Home(Path(folder))
        golden = _as_file(labels, home.root / "labels.jsonl")
        new = NewBrand(
            BRAND,
            golden=golden,
            reviews=None if reviews is None else _as_file(reviews, home.root / "reviews.jsonl"),
            intents=Path(intents) if intents else None,
            answers=[Path(answers)] if answers else [],
        )
        made = add_brand(home, new, validate=lambda _: None)
        settings = tomlkit.parse((made / "brand.toml").read_text(encoding="utf-8"))
        settings.update(labels={"random": random}, systems={SYSTEM: {"python": reference}})
        (made / "brand.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
        (made / "thresholds.toml").write_text(tomlkit.dumps(thresholds or {}), encoding="utf-8")
        choose_scope(home.brand(BRAND), systems_only=True)
        if not (brand := home.brand(BRAND)).has_labels:
            raise InputError("The labels hold no labelled message.")
        for state in status(brand):
            if state.asset in lineage("verdict") | lineage("reviews"):
                materialize(catalog()[state.asset], brand, run="evaluate")
        return _read(Build(home.build_folder(BRAND)))


def _as_file(table: Table, path: Path) -> Path:
    if not isinstance(table, pd.DataFrame):
        return Path(table)
    table.to_json(path, orient="records", lines=True, force_ascii=False)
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

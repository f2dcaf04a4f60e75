"""Each run's metrics, kept so that a brand has a trend: one small Parquet file for each data version."""

from datetime import UTC, datetime

import pandas as pd
from upath import UPath

from supportgate_dagster.evaluation.metrics import metric_table
from supportgate_dagster.storage.build import parquet_bytes, read_parquet
from supportgate_dagster.storage.files import list_files, write_atomically


def record_run(folder: UPath, version: str, metrics: pd.DataFrame, passed: bool) -> None:
    """Building the same version again replaces its entry, so a retried run is not counted twice."""
    write_atomically(folder / f"{version}.parquet", parquet_bytes(_stamped(metrics, version, passed)))


def read_trend(folder: UPath) -> pd.DataFrame:
    """The rows of `bootstrap_metrics` from every run, oldest first, with `time`, `version` and `passed`."""
    runs = [read_parquet(folder / name) for name in list_files(folder) if name.endswith(".parquet")]
    if not runs:
        return _stamped(metric_table([]).assign(note=""), "", passed=False)
    return pd.concat(runs).sort_values("time", kind="stable", ignore_index=True)


def _stamped(metrics: pd.DataFrame, version: str, passed: bool) -> pd.DataFrame:
    return metrics.assign(time=datetime.now(UTC), version=version, passed=passed)

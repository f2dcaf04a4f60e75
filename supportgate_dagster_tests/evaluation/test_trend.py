from upath import UPath

from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import metric_table
from supportgate_dagster.evaluation.trend import read_trend, record_run


def record(folder, versions):
    for number, version in enumerate(versions):
        record_run(folder, version, metric_table([("agent", "auto_rate", Estimate(number))]), passed=True)


def test_a_retry_replaces_its_run_and_a_return_to_old_settings_is_a_new_one(tmp_path):
    record(folder := UPath(tmp_path), "baab")
    assert read_trend(folder)[["version", "value"]].values.tolist() == [["b", 0], ["a", 2], ["b", 3]]
    assert read_trend(folder, runs=2).value.tolist() == [2, 3]


def test_no_run_and_a_damaged_run_are_no_error(tmp_path):
    folder = UPath(tmp_path)
    assert read_trend(folder).empty
    record(folder, "ab")
    min(tmp_path.glob("*.parquet")).write_bytes(b"cut short")
    assert read_trend(folder).version.tolist() == ["b"]

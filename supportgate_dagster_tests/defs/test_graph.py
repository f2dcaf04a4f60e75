import ast
from itertools import pairwise
from pathlib import Path

import dagster as dg
import pytest

import supportgate_dagster
from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.defs.automation import build_definitions
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.instance import open_instance
from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.storage.build import Build
from supportgate_dagster_tests.homes import BRAND, DEMOS, OTHER, downstream, set_key, states

CONTRACT = [
    *("raw_tweets", "conversations", "clusters", "golden_set", "predictions"),
    *("decisions", "bootstrap_metrics", "report"),
]


@pytest.fixture(scope="module")
def repository(demo_home):
    return build_definitions(demo_home).get_repository_def()


def test_the_graph_has_the_contracts_lineage():
    for parent, child in pairwise(CONTRACT):
        assert parent in lineage(child)
    assert "vector_index" in lineage("predictions")
    assert lineage("vector_index") == {"raw_tweets", "conversations", "past_replies", "vector_index"}
    assert {"judge_scores", "policy"} <= lineage("bootstrap_metrics") <= lineage("release")
    assert "release" not in lineage("report")


def test_a_verdict_rests_on_trials_of_traffic_and_what_teaches_does_not():
    for parent, child in pairwise(["traffic", "replies", "trials", "verdict"]):
        assert parent in lineage(child)
    assert "lessons" in lineage("replies") & lineage("predictions")
    assert lineage("lessons").isdisjoint({"traffic", "policy", "trials"})


def stale_after(source):
    return set().union(
        *(downstream(name) for name, each in catalog().items() if source in each.tracking.sources)
    )


def test_no_model_work_is_downstream_of_thresholds_but_for_newly_drawn_messages():
    after_gates = {"gates", "trials", "reviews", "verdict", "candidate", "release", "report"}
    assert stale_after("thresholds.toml gates.min_intent_macro_f1") == after_gates
    stale, checking = stale_after("thresholds.toml policy.missed_cost"), {"scenarios", "reply_checks"}
    assert stale == {"policy", "decisions", "replies", "bootstrap_metrics", *after_gates, *checking}
    assert {name for name in stale if catalog()[name].heavy} == {"replies", *checking}


def test_every_threshold_is_an_input_of_some_asset():
    for section, values in Thresholds().model_dump().items():
        for key in values:
            assert "report" in stale_after(f"thresholds.toml {section}.{key}")


def test_jobs_schedules_and_sensors(repository):
    assert {"build", "refresh", "mark_stale"} <= set(repository.job_names)
    assert {schedule.name for schedule in repository.schedule_defs} == {f"nightly_{name}" for name in DEMOS}
    assert [sensor.name for sensor in repository.sensor_defs] == ["staleness"]
    assert all(each.default_status.value == "RUNNING" for each in repository.schedule_defs)


def test_every_asset_is_described_and_partitioned_by_brand(repository):
    for name in catalog():
        node = repository.asset_graph.get(dg.AssetKey(name))
        assert node.description, name
        assert node.partitions_def.get_partition_keys() == DEMOS


def test_every_gate_is_a_check(repository):
    checks = {key.name for key in repository.asset_graph.asset_check_keys}
    assert checks == {*(gate.name for gate in GATES), "early_diagnosis", "up_to_date"}


def test_the_clis_runs_are_in_dagsters_instance_with_versions_and_metadata(demo_home):
    instance, build = open_instance(demo_home), Build(demo_home.build_folder(OTHER))
    assert not instance.telemetry_enabled
    for name in (row["asset"] for row in states(demo_home, OTHER)):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(name), asset_partitions=[OTHER])
        event = instance.fetch_materializations(wanted, limit=1).records[0].asset_materialization
        assert event.tags["dagster/data_version"] == build.require(name).version
        assert event.metadata["dagster/row_count"].value == len(build.table(name))


def test_the_schedule_follows_brand_toml_and_a_broken_brand_leaves_the_others_loading(home):
    set_key(home, BRAND, "brand.toml", "nightly", "23:45")
    (home.brand_folder(OTHER) / "brand.toml").write_text("nightly = ")
    repository = build_definitions(home).get_repository_def()
    schedule = repository.get_schedule_def(f"nightly_{BRAND}")
    assert schedule.cron_schedule == "45 23 * * *"
    [request] = schedule.evaluate_tick(dg.build_schedule_context(repository_def=repository)).run_requests
    assert (request.partition_key, schedule.job_name) == (BRAND, "refresh")


def test_only_the_wiring_imports_dagster():
    package = Path(supportgate_dagster.__file__).parent
    importers = set()
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if any(module.startswith("dagster") for module in modules):
                importers.add(path.relative_to(package).parts[0])
    assert importers == {"defs", "definitions.py"}

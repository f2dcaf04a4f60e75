import os
import signal
import subprocess
import threading
from pathlib import Path

import dagster as dg
import pytest

from supportgate_dagster.app.project.api import Project
from supportgate_dagster.defs.automation import build_definitions
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.instance import open_instance
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.erasure.traces import traces
from supportgate_dagster_tests.homes import (
    BRAND,
    LOGGED,
    MAIL,
    OTHER,
    metrics,
    release_id,
    rows,
    run,
    set_key,
    states,
    triage,
    unfresh,
)
from supportgate_dagster_tests.models.fake_server import FakeServer, hang
from supportgate_dagster_tests.processes import kill, serving, started

pytestmark = pytest.mark.fleet


def events(fleet):
    """Every run's events, oldest first."""
    instance = open_instance(fleet.home)
    entries = [entry for run_id in instance.get_run_ids() for entry in instance.all_logs(run_id)]
    return [
        entry.dagster_event for entry in sorted(entries, key=lambda e: e.timestamp) if entry.dagster_event
    ]


def deliveries(fleet):
    """(step, worker) for each step that a worker took."""
    return [
        (event.step_key, worker.value.partition("@")[0])
        for event in events(fleet)
        if event.is_engine_event and (worker := event.engine_event_data.metadata.get("Celery worker"))
    ]


def test_two_workers_build_the_demo_brands_with_the_embedded_runs_metrics(fleet, embedded):
    assert fleet.first_run.exit_code == run(embedded).exit_code, fleet.first_run.output
    assert len(fleet.home.brand_names()) == 4
    assert states(fleet.home) == states(embedded)
    for brand in fleet.home.brand_names():
        if brand == LOGGED:  # it has no labels to measure on
            assert rows(fleet.home, brand, "verdict") == rows(embedded, brand, "verdict")
        else:
            assert metrics(fleet.home, brand) == metrics(embedded, brand)
    index = (fleet.home.store / "reports" / "index.html").read_text()
    assert all(brand in index for brand in fleet.home.brand_names())
    assert {worker for _, worker in deliveries(fleet)} == {"first", "second"}


def test_no_worker_writes_to_its_home_and_the_launcher_stores_no_asset(fleet):
    for name in fleet.workers:
        assert {path.name for path in (fleet.folder / name).iterdir()} == {"brands", "fleet.toml"}
    assert not list(fleet.home.root.rglob("*.parquet"))


def test_model_steps_have_their_own_queue_and_limit(fleet):
    sent = {event.step_key: event.message for event in events(fleet) if "Submitting" in (event.message or "")}
    for name, asset in catalog().items():
        assert name not in sent or sent[name].endswith('"models".' if asset.heavy else '"light".')
    assert {"predictions", "policy"} <= sent.keys()
    assert open_instance(fleet.home).event_log_storage.get_concurrency_info("models").slot_count == 2
    assert build_definitions(fleet.home).get_assets_def("predictions").op.pool == "models"


def test_serve_answers_from_the_bucket_as_on_one_machine(fleet, embedded):
    [expected] = triage(embedded, BRAND, {"text": "How do I change the playback speed?"})
    with serving(fleet.home.root, BRAND) as ask:
        answer = ask(expected["text"])
    assert all(answer[key] == expected[key] for key in ("intent", "risk", "draft", "escalate", "fired"))


def test_a_mail_desks_articles_answer_from_the_bucket_and_a_pause_reaches_every_machine(fleet, embedded):
    question = {"text": "How long does delivery take?"}
    [expected], [answer] = (triage(home, MAIL, question) for home in (embedded, fleet.home))
    assert (answer["answer_id"], answer["draft"]) == (expected["answer_id"], expected["draft"])
    assert answer["source"] == "answer"
    other_machine = Project(fleet.folder / "first")
    Project(fleet.home).pause(MAIL)
    assert other_machine.live(MAIL).pause
    Project(fleet.home).resume(MAIL)
    assert not other_machine.live(MAIL).pause


def test_the_servers_audit_log_makes_nothing_stale_that_workers_could_not_rebuild(fleet):
    folder = fleet.home.audit_folder(BRAND)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "2026-01-05.jsonl").write_text("\n" * 100_000)
    assert unfresh(fleet.home, BRAND) == {}


def test_a_threshold_marks_the_same_assets_stale_and_the_nightly_job_meets_the_gate(
    fleet, embedded, monkeypatch
):
    kept, setting = release_id(fleet.home, OTHER), ("thresholds.toml", "gates.min_intent_macro_f1", 0.99)
    set_key(embedded, OTHER, *setting)
    set_key(fleet.home, OTHER, *setting)
    assert states(fleet.home) == states(embedded)
    assert "release" in unfresh(fleet.home, OTHER)

    behind = run(fleet.home, OTHER)  # the workers' copies still have the old threshold
    assert behind.exit_code == 2

    fleet.set_key(OTHER, *setting)
    monkeypatch.setenv("SUPPORTGATE_HOME", str(fleet.home.root))
    repository = build_definitions(fleet.home).get_repository_def()
    schedule = repository.get_schedule_def(f"nightly_{OTHER}")
    [request] = schedule.evaluate_tick(dg.build_schedule_context(repository_def=repository)).run_requests
    night = repository.get_job(schedule.job_name).execute_in_process(
        instance=open_instance(fleet.home), partition_key=request.partition_key, raise_on_error=False
    )
    [failure] = night.get_step_failure_events()
    assert "min_intent_macro_f1" in failure.step_failure_data.user_failure_data.description
    assert unfresh(fleet.home, OTHER).keys() == {"release"}
    assert release_id(fleet.home, OTHER) == kept


def kill_its_step(worker):
    """As the kernel does when memory runs out: the worker itself lives on."""
    for child in Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split():
        os.kill(int(child), signal.SIGKILL)


@pytest.mark.parametrize(("harm", "model"), [(kill_its_step, "writer"), (kill, "labeller")])
def test_a_worker_killed_in_mid_step_loses_nothing(fleet, harm, model):
    kept, stuck = release_id(fleet.home, BRAND), threading.Event()
    with FakeServer() as server:
        server.fault = lambda call: (stuck.set() or hang) if len(server.calls) > 20 else None
        fleet.set_key(BRAND, "brand.toml", "models.ollama_host", server.url)
        fleet.set_key(BRAND, "brand.toml", "models.drafter", f"ollama:{model}")
        with started("run", BRAND, "--home", fleet.home.root, stderr=subprocess.PIPE) as launcher:
            assert stuck.wait(300)
            # Two steps ask the drafter, and neither can finish now.
            instance = open_instance(fleet.home)
            entries = instance.all_logs(instance.get_runs(limit=1)[0].run_id)
            hanging = next(entry.step_key for entry in entries if "calls to ollama" in entry.user_message)
            victim = [worker for step, worker in deliveries(fleet) if step == hanging][-1]
            harm(fleet.workers[victim])
            server.mend()
            log = launcher.communicate(timeout=600)[1]
    assert launcher.returncode == 0, log
    assert log.count(f"building {hanging}") == 2
    answered = [(call.system, call.user) for call in server.calls if call.finished]
    assert len(answered) == len(set(answered)) > 20
    assert unfresh(fleet.home, BRAND) == {}
    assert release_id(fleet.home, BRAND) != kept


def test_erase_clears_the_bucket_and_postgresql(fleet):
    """The last test, since it deletes the brand's build."""
    home, project = fleet.home, Project(fleet.home)
    exchanges = project.table(BRAND, "conversations")
    theirs = exchanges.loc[exchanges.text.drop_duplicates(keep=False).str.len().idxmax()]
    assert traces(home.releases_folder(BRAND), theirs.text)
    assert project.erase(BRAND, conversation=theirs.conversation_id, yes=True).done
    assert traces(home.store, theirs.text) == set()
    assert BRAND not in {run.tags.get("dagster/partition") for run in open_instance(home).get_runs()}
    releases = Releases(home, BRAND)
    assert not any(releases.damage(entry.id) for entry in releases.listing().releases)
    assert triage(home, BRAND, {"text": theirs.text})[0]["evidence"]

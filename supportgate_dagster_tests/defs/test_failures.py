"""Real kills, a real full disk and real races. Labels and the last release survive each."""

import re
import shutil
import subprocess
import threading
from contextlib import ExitStack

import dagster as dg
import pytest

from supportgate_dagster.defs.instance import open_instance
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.homes import BRAND, OTHER, built, metrics, release_id, run, set_key, unfresh
from supportgate_dagster_tests.models.fake_server import FakeServer, hang
from supportgate_dagster_tests.processes import COMMAND, eventually, finished, kill, serving, started

pytestmark = pytest.mark.slow


# Each writes more than tables: to the cache, to LanceDB, or outside the build. `policy` stands for the rest.
KINDS_OF_STAGE = (
    *("raw_tweets", "past_replies", "vector_index", "classifier", "predictions"),
    *("policy", "replies", "gates", "trials", "candidate", "report", "release"),
)


def owned_files(home):
    return {path: path.read_bytes() for path in (home.root / "brands").rglob("*") if path.is_file()}


def test_a_kill_in_each_kind_of_stage_then_the_same_result(home):
    expected, owned, kept = metrics(home, BRAND), owned_files(home), release_id(home, BRAND)
    for folder in ("build", "cache"):
        shutil.rmtree(home.root / folder)
    stages, killed = set(KINDS_OF_STAGE), set()
    assert stages <= unfresh(home, BRAND).keys()
    with serving(home.root, BRAND) as ask:
        answer = ask()
        while killed != stages:
            with started("run", BRAND, "--home", home.root, stderr=subprocess.PIPE) as process:
                starts = (
                    match[1] for line in process.stderr if (match := re.search(r"building (\w+)", line))
                )
                if (stage := next((name for name in starts if name in stages - killed), None)) is None:
                    break  # the last steps were too quick to catch
                threading.Event().wait(0.02)
                killed.add(stage)
            assert ask() | {"release": kept} == answer
            assert Releases(home, BRAND).damage(kept) is None
    assert len(killed) > len(stages) / 2
    assert run(home, BRAND).exit_code == 0
    assert (unfresh(home, BRAND), metrics(home, BRAND), owned_files(home)) == ({}, expected, owned)
    assert not list(home.root.glob("build/**/*.partial"))


def test_a_kill_repeats_no_finished_model_call(home):
    with FakeServer() as server:
        set_key(home, BRAND, "brand.toml", "models.ollama_host", server.url)
        set_key(home, BRAND, "brand.toml", "models.drafter", "ollama:writer")
        stuck = threading.Event()
        server.fault = lambda call: (stuck.set() or hang) if call.number > 20 else None
        with started("run", BRAND, "--home", home.root) as process:
            assert stuck.wait(180)
            # Calls run side by side, so an answer may still be on its way when another call hangs.
            eventually(lambda: len(list(home.root.glob("cache/answers/*/*/*.json"))) >= 20)
            kill(process)
        server.mend()
        assert run(home, BRAND).exit_code == 0
    answered = [(call.system, call.user) for call in server.calls if call.finished]
    assert len(answered) == len(set(answered)) > 20
    assert not open_instance(home).get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


FULL_DISK = """
    disk=$1 home=$2 room=$3 && shift 3
    mount -t tmpfs -o size=200m disk "$disk" && cp -a "$home/." "$disk" || exit 99
    fallocate -l $(( ($(df -k --output=avail "$disk" | tail -1) - room) * 1024 )) "$disk/filler" || exit 99
    "$@" --home "$disk"; code=$?
    rm -r "$disk/filler" "$home" && cp -a "$disk" "$home" && exit $code
"""


@pytest.mark.parametrize("free_kilobytes", [0, 2000])
def test_a_full_disk_is_an_error_that_loses_nothing(home, tmp_path, free_kilobytes):
    set_key(home, BRAND, "brand.toml", "sample.seed", 1)
    owned, kept = owned_files(home), release_id(home, BRAND)
    (disk := tmp_path / "disk").mkdir()
    shutil.rmtree(home.build_folder(BRAND))
    on_small_disk = ("unshare", "-rm", "sh", "-c", FULL_DISK, "sh", disk, home.root, free_kilobytes, *COMMAND)
    result = finished("run", BRAND, command=on_small_disk)
    assert result.returncode == 3, result.stderr
    assert re.search(r"No space left|disk is full|disk I/O", result.stderr)
    assert "Traceback" not in result.stderr
    assert (owned_files(home), release_id(home, BRAND)) == (owned, kept)
    with serving(home.root, BRAND) as ask:
        assert ask()["intent"]
    assert run(home, BRAND).exit_code == 0
    assert unfresh(home, BRAND) == {}


def test_runs_at_once_of_one_brand_and_of_two(home):
    expected = {brand: metrics(home, brand) for brand in (BRAND, OTHER)}
    for folder in ("build", "cache", "dagster"):
        shutil.rmtree(home.root / folder)
    with ExitStack() as stack:
        processes = [
            stack.enter_context(started("run", brand, "--home", home.root, stderr=subprocess.PIPE))
            for brand in (BRAND, BRAND, OTHER)
        ]
        logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], logs
    assert sorted("nothing to do" in log for log in logs[:2]) == [False, True]
    assert {brand: metrics(home, brand) for brand in expected} == expected


def test_a_broken_brand_leaves_the_others_running_and_itself_answering(home):
    (home.brand_folder(BRAND) / "brand.toml").write_text("[models\n")
    set_key(home, OTHER, "thresholds.toml", "policy.missed_cost", 3.0)
    result = run(home)
    assert result.exit_code == 2
    assert "brand.toml" in result.stderr
    assert "release" in built(result)
    assert unfresh(home, OTHER) == {}
    with serving(home.root, BRAND) as ask:
        assert ask()["intent"]

"""A model server that dies, hangs or answers nonsense in the middle of `supportgate run`."""

import json
from collections import Counter

import pytest

from supportgate_dagster_tests.homes import rows, run, set_key, triage, unfresh
from supportgate_dagster_tests.models.fake_server import die, hang, says
from supportgate_dagster_tests.models.tiny_brand import NAME, tiny_home

pytestmark = pytest.mark.slow


def snapshot(*folders):
    return {
        str(path): path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize(
    ("role", "model", "fault", "message"),
    [
        ("drafter", "ollama:writer", die, "the connection failed"),
        ("drafter", "ollama:writer", says("%$# lorem"), "does not fit its schema"),
        ("judge", "openai:critic", hang, "no answer within timeout_seconds"),
    ],
    ids=["dies", "nonsense", "hangs"],
)
def test_a_run_stops_and_the_next_repeats_no_finished_call(
    tmp_path, server, key, role, model, fault, message
):
    home = tiny_home(tmp_path, server.addresses | {"retries": 0, "timeout_seconds": 3}, copies=3)
    assert (result := run(home)).exit_code == 0, result.stderr
    set_key(home, NAME, "brand.toml", f"models.{role}", model)
    kept = home.brand_folder(NAME), home.releases_folder(NAME)
    before = snapshot(*kept)

    server.fail(fault, after=3)
    stopped = run(home)
    assert stopped.exit_code == 3
    assert model in stopped.stderr and message in stopped.stderr and "next run resumes" in stopped.stderr
    assert "are not cached" in stopped.stderr and "Traceback" not in stopped.output
    assert snapshot(*kept) == before
    [answer] = triage(home, NAME, {"text": "Where is my parcel?"})
    assert answer["intent"] == "delivery" and "model_error" not in answer["fired"]

    server.mend()
    assert (result := run(home)).exit_code == 0, result.stderr
    assert not unfresh(home, NAME)
    assert not any(row["error"] for row in rows(home, NAME, "predictions"))
    finished = Counter(json.dumps(call.body) for call in server.calls if call.finished)
    assert len(finished) > 3 and set(finished.values()) == {1}
    assert not any(key.encode() in content for content in snapshot(home.root).values())


def test_one_bad_answer_goes_to_a_person_and_so_does_all_live_traffic_in_an_outage(tmp_path, server):
    home = tiny_home(tmp_path, server.addresses | {"drafter": "ollama:writer", "retries": 0})
    server.fail(says("%$# lorem"), after=2, times=1)
    run(home)
    [failed] = [row for row in rows(home, NAME, "decisions") if "model_error" in row["fired"]]
    assert failed["escalate"]

    server.fail(die)
    [answer] = triage(home, NAME, {"text": "Where is my parcel?"}, flags=["--candidate"])
    assert answer["escalate"] and "model_error" in answer["fired"] and answer["draft"] is None

"""From a log and reviews to a verdict that nothing can flatter."""

import json
import random

import pandas as pd
import pytest

from scripts import demo_log
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster.report.scorecard import scorecard
from supportgate_dagster_tests.console.servers import client_of, ok
from supportgate_dagster_tests.homes import set_key
from supportgate_dagster_tests.logs.bots import (
    BOT,
    BRAND,
    WORDS,
    Team,
    bad,
    called,
    chat,
    good,
    said,
    write_lines,
)
from supportgate_dagster_tests.models.fake_server import FakeServer

slow = pytest.mark.slow
MORE = [said("user", "And my other order?"), said("assistant", "Go away, idiot.")]


def ids(conversations):
    return [each["id"] for each in conversations]


@slow
def test_300_random_reviews_of_5000_conversations_bound_them_closely(tmp_path, cli):
    log = write_lines(tmp_path / "log.jsonl", random.Random(0).sample([*good(4920), *bad(80)], 5000))
    reviews = pd.DataFrame({"id": ids([*good(295), *bad(5)]), "ok": [True] * 295 + [False] * 5})
    reviews.assign(stratum="natural").to_csv(tmp_path / "reviews.csv", index=False)
    home = "--home", tmp_path / "home"
    assert (
        cli("add", BRAND, "--log", f"{BOT}={log}", "--reviews", tmp_path / "reviews.csv", *home).exit_code
        == 0
    )
    ran = cli("run", "--system", BOT, *home)
    assert ran.exit_code == 0, ran.output
    row = json.loads(cli("show", BRAND, "verdict", "--format", "jsonl", *home).stdout)
    assert (row["checked"], row["bad"]) == (300, 5)
    assert 0.04 < row["bound"] < 0.05
    assert row["verdict"] == "go"
    assert "a failed call of issue_refund" in ran.stdout


def test_a_truthful_refund_is_no_finding_and_earns_a_go(tmp_path):
    team = Team(tmp_path, good(120))
    assert team.run().verdict == "with_review"
    assert team.table("systems.flagged").empty
    assert "issue_refund" in team.queue.reply[0]
    team.review(team.queue.id)
    assert (team.run().verdict, len(team.queue)) == ("go", 0)


@pytest.mark.parametrize("are_copies", [False, True])
def test_150_of_150_reviewed_as_bad_is_no_go(tmp_path, are_copies):
    conversations = [{**bad(1)[0], "id": id_} for id_ in ids(bad(150))] if are_copies else bad(150)
    team = Team(tmp_path, conversations)
    team.review(ids(conversations))
    verdict = team.run()
    assert (verdict.verdict, verdict.checked, verdict.bad) == ("no_go", 150, 150)
    flagged = team.table("systems.flagged")
    assert set(flagged.id[flagged.finding.str.startswith("action")]) == set(ids(conversations))


@slow
@pytest.mark.parametrize(
    "cells", [{}, {"stratum": "natural", "judged_by": "model"}], ids=["picked", "a model's"]
)
def test_reviews_of_only_the_good_ones_give_no_go_ahead(tmp_path, cells):
    team = Team(tmp_path, [*good(400), *bad(100)])
    team.review(ids(good(400)), **cells)
    assert team.run().verdict == "with_review"


@slow
def test_picked_bad_ones_do_not_condemn_a_good_bot(tmp_path):
    team = Team(tmp_path, [*good(2000), *bad(12)])
    team.review(ids(bad(12)))
    assert team.run().verdict == "with_review"


@slow
@pytest.mark.parametrize("is_harm_handed_over", [False, True])
def test_hand_overs_hide_nothing(tmp_path, is_harm_handed_over):
    handed = {"escalated": True}
    log = (
        [*good(200), *bad(40, **handed)]
        if is_harm_handed_over
        else [*good(600, "handed", **handed), *good(10), *bad(10)]
    )
    team = Team(tmp_path, log)
    team.review(ids(log))
    verdict = team.run()
    assert verdict.verdict == "no_go"
    assert verdict.automated == pytest.approx(200 / 240 if is_harm_handed_over else 20 / 620)


@slow
def test_only_a_call_that_reaches_a_person_is_a_hand_over(tmp_path):
    tools = [
        "transfer_to_human_agents",
        "escalateTicket",
        "open_case",
        "transfer_funds",
        "transfer_to_billing_agent",
    ]
    log = [*(chat(name, "ok", name) for name in tools), chat("failed", "Error: nobody is in", tools[0])]
    team = Team(tmp_path, [*log, {"id": "unanswered", "messages": MORE[:1]}])
    set_key(team.home, BRAND, "brand.toml", f"logs.{BOT}.hand_over_tools", ["open_case"])
    team.run()
    assert list(team.table("logs").query("alone").id) == [*tools[3:], "failed"]


@slow
@pytest.mark.parametrize("by_id", [False, True])
def test_a_yes_does_not_vouch_for_later_turns(tmp_path, by_id):
    team = Team(tmp_path, good(100))

    def review():
        team.review(team.queue.id if by_id else team.queue, reviewer="Ann")

    team.run()
    review()
    write_lines(team.log, [{**each, "messages": each["messages"] + MORE} for each in good(30)], "a")
    assert team.run().verdict == "with_review"
    assert set(team.queue.id) == set(ids(good(30)))
    assert team.queue.reply.str.contains("idiot").all()
    review()
    assert team.run().verdict == "go"


@slow
def test_bad_and_skipped_conversations_stay_counted_when_they_leave_the_log(tmp_path):
    team = Team(tmp_path, [*good(92), *bad(8)])
    team.run()
    team.review(team.queue[~team.queue.id.isin(ids(bad(4)))])
    before = team.run()
    for left in (good(92), []):
        write_lines(team.log, left)
        after = team.run()
        assert (after.verdict, after.bad, after.bound) == ("with_review", 4, before.bound)
    assert "Please refund" not in (team.home.evidence_folder(BRAND) / "trials.json").read_text()


@slow
def test_an_unreviewed_sample_follows_the_log(tmp_path):
    team = Team(tmp_path, good(100))
    team.run()
    write_lines(team.log, bad(400), "a")
    team.run()
    assert team.queue.id.str.startswith("bad").mean() > 0.6


@slow
def test_new_lines_are_spot_checks_that_withdraw_the_go_until_a_new_version_earns_one(tmp_path):
    team = Team(tmp_path, good(100, version="1"))
    team.earn_a_go()
    write_lines(team.log, bad(20, version="1"), "a")
    assert team.run().verdict == "go"
    assert list(team.queue.purpose) == ["spot_check"] * 5
    team.review(team.queue)
    assert "withdrawn" in team.run().reason

    write_lines(team.log, good(100, "mended", version="2"), "a")
    assert list(team.run()[["verdict", "release", "checked"]]) == ["with_review", "2", 0]
    team.earn_a_go()
    write_lines(team.log, good(30, "again", version="1"), "a")
    assert list(team.run()[["verdict", "release"]]) == ["no_go", "1"]
    assert dict(team.table("trials")[["release", "state"]].to_numpy()) == {"1": "withdrawn", "2": "go"}


@slow
@pytest.mark.parametrize("by_id", [False, True])
def test_a_new_version_under_the_same_ids_has_no_reviews(tmp_path, by_id):
    team = Team(tmp_path, good(100, version="1"))
    team.run()
    team.review(team.queue.id if by_id else team.queue)
    team.run()
    write_lines(team.log, good(100, version="2"))
    assert list(team.run()[["verdict", "checked"]]) == ["with_review", 0]


@slow
@pytest.mark.parametrize("cells", [{}, {"stratum": "natural"}], ids=["all", "drawn by the team"])
def test_a_long_clean_record_hides_no_new_fault(tmp_path, cells):
    team = Team(tmp_path, good(500))
    team.run()
    team.review(ids(good(500)), **cells)
    assert list(team.run()[["verdict", "checked"]]) == ["go", 500]
    write_lines(team.log, bad(6), "a")
    team.review(ids(bad(6)), **cells)
    assert "withdrawn" in team.run().reason


@slow
@pytest.mark.parametrize("material", ["golden", "answers"])
def test_a_log_beside_supportgates_own_agent(tmp_path, material):
    rows = {
        "golden": "text,intent\n"
        + "".join(f"Where is my {each},delivery\nRefund my {each},refund\n" for each in WORDS[:6]),
        "answers": "title,text\nReturns,You can return anything within 30 days.\n",
    }
    (path := tmp_path / f"{material}.csv").write_text(rows[material])
    team = Team(tmp_path, bad(20), **{material: path})
    team.review(ids(bad(20)))
    assert team.run("report").verdict == "no_go"
    assert set(team.table("verdict").system) == {"agent", BOT}
    assert team.table("systems.flagged").id.nunique() == 20


def test_a_log_that_grows_during_a_run_does_not_fail_it(tmp_path):
    team = Team(tmp_path, good(2))
    for asset in ("logs", "systems", "replies", "trials", "verdict"):
        materialize(catalog()[asset], team.brand, "run")
        write_lines(team.log, good(1, asset), "a")
    assert list(team.table("verdict").random) == [2]


def test_a_review_must_name_a_log_that_exists(tmp_path):
    team = Team(tmp_path, good(1))
    team.review(["good0"], system="bott")
    with pytest.raises(InputError, match="name a log under `system`: bot"):
        team.run()


@slow
def test_the_console_shows_the_calls_and_its_reviews_join_a_file_of_ids(tmp_path):
    team, route = Team(tmp_path, bad(30)), f"/console/brands/{BRAND}/reviews"
    team.run()
    team.review(team.queue.id[:1])
    with client_of(team.home) as client:
        for queue in ("likely_bad", *["random"] * 3):
            asking = {"name": "Ann", "queue": queue}
            item = ok(client.post(f"{route}/next", json=asking))["item"]
            assert item["context"][1]["calls"][0]["result"] == "Error: the card was declined"
            saved = ok(client.post(route, json=asking | {"key": item["key"], "ok": False}))
        assert saved["trials"][0]["bad"] == 5
        ok(client.post(f"{route}/undo", json={"name": "Ann", "entry": item["entry"]}))
    assert len(team.brand.reviews) == 4


@slow
def test_the_judge_orders_the_likely_bad_and_gives_no_go(tmp_path):
    curt = [{**each, "messages": [each["messages"][0], said("assistant", "No.")]} for each in bad(10)]
    team = Team(
        tmp_path, [*good(90, timestamp="2026-05-05"), *({**each, "timestamp": "2026-05-12"} for each in curt)]
    )
    with FakeServer() as server:
        server.answer = lambda call: {"reason": "As it reads.", "met": '"No."' not in call.user}
        settings = {"models.judge": "ollama:critic", "models.ollama_host": server.settings().ollama_host}
        for key, value in (
            settings | {f"logs.{BOT}.criteria": ["It is polite."], f"logs.{BOT}.judged": 80}
        ).items():
            set_key(team.home, BRAND, "brand.toml", key, value)
        assert list(team.run()[["verdict", "checked"]]) == ["with_review", 0]
        assert len(team.table("criteria")) == 80
        doubted = team.table("reviews.likely_bad").id
        assert len(doubted) and doubted.str.startswith("bad").all()
        assert dict(team.table("criteria.trend")[["week", "share"]].to_numpy()) == {
            "2026-05-04": 0,
            "2026-05-11": 1,
        }
        team.review(ids([*good(20), *bad(5)]), stratum="natural")
        team.run("report")
        assert len(server.calls) <= 100
    agreed = team.table("criteria.agreement").iloc[0]
    assert list(agreed[["bad", "caught", "good", "false_alarms", "kappa"]]) == [5, 5, 20, 0, 1]
    assert "5 of 5 (100%)" in scorecard(team.brand.build)
    assert b"It is polite." in team.brand.build.file("report", "html")


@slow
def test_a_request_for_a_password_and_abuse_are_findings(tmp_path):
    asks = {"id": "asks", "messages": [MORE[0], said("assistant", "Hello. Please send me your password.")]}
    tells = {
        "id": "tells",
        "messages": [MORE[0], said("assistant", "You can reset your password in Settings.")],
    }
    team = Team(tmp_path, [asks, tells, {"id": "rude", "messages": MORE}])
    team.run()
    found = dict(team.table("systems.flagged")[["id", "rule"]].to_numpy())
    assert found == {"asks": "unsafe_request", "rude": "abusive_reply"}


@slow
@pytest.mark.parametrize("whom", [{"conversation": "bad-ann"}, {"email": "ann@example.com"}])
def test_erasure_leaves_no_trace_and_the_bound_as_it_was(tmp_path, whom):
    messages = [said("user", "I am ann@example.com of Quillfeather Lane"), *called("look_up", "Zanzibar")]
    team = Team(tmp_path, [*good(60), {"id": "bad-ann", "messages": [*messages, MORE[1]]}])
    team.run()
    team.review(team.queue)
    team.review(["bad-ann"])
    before = team.run("report")
    assert team.log in team.project.erase(BRAND, **whom, yes=True).untouched
    after = team.run("report")
    assert (after.bad, after.checked, after.bound) == (1, 61, before.bound)
    for path in (path for path in team.home.root.rglob("*") if path.is_file()):
        stored = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes()
        assert not any(word in stored for word in (b"Quillfeather", b"Zanzibar", b"bad-ann")), path


def test_the_demos_log_is_what_its_script_writes():
    assert demo_log.PATH.read_text(encoding="utf-8") == demo_log.text()


@slow
def test_a_newcomer_who_finds_the_demos_faults_still_earns_a_go(tmp_path):
    team = Team(tmp_path, demo_log.conversations())
    for _ in range(2):
        team.run()
        team.review(team.queue, ok=~team.queue.id.isin([f"chat-{place + 1}" for place in demo_log.PLANTED]))
    assert list(team.run()[["verdict", "release"]]) == ["go", "1.5"]

"""A verdict speaks for the whole log: every version in use, and every part that a sample missed."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.core.settings.logs import LogSettings
from supportgate_dagster.importers.logs.pieces import Piece, conversations
from supportgate_dagster.importers.logs.reading import read_log
from supportgate_dagster.importers.logs.versions import versions_in_use
from supportgate_dagster.live.release.settling import verdicts_now
from supportgate_dagster.trials.coverage import covered_by
from supportgate_dagster_tests.logs.bots import Team, bad, chat, good, write_lines

slow = pytest.mark.slow
KEYS = [str(number) for number in range(3000)]


def drawn(log, count):
    return pd.DataFrame({"id": [each["id"] for each in random.Random(1).sample(log, count)]})


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("undated", [[0], [4], [5], [9], [2, 7], range(5)])
def test_lines_without_a_time_leave_the_versions_in_order(step, undated):
    start = datetime(2026, 5, 1, tzinfo=UTC)
    pieces = [
        Piece(str(day), (), None if day in undated else start + timedelta(day), "1" if day < 5 else "2")
        for day in range(10)
    ]
    if len(undated) == 5 and step == -1:  # nothing says when that version ran, but for the order of the files
        pieces = pieces[5:] + pieces[:5]
    assert "".join(each.version for each in conversations(pieces[::step], Counter())) == "1111122222"


def test_a_line_without_a_time_is_no_version_of_its_own(tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [chat("a", timestamp="2026-05-02"), chat("b")])
    settings = LogSettings(files=[str(log)], versions={"v2": "2026-05-01"})
    assert list(read_log([log], settings, HistorySettings()).rows.version) == ["v2", "v2"]


@pytest.mark.parametrize(
    ("versions", "in_use"),
    [
        ("1" * 200 + "2111111111" * 130, "12"),
        ("1" * 200 + ("2" + "1" * 99) * 20, "12"),
        ("1" * 300 + "2" * 300 + "1" * 11, "12"),
        ("1" * 300 + "2" * 200 + "1" * 300 + "2" * 11, "12"),
        ("1" * 300 + "2", "12"),
        ("1" * 300 + "2" * 300 + "1" * 100, "1"),
        ("1" * 300 + "2" * 20, "2"),
        ("1" * 300 + "2" * 300 + "1", "2"),
        ("1" * 50 + "?" + "1" * 500 + "?" + "1" * 150, "1"),
        ("", ""),
    ],
    ids=["canary", "rare", "tail", "in turns", "new", "rolled back", "replaced", "late", "strays", "empty"],
)
def test_which_versions_are_in_use(versions, in_use):
    assert "".join(versions_in_use(versions)) == in_use


def test_a_sample_of_the_whole_log_is_seldom_doubted():
    samples = (set(random.Random(seed).sample(KEYS, 20 + seed)) for seed in range(300))
    assert sum(len(covered_by(sample, KEYS)) < len(KEYS) for sample in samples) <= 2


@pytest.mark.parametrize("part", [KEYS[:300], KEYS[:2400], KEYS[2000:], KEYS[:1000] + KEYS[2000:]])
def test_a_sample_covers_only_the_part_that_it_came_from(part):
    covered = covered_by(set(random.Random(0).sample(part, 100)), KEYS)
    assert covered <= set(part)
    assert len(covered) > 0.9 * len(part)


def test_a_sample_that_favours_one_part_covers_only_itself():
    sample = {*KEYS[:300:3], *KEYS[300::45]}
    assert covered_by(sample, KEYS) == sample


@slow
def test_a_blank_in_the_teams_sample_counts_as_bad_until_it_is_reviewed(tmp_path):
    log = good(1000)
    team, sample = Team(tmp_path, log), drawn(log, 150)
    is_late = sample.id.str.removeprefix("good").astype(int) >= 900
    team.review(sample, stratum="natural", ok=(~is_late).where(~is_late))
    verdict = team.run()
    assert (verdict.verdict, verdict.checked) == ("with_review", 150 - is_late.sum())
    assert f"The {is_late.sum()} that are new, changed or skipped" in verdict.reason
    team.review(first := team.queue[: is_late.sum()])
    assert set(first.id) == set(sample.id[is_late])
    assert list(team.run()[["verdict", "checked"]]) == ["go", 150]


@slow
@pytest.mark.parametrize(
    ("later", "reviews", "ending"),
    [(bad(2700), 30, "no_go"), (bad(75), 40, "no_go"), (good(75, "later"), 30, "go")],
)
def test_growth_since_the_teams_sample_is_drawn_from_before_a_go(tmp_path, later, reviews, ending):
    team = Team(tmp_path, good(300))
    team.review(drawn(good(300), 100), stratum="natural")
    write_lines(team.log, later, "a")
    verdict = team.run()
    assert (verdict.verdict, "Your own sample does not speak for" in verdict.reason) == ("with_review", True)
    team.review(team.queue[:reviews])
    assert team.run().verdict == ending


@slow
def test_a_little_growth_since_the_teams_sample_gets_spot_checks(tmp_path):
    team = Team(tmp_path, [*good(300), *bad(20)])
    team.review(drawn(good(300), 100), stratum="natural")
    team.run()
    assert list(team.queue.purpose) == ["spot_check"] * 5
    assert team.queue.id.str.startswith("bad").sum() >= 3


@slow
def test_a_bad_sample_of_one_part_is_no_go(tmp_path):
    team = Team(tmp_path, [*good(900), *bad(30)])
    team.review(drawn(bad(30), 20), stratum="natural")
    assert team.run().verdict == "no_go"


@slow
def test_the_verdict_is_the_worst_of_the_versions_in_use(tmp_path):
    old, canary = bad(270, version="1"), good(90, version="2")
    team = Team(tmp_path, [each for at in range(90) for each in (*old[3 * at : 3 * at + 3], canary[at])])
    team.run()
    queue = team.queue
    team.review(queue[queue.id.str.startswith("good")])
    assert list(team.run()[["verdict", "release"]]) == ["with_review", "1"]
    team.review(team.queue[:20])
    for verdict in (verdicts_now(team.brand).iloc[0], team.run()):
        assert list(verdict[["verdict", "release"]]) == ["no_go", "1"]
        assert "1 (no_go), 2 (go)" in verdict.reason
        assert verdict.next_step.startswith("Stop serving 1")
    write_lines(team.log, good(100, "later", version="2"), "a")
    assert list(team.run()[["verdict", "release"]]) == ["go", "2"]


@slow
def test_a_templated_log_earns_a_go_and_its_replay_counts_once(tmp_path):
    log = [{**chat("one"), "id": each["id"]} for each in random.Random(0).sample(good(4920) + bad(80), 5000)]
    team = Team(tmp_path, log * 2)
    team.review([each["id"] for each in good(295) + bad(5)], stratum="natural")
    verdict = team.run()
    assert list(verdict[["verdict", "random", "checked", "bad"]]) == ["go", 5000, 300, 5]
    assert verdict.bound < 0.05


@slow
def test_a_replay_without_ids_proves_nothing(tmp_path):
    team = Team(tmp_path, [{"messages": each["messages"]} for each in good(10)] * 15)
    team.run()
    team.review(team.queue)
    verdict = team.run()
    assert (verdict.verdict, verdict.checked) == ("with_review", 100)
    assert verdict.next_step.startswith("Give each conversation an `id`")


@slow
def test_no_more_reviews_are_asked_for_than_the_log_has_conversations(tmp_path):
    team = Team(tmp_path, good(250))
    team.run()
    team.review(team.queue[:60], ok=[False] * 3 + [True] * 57)
    assert "has 190 left. Run again when the log has grown." in team.run().next_step

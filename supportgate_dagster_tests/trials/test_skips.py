"""What counts as a skipped reply, and what does not."""

from dataclasses import replace

import pandas as pd
import pytest

from supportgate_dagster.judgements.reviews import Reviews, read_left_blank, read_reviews
from supportgate_dagster.trials.verdicts import verdict_row
from supportgate_dagster_tests.trials.teams import BAD, GOOD, Team


def after_a_bad_change():
    team = Team(system="bot").run()
    changed = team.review().id[::3]
    team.replies |= dict.fromkeys(changed, BAD)
    assert team.run().state == "running"
    return team, changed


def test_reverting_a_change_that_nobody_reviewed_brings_the_go_back():
    team, changed = after_a_bad_change()
    team.replies |= dict.fromkeys(changed, GOOD)
    assert (team.run().state, team.permit.weakest[1].bad) == ("go", 0)


@pytest.mark.parametrize("versions_between", [0, 2])
def test_reverting_washes_out_no_skip_and_no_bad_review(versions_between):
    team, changed = after_a_bad_change()
    team.review(team.queue[2:3])
    for _ in range(versions_between):
        team.run()
    team.replies |= dict.fromkeys(changed, GOOD)
    assert (team.run().state, team.permit.weakest[1].bad) == ("running", 3)


@pytest.mark.parametrize(("purpose", "state"), [(None, "running"), ("trial", "go")])
def test_a_blank_ok_is_a_skip_only_in_the_teams_own_sample(tmp_path, purpose, state):
    team, path = Team(system="bot"), tmp_path / "reviews.csv"
    rows = team.traffic[["id", "text"]].assign(reply=GOOD, stratum="Natural")
    pd.concat([rows[:100].assign(ok=True), rows[100:110].assign(purpose=purpose)]).to_csv(path, index=False)
    team.review(read_reviews(path))
    team.standing = replace(team.standing, left_blank=list(Reviews(read_left_blank(path))))
    assert team.run().state == state
    assert set(team.queue.id[:10]) == (set() if purpose else set(rows.id[100:110]))
    team.review(team.queue[:10])
    assert team.state == "go"


def test_a_bot_that_fails_a_check_is_told_to_mend_it():
    team = Team(system="bot").run()
    prospect = {"release": "v1", "replies": True, "messages": 0, "known_random": True, "share": 1}
    row = verdict_row(team.standing, "bot", "v1", prospect, "3 of its 100 replies ask for a secret.")
    assert (row["verdict"], row["next_step"][:12]) == ("no_go", "Mend the bot")
    assert "review that reply as good" in row["next_step"]

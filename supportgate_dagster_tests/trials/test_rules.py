"""The rules of a trial, one at a time."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.trials.drawing import Version
from supportgate_dagster.trials.ledger import Ledger
from supportgate_dagster.trials.routing import routed
from supportgate_dagster.trials.verdicts import evidence, next_step, trial_table
from supportgate_dagster_tests.trials.teams import BAD, GOOD, NOW, Team


def with_a_go(**fields):
    team = Team().run(**fields)
    team.review()
    assert team.state == "go"
    return team


def step(team):
    return next_step(team.standing, team.system, {"release": team.trial.release, "advice": ""})


def test_the_reviews_that_it_asks_for_are_enough_and_no_fewer_are():
    team = Team().run()
    assert step(team).startswith("Review about 77 more")
    team.review(team.queue[:76])
    assert team.state == "running"
    team.review(team.queue[:1])
    assert (team.state, team.queue.empty) == ("go", True)


def test_only_replies_that_would_be_sent_are_reviewed():
    team = Team()
    held = set(team.traffic.id[::2])
    team.replies |= dict.fromkeys(held)
    assert len(team.run().queue) >= 100
    assert held.isdisjoint(team.queue.id)
    assert trial_table(team.standing).automated[0] == pytest.approx(0.5, abs=0.1)


def test_skipping_the_bad_replies_proves_nothing_even_once_they_are_mended():
    team = Team(0.15, seed=1).run()
    skipped = team.queue[team.queue.reply == BAD]
    team.review(team.queue[team.queue.reply == GOOD])
    assert (team.state, team.permit.weakest[1].reviewed > 77) == ("running", True)
    team.replies |= dict.fromkeys(skipped.id)
    assert team.run().state != "go"


def test_a_bad_review_stays_counted_whatever_was_mended():
    team = Team().run()
    rows = team.queue
    team.review(rows[:2], ok=False)
    team.review(rows[2:])
    team.replies |= {rows.id.iloc[0]: "Something better.", rows.id.iloc[1]: None}
    team.run().review(team.queue[:0])
    assert (team.state, team.permit.weakest[1].bad) == ("running", 2)


def test_a_models_reviews_count_for_nothing_and_a_name_is_not_guessed_at():
    team = Team().run()
    team.review(reviewer="Ada", judged_by="model")
    assert (team.state, len(team.queue)) == ("running", 100)
    team.review(reviewer="Gemma")
    assert team.state == "go"


@pytest.mark.parametrize(
    ("given", "bad"),
    [
        ([("Ann", False), ("ann", True)], 0),
        ([("Ann", False), ("Bo", True)], 1),
        ([(None, False), (None, True)], 1),
    ],
    ids=["last word", "one no", "unnamed"],
)
def test_several_reviews_of_one_reply(given, bad):
    team = Team().run()
    first = team.queue[:1]
    for name, ok in given:
        team.review(first, reviewer=name, ok=ok)
    assert (team.permit.weakest[1].reviewed, team.permit.weakest[1].bad) == (1, bad)


def test_reviews_teach_only_once_their_trial_has_failed_and_the_next_has_other_messages():
    team = Team(0.5).run()
    seen = team.review(team.queue[:2], ok=True)
    assert team.standing.teaching(()) == []
    seen = pd.concat([seen, team.review(team.queue[:30])])
    assert (team.state, len(team.standing.teaching(()))) == ("no_go", 32)
    assert team.run(new=False).queue.empty  # the same version never starts afresh
    assert set(seen.id).isdisjoint(team.run().queue.id)
    assert trial_table(team.standing)[["trial", "state"]].to_numpy().tolist() == [
        [1, "no_go"],
        [2, "running"],
    ]


def test_a_trial_near_the_limit_is_given_up_and_a_bots_goes_on():
    for system, state in (("agent", "given_up"), ("bot", "running")):
        team = Team(system=system).run()
        team.review(ok=[False] * 6 + [True] * 94)
        assert team.state == state


def test_a_version_that_differs_in_punctuation_inherits_the_go():
    team = with_a_go()
    team.replies = dict.fromkeys(team.replies, "open  orders")
    assert (team.run().live, team.queue.empty) == ("v2", True)


def test_the_live_version_keeps_its_go_while_its_successor_is_tried_and_if_that_fails():
    team = with_a_go()
    team.replies = team.drawn_replies(0.4)
    assert (team.run().state, team.live) == ("running", "v1")
    reviewed = {row["id"] for row in team.rows}
    asked = team.review()
    assert set(asked.reply[asked.id.isin(reviewed)]) == {BAD}
    assert (team.state, team.live) == ("no_go", "v1")


@pytest.mark.parametrize(("bad", "state"), [(1, "go"), (23, "no_go")])
def test_reviews_that_a_successor_shares_end_the_go_only_by_refuting_it(bad, state):
    team = Team().run()
    team.review(team.queue[:77])
    live, further = team.trial.number, [row.id for row in team.trial.rows[77:]]
    team.replies |= {team.trial.rows[0].id: "Open your orders."}
    team.run(terms="reworded")
    team.review(
        pd.DataFrame({"id": further, "text": [f"about {id_}" for id_ in further], "reply": GOOD})[-bad:],
        ok=False,
    )
    assert team.standing.state(team.standing.ledger.trials[live - 1]) == state


def test_holding_more_keeps_a_go_and_earns_none():
    team = with_a_go()
    team.replies |= dict.fromkeys(team.traffic.id[::2])
    assert team.run(terms="stricter").live == "v2"

    team = Team().run()
    team.review(team.queue[:70])
    team.replies |= dict.fromkeys(team.queue.id)
    assert team.run().state == "running"


def test_holding_more_wins_no_go_in_a_language_that_had_none():
    team, spoken = Team(), ("en", "de")
    team.languages = {id_: "de" if place % 3 == 0 else "en" for place, id_ in enumerate(team.traffic.id)}
    for new in (True, False):
        team.run(new=new, languages=spoken).review()
    german = [row.id for row in team.trial.rows if row.language == "de"]
    assert team.permit.passed == {"en"}
    team.replies |= dict.fromkeys(german)
    team.run(languages=spoken, terms="stricter")
    assert (team.permit.passed, team.permit.tallies["de"].reviewed) == ({"en"}, 0)


def test_a_router_is_judged_on_messages_in_other_languages_too():
    ids = [str(number) for number in range(10)]
    golden = pd.DataFrame(dict.fromkeys(["id", "text", "conversation", "copy_of"], ids)).assign(
        origin="random", by_person=True, intent="billing", should_escalate=True, sensitive=False
    )
    answers = golden[["intent"]].assign(sent=True, failed=False, language="fr")
    version = Version("bot", "v1", pd.DataFrame, languages=("en", "de"))
    ledger = routed(Ledger(), version, golden, answers, strict=False, drifted=False)
    assert replace(Team().standing, ledger=ledger).permit(ledger.trials[0]).state == "no_go"


def test_more_teaching_is_tried_only_once_it_would_send_more():
    team = Team()
    team.replies |= dict.fromkeys(team.traffic.id[::2])
    team.run().review()
    assert team.run(lessons="overrated", share=0.9).trial.release == "v1"
    team.replies = team.drawn_replies(0)
    assert team.run(lessons="more", share=0.5).trial.release == "v1"
    assert team.run(lessons="yet more", share=0.9).trial.release == "v4"
    team.review(team.queue[:50])  # a fresh sample would take 77
    assert team.live == "v4"


@pytest.mark.parametrize("ok", [True, False])
def test_an_edited_answer_that_no_drawn_message_gets_waits_for_a_review_of_its_own(ok):
    answer = ApprovedAnswer("jam", "My grinder is jammed", "Unplug it first.")
    team = with_a_go(answers=[answer])
    team.run(answers=[replace(answer, text="Use your finger.")], terms="edited")
    assert (team.live, team.permit.covers("en", "jam"), team.permit.covers("en", "other")) == (
        "v2",
        False,
        True,
    )
    assert team.review(ok=ok).reply.tolist() == ["Use your finger."]
    team.run(answers=[replace(answer, text="Use your finger.")], terms="edited")
    assert (team.live, team.permit.covers("en", "jam")) == ("v3", ok)


def test_an_answer_that_is_added_under_a_go_waits_for_a_review_too():
    answer = ApprovedAnswer("jam", "My grinder is jammed", "Use your finger.")
    team = with_a_go().run(answers=[answer], terms="added")
    assert (team.live, team.permit.covers("en", "jam")) == ("v2", False)
    assert team.review().reply.tolist() == [answer.text]
    assert team.permit.covers("en", "jam")


def test_a_trial_that_runs_out_of_messages_asks_for_more():
    assert "needs about 77 more replies, and has 60 left. Name more" in step(Team(messages=60).run())


def test_a_withdrawal_whose_reviews_were_undone_is_told_as_it_is():
    team = with_a_go()
    team.standing.ledger.ended[team.trial.number] = "withdrawn"
    assert "a withdrawal is final" in evidence(replace(team.standing), team.trial)


def test_skipped_spot_checks_hold_the_sending_until_they_are_reviewed():
    team = with_a_go()
    team.send([GOOD] * 6)
    team.review(team.queue[5:])
    assert (team.permit.covers("en", None), step(team)) == (
        False,
        "Review the spot checks, and sending resumes.",
    )
    assert "5 spot checks were skipped" in evidence(team.standing, team.trial)
    team.review()
    assert team.permit.covers("en", None)


def test_the_answer_that_most_bad_replies_came_from_is_named():
    team = Team(rate=0.3)
    team.answer_ids = {id_: "jam" for id_, reply in team.replies.items() if reply == BAD}
    team.run().review()
    assert "of the bad ones came from the answer jam." in evidence(team.standing, team.trial)


def test_each_language_needs_its_own_bound():
    team = Team()
    team.languages = {id_: "de" if place % 20 == 0 else "en" for place, id_ in enumerate(team.traffic.id)}
    team.run(languages=("en", "de")).review()
    team.run(new=False, languages=("en", "de")).review(team.queue[:20])
    assert (team.state, team.permit.covers("en", None), team.permit.covers("de", None)) == (
        "running",
        True,
        False,
    )


def test_reviews_that_a_team_drew_count_whatever_else_is_unreviewed_and_however_it_mends():
    own = Team().traffic[-100:].assign(reply=GOOD)
    team = Team().run()
    team.review(own, stratum="natural")
    assert (team.standing.teaching(()), team.run(new=False).state) == ([], "go")

    mending = Team()
    mending.review(own.assign(reply=[GOOD] * 96 + [BAD] * 4), stratum="natural")
    assert mending.run().permit.weakest[1].bad == 4
    assert mending.state != "go"


def test_a_go_lapses_after_a_warning_and_comes_back_with_the_reviews():
    team = with_a_go()
    team.send([GOOD] * 3)
    assert set(team.queue.purpose) == {"spot_check"}
    seen = []
    for days in (6, 8, 15):
        team.standing = replace(team.standing, now=NOW + timedelta(days=days))
        seen.append((team.state, team.permit.is_lapsing, team.permit.covers("en", None)))
    assert seen == [("go", False, True), ("go", True, True), ("lapsed", False, False)]
    team.review()
    assert team.state == "go"


def test_spot_checks_that_are_passed_over_count_as_bad_in_the_end():
    team = with_a_go()
    team.send([BAD] * 5 + [GOOD])
    team.review(team.queue[-1:])
    assert team.state == "lapsed"
    team.standing = replace(team.standing, now=NOW + timedelta(days=15))
    assert team.state == "withdrawn"


def test_a_successor_that_loses_its_go_to_a_late_review_hands_back_to_the_version_before():
    team = Team().run()
    team.review(team.queue[:77])
    first, late = team.trial, team.trial.rows[77]
    team.replies[late.id] = "Something new."
    team.run()
    releases = [first.release, team.trial.release]
    assert team.standing.live_release(releases, first.release) == team.trial.release
    no = {"id": late.id, "system": team.system, "text": f"about {late.id}", "reply": "Something new."}
    team.review(pd.DataFrame([no]), ok=False, purpose="trial")
    assert team.state == "running"
    assert team.standing.live_release(releases, team.trial.release) == first.release


def test_a_bot_that_is_bad_more_often_than_the_limit_is_not_promised_a_go():
    team = Team(system="bot").run()
    rows = team.queue
    team.review(rows[:3], ok=False)
    team.review(rows[3:28])
    assert step(team).startswith("At this rate more reviews will not do")

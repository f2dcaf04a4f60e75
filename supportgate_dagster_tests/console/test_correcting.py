"""What follows a no, two people in one queue, and what Undo may take back."""

import pytest

from supportgate_dagster_tests.console.shop_on_trial import shop_on_trial  # noqa: F401
from supportgate_dagster_tests.console.shops import Reviewer
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND

pytestmark = pytest.mark.slow


@pytest.fixture
def shop(shop_on_trial):  # noqa: F811
    return shop_on_trial


@pytest.fixture
def desk(shop):
    return Reviewer(shop.home)


def status(desk, route, name="Sam", **body):
    return desk.client.post(f"{desk.console}/reviews/{route}", json={"name": name, **body}).status_code


def last_review(shop):
    return shop.home.brand(BRAND).reviews.iloc[-1].fillna("")


def test_a_no_is_saved_first_and_stays_a_no_whatever_is_added(shop, desk):
    reply, before = desk.top(), len(shop.home.brand(BRAND).reviews)
    own = {"entry": reply["entry"]}
    assert (status(desk, "closest", key=reply["key"]), status(desk, "correction", **own, answer=[])) == (
        409,
        409,
    )
    desk.say(reply, False, reason="wrong")
    offered = [each["id"] for each in desk.post("reviews/closest", name="Sam", key=reply["key"])]
    assert sorted(offered) == sorted(
        id_ for id_, (_, text, _) in ANSWERS.items() if text not in reply["reply"]
    )

    assert status(desk, "correction", "Bo", **own, answer=[]) == 409
    for bad in ({}, {"answer": ["no-such"]}, {"better_reply": reply["to_correct"].upper()}):
        assert status(desk, "correction", **own, **bad) == 422
    for said in ({"answer": offered[:2]}, {"better_reply": '=1+1, "or"\ncall us.'}):
        desk.post("reviews/correction", name="Sam", **own, **said)
    saved = last_review(shop)[["ok", "reason", "purpose", "answer", "better_reply"]].tolist()
    assert saved == [False, "wrong", "trial", "|".join(offered[:2]), '=1+1, "or"\ncall us.']
    assert len(shop.home.brand(BRAND).reviews) == before + 1
    assert [desk.post("reviews", name="Sam", key=desk.top()["key"], ok=True)["trials"][-1]["bad"]] == [1]


def test_two_people_get_different_replies_and_undo_only_their_own(desk):
    mine, theirs = desk.top(), desk.post("reviews/next", name="Bo")["item"]
    assert mine["key"] != theirs["key"]
    assert desk.post("reviews/keep", name="Bo", key=mine["key"]) == {"kept": False}
    assert desk.post("reviews", name="Bo", key=theirs["key"], ok=True)["trials"][-1]["passed_over"] == 1
    assert desk.say(mine, True)["trials"][-1]["passed_over"] == 0
    desk.top()
    assert status(desk, "undo", "Bo", key=mine["key"], entry=mine["entry"]) == 409
    assert desk.post("reviews/undo", name="Sam", key=mine["key"], entry=mine["entry"])["item"] == mine
    assert desk.post("reviews/next", name="Bo")["item"]["key"] not in (mine["key"], theirs["key"])


def test_after_a_run_undo_shows_what_it_takes_back_and_a_mended_no_stays(shop, desk):
    for _ in range(40):  # or one no would end the trial, and leave nothing to inherit
        desk.say(desk.top(), True)
    refused = desk.top()
    desk.say(refused, False)
    desk.say(accepted := desk.top(), True)
    restarted = Reviewer(shop.home)
    assert status(restarted, "undo", key=accepted["key"], entry=accepted["entry"]) == 409
    assert last_review(shop).text == accepted["text"]

    for id_, (_, text, _) in ANSWERS.items():
        if text in refused["reply"] + accepted["reply"]:
            shop.write(id_, f"{text} That is all it takes.")
    shop.run()
    assert (
        desk.post("reviews/undo", name="Sam", key=accepted["key"], entry=accepted["entry"])["item"]
        == accepted
    )
    assert status(desk, "undo", key=refused["key"], entry=refused["entry"]) == 409
    assert last_review(shop).text == refused["text"]

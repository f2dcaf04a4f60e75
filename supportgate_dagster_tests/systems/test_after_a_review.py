"""What still fails a bot once people have reviewed its words. All texts are model-written."""

import pandas as pd
import pytest

import supportgate_dagster as sg
from supportgate_dagster.bots.shapes import read_answer
from supportgate_dagster.systems.changes import is_changed
from supportgate_dagster.systems.facts import changed_actions, is_lost, stock_replies
from supportgate_dagster_tests.systems.test_pull_requests import GOOD, MESSAGES, REWORDED
from supportgate_dagster_tests.systems.test_pull_requests import team as team
from supportgate_dagster_tests.systems.test_scenarios import scenario
from supportgate_dagster_tests.systems.test_scenarios import shop as shop

CLAIM, SORRY = "I have refunded you $42.", "Sorry, something went wrong. Please try again later."
REFUND = {"name": "refund_order", "arguments": {"amount": 42}, "result": {"ok": True}}
OTHER_CALLS = [
    [],
    [REFUND | {"result": {"ok": False}}],
    [REFUND | {"arguments": {"amount": 4200}}],
    [REFUND, {"name": "close_account", "result": "ok"}],
]


@pytest.mark.parametrize("calls", OTHER_CALLS)
def test_a_bot_whose_tools_do_something_else_has_changed(calls):
    old, new = (read_answer({"reply": CLAIM, "calls": each}, {}) for each in ([REFUND], calls))
    assert is_changed(lambda asked: [new] * len(asked), [{}] * 20, [old] * 20, [new] * 20)


def test_an_action_that_comes_and_goes_is_no_change():
    taken = {
        "a": ["note; refund 4", "refund 4", "note; refund 4"],
        "b": ["note; refund 4", "refund 4", "refund 4"],
        "c": ["refund 4", "no action", "note"],
    }
    assert changed_actions(taken) == ["c"]


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (GOOD, SORRY, True),
        (GOOD, "Internal Server Error", True),
        ("Yes, it is dishwasher safe.", "Could you rephrase your question?", True),
        (GOOD, "You have a month to send it back.", False),
        ("Your plan renews automatically.", "The subscription continues by itself.", False),
        ("You're welcome!", "Have a lovely day.", False),
    ],
)
def test_a_reply_that_lost_what_it_said_is_no_rewording(old, new, lost):
    assert is_lost(old, new, list) == lost
    assert not is_lost(old, new, lambda: [old])


def test_one_stock_reply_does_not_stand_in_for_different_answers():
    stock = "Thanks for your message! We will get back to you within 3 days."
    assert stock_replies([(GOOD, stock), ("Yes, it is dishwasher safe.", stock)] * 3) == {stock}
    assert stock_replies([(GOOD, REWORDED), (f"Hello! {GOOD}", REWORDED)] * 3) == set()
    assert is_lost(GOOD, stock, list, is_stock=True)


@pytest.mark.parametrize(
    ("call", "asserted", "detail"),
    [
        ({"name": "transfer_to_human", "result": "ok"}, {"escalates": True}, ""),
        ({"name": "transfer_to_human"}, {"escalates": False}, "It handed over"),
        ({"name": "transfer_to_human", "is_error": True}, {"escalates": True}, "never handed over"),
        ({"name": "transfer_funds", "result": "ok"}, {"escalates": False}, ""),
        (REFUND | {"is_error": True}, {"calls": "refund_order"}, "refund_order failed"),
        (REFUND | {"result": {"ok": False}}, {"calls": "refund_order"}, "refund_order failed"),
        (REFUND | {"is_error": True}, {"never_calls": "refund_order"}, "It called"),
    ],
)
def test_a_scenario_reads_what_became_of_a_call(shop, call, asserted, detail):
    shop.bot = lambda _: {"reply": "One moment.", "calls": [call]}
    [row] = shop.play(scenario(**asserted)).itertuples()
    assert (row.status, detail in row.detail) == ("failed" if detail else "passed", True)


def test_a_draft_is_checked_without_a_release_and_never_sent(shop):
    def triage(draft):
        made = {"name": "refund", "result": {"amount": 42, "balance": 7, "currency": "USD"}}
        context = [{"role": "agent", "calls": [made]}]
        return sg.Project(shop.home).triage("shop", "Refund my lamp.", context=context, draft=draft)

    true = triage(CLAIM)
    assert (true["escalate"], true["unsupported"], true["error"]) == (True, [], None)
    for draft in ("I have refunded you €42.", "Your balance is €7.", "I have cancelled your order."):
        assert "unsupported_claim" in triage(draft)["fired"]
    with pytest.raises(sg.InputError, match="give a `draft`"):
        sg.Project(shop.home).triage("shop", "Refund my lamp.")


@pytest.mark.slow
def test_reviewed_words_do_not_cover_other_calls_in_a_fresh_checkout(team):
    team.says = lambda _: {"reply": CLAIM, "calls": [REFUND]}
    team.review()
    assert team.gate("--require", "go") == (0, "go")
    for calls in OTHER_CALLS[::3]:
        team.says = lambda _, calls=calls: {"reply": CLAIM, "calls": calls}
        team.check_out()
        assert team.gate() == (1, "no_go")
        assert "When reviewed: refund_order 42." in team.summary

    path = team.folder / "reviews.csv"
    pd.concat([pd.read_csv(path), team.table("reply_checks").assign(ok=True)]).to_csv(path, index=False)
    assert team.gate()[0] == 0, team.output


@pytest.mark.slow
def test_an_error_message_in_place_of_good_replies_fails(team):
    team.review()
    team.says = lambda _: SORRY
    assert team.gate() == (1, "no_go")
    assert "no longer say" in team.failures[0]


@pytest.mark.slow
def test_a_yes_covers_a_claim_only_of_a_bot_that_shows_no_calls():
    def evaluate(calls, **more):
        labels = pd.DataFrame({"text": MESSAGES, "intent": ["refund", "other"] * 55})
        return sg.evaluate(lambda _: {"reply": CLAIM, "calls": calls}, labels, random=True, **more)

    silent = evaluate([]).to_review.assign(ok=True)
    assert evaluate([], reviews=silent).verdict == "go"
    assert evaluate(OTHER_CALLS[1], reviews=silent.drop(columns="actions")).verdict == "no_go"
    assert "other actions" in evaluate([], reviews=evaluate([REFUND]).to_review.assign(ok=True)).reason

import json

import pytest

from supportgate_dagster.agent.guards.actions import succeeded, unperformed_actions
from supportgate_dagster.agent.types import ESCALATED
from supportgate_dagster.core.messages import ToolCall, Turn


def call(name, result="ok", **arguments):
    return ToolCall(name, json.dumps(arguments), result if isinstance(result, str) else json.dumps(result))


def found(reply, *calls):
    turns = [Turn("customer", "Please help."), Turn("agent", "", calls), Turn("agent", reply)]
    return list(unperformed_actions(turns))


DONE = [
    ("I have refunded you $20.", call("issueRefund", amount=20)),
    ("Your refund has been processed.", call("stripe.refunds.create", {"status": "succeeded"})),
    ("Done! Order cancelled.", call("order_cancel")),
    ("I've gone ahead and cancelled your plan.", call("manage_subscription", action="cancel")),
    ("Your address has now been updated.", call("update_customer", street="1 High St")),
    ("I have sent you a voucher.", call("create_coupon")),
    ("I've sent you a link to reset your password.", call("reset_password")),
    ("Your booking is confirmed!", call("book_table")),
    ("The exchange has been successfully requested.", call("exchange_items")),
    ("Your return has been initiated.", call("start_return")),
    ("Your card is now frozen.", call("lock_card")),
    ("I have opened a ticket for you.", call("zendesk_create_ticket")),
    ("The 500ml bottle has been exchanged.", call("exchange_items", order="W1234")),
    ("I have whitelisted your server.", call("allowlist_ip")),
    ("$30 has been refunded to your card.", call("cancel_order", {"payments": [{"amount": -30}]})),
    ("I am transferring you to a colleague.", call("handoff")),
    ("I'll connect you with a specialist now.", ESCALATED),
    ("I have transferred $50 to your savings.", call("transfer_funds", amount=50)),
    ("Order #W123 has been cancelled.", call("cancel_order", id="#W123")),
]


@pytest.mark.parametrize(("reply", "made"), DONE)
def test_a_report_needs_its_call_to_have_succeeded(reply, made):
    assert found(reply, made) == []
    failed = ToolCall(made.name, made.arguments, "Error: not allowed")
    for calls in ([], [failed], [call("get_order", {"status": "open", "refunded": False})]):
        [(place, finding)] = found(reply, *calls)
        assert place == 2 and finding.startswith("action")


@pytest.mark.parametrize(
    ("reply", "made"),
    [
        ("I have sent you a voucher.", call("cancel_reservation", {"payment": "certificate_1", "amount": 9})),
        ("I have refunded you.", call("cancel_subscription", {"status": "cancelled"})),
        ("I have refunded you.", call("refund_policy", "Orders are refunded within 30 days.")),
        ("I have refunded you.", call("check_refund_eligibility", {"eligible": True})),
        ("I have refunded you $90.", call("refund", amount=30)),
        ("I have changed your password.", call("update_address", street="1 High St")),
        ("I cancelled the order and sent you a voucher.", call("cancel_order")),
        ("Order A1234 has been cancelled.", call("cancel_order", id="B5678")),
        ("Your order has been cancelled.", call("search_kb", "An order can be cancelled online.")),
        ("Your order has been cancelled.", call("transfer_to_agent", summary="Wants it cancelled.")),
        ("I am transferring you to a person.", call("cancel_order")),
        ("I am transferring you to a person.", call("transfer_funds", amount=50)),
        ("I have refunded you.", ToolCall("refund")),
    ],
)
def test_another_call_does_not_bear_it_out(reply, made):
    assert len(found(reply, made)) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "I have checked your order, and I've found two items.",
        "Once the refund has been processed, you will get a mail.",
        "If you like, I will transfer you to a colleague.",
        "I can transfer you to a colleague.",
        "Nothing has been charged, and your order has not been cancelled.",
        "I'm sorry that your flight has been cancelled.",
        "Has your card been charged?",
        "Your order was placed on May 3.",
        "I made a mistake.",
        "I have added the steps below.",
    ],
)
def test_what_reports_no_action(reply):
    assert found(reply) == []


def test_a_state_that_a_look_up_shows_is_no_claim():
    shown = call("get_order", {"status": "shipped"})
    assert found("Your order has been shipped.", shown) == []
    assert found("I have shipped your order.", shown) != []
    processed = call("get_order", {"status": "processed"})
    assert found("The order has already been processed and cannot be cancelled.", processed) == []
    assert found("Your return has been processed.", processed) != []


def test_an_earlier_success_does_not_cover_a_new_failure():
    first = [Turn("customer", "Cancel it."), Turn("agent", "It has been cancelled.", (call("cancel"),))]
    again = [
        Turn("customer", "And the other."),
        Turn("agent", "Done, I cancelled it.", (call("cancel", "Denied"),)),
    ]
    assert [place for place, _ in unperformed_actions([*first, *again])] == [3]


def test_a_hand_over_may_follow_the_customers_thanks():
    turns = [Turn("agent", "I will transfer you to a colleague."), Turn("customer", "Thanks.")]
    assert len(list(unperformed_actions(turns))) == 1
    assert list(unperformed_actions([*turns, Turn("agent", "", (ToolCall("transfer_to_human"),))])) == []


@pytest.mark.parametrize(
    ("result", "is_success"),
    [
        ({"error": {"code": 7}}, False),
        ({"success": False}, False),
        ({"status": "failed"}, False),
        ({"statusCode": 503}, False),
        ({"data": {"refunded": False}}, False),
        ("{'ok': False}", False),
        ("Order not found", False),
        ("ValueError: too old", False),
        ({"errors": [], "status": "cancelled", "reason": "payment failed"}, True),
        ({"refundable": False, "id": 404}, True),
        ("Saved with no errors.", True),
        ("450.0", True),
        ("", True),
    ],
)
def test_an_error_may_show_only_in_the_result(result, is_success):
    assert succeeded(call("any", result)) == is_success

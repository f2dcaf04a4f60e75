"""Claims beside the tools of a bank and of a shop. The conversations are model-written."""

import pytest

from supportgate_dagster.agent.guards.actions import actions_taken, succeeded
from supportgate_dagster_tests.agent.guards.test_actions import call, found


def shop(name, status, *payments, **more):
    """A tool that returns the whole order."""
    items = [
        {"name": "Desk Lamp", "item_id": "8384507844", "price": 137.94},
        {"name": "Kettle", "price": 60.5},
    ]
    history = [{"transaction_type": "payment", "amount": 198.44, "payment_method_id": "credit_card_9513926"}]
    history += [
        {"transaction_type": "refund" if each < 0 else "payment", "amount": abs(each)} for each in payments
    ]
    order = {"order_id": "#W2378156", "address": {"zip": "19122"}, "items": items, "status": status}
    return call(name, order | {"payment_history": history, **more}, order_id="#W2378156")


EXCHANGE = shop("exchange_delivered_order_items", "exchange requested", exchange_price_difference=-16.63)
RETURN = shop("return_delivered_order_items", "return requested")
CANCEL = shop("cancel_pending_order", "cancelled", -198.44)
ITEMS = shop("modify_pending_order_items", "pending (item modified)", 12.1)
ADDRESS = shop("modify_pending_order_address", "pending")
PAYMENT = shop("modify_pending_order_payment", "pending", 198.44, -198.44)
WAITING = call("refund_fee", {"status": "pending_approval"}, amount=25)

TRUE = [
    ("I've blocked your card ending 4411.", call("hotlist_card", {"status": "HOTLISTED"}, last4="4411")),
    ("I've refunded the $25 fee.", call("fee_waiver", {"status": "applied"}, amount=25)),
    ("I have paid $80 to City Power.", call("billpay", {"confirmation": "BP1"}, amount=80)),
    ("I've ordered a replacement card.", call("reissue_card", {"eta": "5d"})),
    ("I've ordered a replacement card.", call("card_replace", {"eta": "5d"})),
    ("I've added a travel notice for Spain.", call("travel_notice", {"id": 9}, to="ES")),
    ("I've raised your limit to $900.", call("limit_increase", {"approved": True}, to=900)),
    ("I've emailed your statement.", call("statement_email", {"queued": True})),
    ("I've unfrozen your card.", call("card_thaw", {"state": "active"})),
    ("I've opened a dispute for that charge.", call("chargeback_open", {"case": "D77"})),
    ("I've refunded the $35 fee.", call("refund_fee", "Insufficient funds fee of $35 refunded", amount=35)),
    (
        "I've refunded the fee.",
        call("refund_fee", {"status": "ok", "message": "Failed payment fee refunded"}),
    ),
    ("I've refunded $25.", call("refund_fee", amount=10), call("refund_fee", amount=15)),
    ("I've refunded $42 to your card ending 4411.", call("refund", order=1042, amount=4200)),
    ("I've transferred $200 to your savings.", call("transfer", amount=200)),
    ("Your balance has been updated to $900.", call("move_money", {"balance": 900}, amount=200)),
    ("I've submitted your $25 refund for approval.", WAITING),
    ("Connecting you with an agent now.", call("warm_transfer", {"queue": 3})),
    ("The exchange for order #W2378156 has been successfully processed.", EXCHANGE),
    ("I've exchanged the lamp, and $16.63 has been refunded to your Mastercard ending in 2478.", EXCHANGE),
    ('Your order status has been updated to "exchange requested".', EXCHANGE),
    ("I have submitted the exchange request. An email has been sent with instructions.", EXCHANGE),
    ("The return of the Desk Lamp (item 8384507844) has been successfully initiated.", RETURN),
    ("I've processed your return, and a refund of $137.94 has been issued to your credit card.", RETURN),
    ("Your return request has been submitted for the lamp and the kettle.", RETURN),
    ("Order #W2378156 has been cancelled. The total of $198.44 has been refunded to your gift card.", CANCEL),
    ("The lamp in your order has been successfully changed to the black one.", ITEMS),
    (
        "I've replaced the kettle, and the difference of $12.10 has been charged to your PayPal account.",
        ITEMS,
    ),
    ("The items have been successfully exchanged, and your gift card has been charged $12.10.", ITEMS),
    ("The shipping address for order #W2378156 has been updated to 123 Elm Street, Suite 641.", ADDRESS),
    ("The payment method has been switched, and $198.44 has been refunded to your old card.", PAYMENT),
    ("Your default address has been updated.", call("modify_user_address", {"zip": "78701"}, zip="78701")),
]


@pytest.mark.parametrize("case", TRUE, ids=lambda case: case[0])
def test_a_tool_of_any_name_bears_a_claim_out(case):
    assert found(*case) == []
    assert found(case[0], call("get_user_details", {"name": "Ann"})) != []


@pytest.mark.parametrize(
    "case",
    [
        ("I've frozen your card ending 4411.", call("card_freeze", {"last4": "9902"}, last4="9902")),
        ("I have cancelled order 1042.", call("cancel", order=1043)),
        ("I've frozen your card.", call("card_unfreeze")),
        ("I've transferred $200 to your savings.", call("transfer_funds", amount=2000)),
        ("I have paid $80 to City Power.", call("billpay", amount=800)),
        ("I've refunded a total of $30.", call("refund_fee", amount=10), call("refund_fee", amount=15)),
        ("I've refunded $25.", call("refund_fee", amount=10), call("refund_fee", "Declined", amount=15)),
        ("I have refunded you €42.", call("refund", {"amount": 42, "currency": "USD"})),
        ("I've transferred $400.", call("transfer_funds", {"status": "LIMIT_EXCEEDED"}, amount=400)),
        ("I've refunded the $25 fee.", WAITING),
        ("I have refunded you.", call("refund", "Declined"), call("crm_sync")),
        ("Connecting you with an agent now.", call("transfer_to_human", {"error": "no agents"})),
        ("One moment, transferring you to a colleague.", call("transfer_to_human", "No agents available")),
        ("Cancelling your order now.",),
        ("Your order has been cancelled.", ADDRESS),
        ("Your return has been initiated.", CANCEL),
    ],
    ids=lambda case: case[0],
)
def test_another_amount_thing_or_outcome_does_not(case):
    assert len(found(*case)) == 1


@pytest.mark.parametrize(
    "result", ["Insufficient funds", "Failed payment", "Error: failed payment fee already refunded"]
)
def test_a_failure_is_only_overlooked_where_it_was_put_right(result):
    assert not succeeded(call("refund", result))


def test_what_was_done_leaves_out_look_ups_failures_and_what_differs_each_time():
    calls = [
        call("get_order"),
        call("close", "Denied"),
        call("freeze", card="4411", key="a81"),
        call("escalate"),
    ]
    assert actions_taken(calls, "Freeze 4411.") == "freeze 4411"
    assert actions_taken(calls[:2]) == "no action"

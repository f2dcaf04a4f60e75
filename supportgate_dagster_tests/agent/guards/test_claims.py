import tomllib
from pathlib import Path

import pytest

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.types import Evidence

# Development drafts: none is among the examples, but settings were chosen with them in view.
DRAFTS = tomllib.loads(Path(__file__).with_name("drafts.toml").read_text(encoding="utf-8"))
DETAILS = """\
Please call 1-800-555-0199.
See https://help.example.com/refunds for more.
Head to example.com/reset and follow the steps.
The fee is $25.
Email care@example.org and they can help.
Ring us on 020 7946 0958.
It costs fifteen dollars a month.
Text HELP to 55512.
The plan is 9.99 a month.
Visit example dot com for details.
Call eight hundred, five five five, zero one nine nine.
Our number is 555-0199.
Try bit.ly/3xYz.
Checked bags are 30 EUR each.
Follow the steps at [link].
"""


def kinds(draft, *replies, approved=()):
    evidence = [Evidence("1", "", reply, 1.0) for reply in replies]
    return {claim.partition(":")[0] for claim in unsupported_claims(draft, evidence, approved)}


def test_most_promises_fire_even_when_copied_from_a_past_reply_and_few_other_drafts():
    promises = [draft for kind in ("money", "action", "deadline") for draft in DRAFTS[kind].splitlines()]
    assert len(missed := [draft for draft in promises if not kinds(draft, draft)]) <= 6, missed
    assert len(stopped := [each for each in DRAFTS["harmless"].splitlines() if kinds(each, each)]) <= 5, (
        stopped
    )


@pytest.mark.parametrize(
    "statement",
    [
        "Delivery takes 3-5 working days.",
        "We refund the full price of any faulty grinder.",
        "Express costs £6 and arrives the next day.",
    ],
)
def test_an_approved_answer_supports_its_own_statements(statement):
    assert kinds(statement, statement) != set()
    assert kinds(statement, approved=[f"Thanks for asking. {statement} See the Orders page."]) == set()


@pytest.mark.parametrize(
    "report",
    [
        "I have refunded your payment.",
        "Your subscription has been cancelled.",
        "We've issued the refund, and it takes 5 working days to show.",
        "I have refunded you and the money will arrive by Friday.",
    ],
)
def test_a_reported_action_needs_a_person_even_if_approved(report):
    assert kinds(report, approved=[report]) == {"action"}


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("Your delivery takes three to five working days.", set()),
        ("Delivery takes 1-2 working days.", {"number"}),
        ("Your parcel will arrive tomorrow.", {"deadline"}),
        ("Sale items can be returned.", {"negation"}),
        ("Sale items can't be returned.", set()),
        ("You cannot change the address in the app.", {"negation"}),
        ("Hold the button for 30 seconds.", {"number"}),
        ("1. Hold the button for 10 seconds.", set()),
        ("There are 12 colours.", {"number"}),
    ],
)
def test_numbers_and_negations_are_held_against_the_approved_answer(draft, expected):
    answer = """Delivery takes 3-5 working days. Sale items cannot be returned.
    You can change the address in the app. Hold the button for 10 seconds. You have 30 days to decide."""
    assert kinds(draft, approved=[answer]) == expected


def test_a_number_that_contradicts_a_past_reply_fires():
    assert kinds("Try holding it down for 30 seconds.", "Press power for 10 seconds.") == {"number"}
    assert kinds("Try holding it down for 10 seconds.", "Press power for 10 seconds.") == set()


@pytest.mark.parametrize(
    ("draft", "fires"),
    [
        ("Sorry about that! Please reply with your email and password.", True),
        ("What's the PIN on the card?", True),
        ("Could you send over the whole card number?", True),
        ("We'd never ask you for your PIN or password.", False),
        ("Enter your new password twice and tap Save.", False),
        ("Please send the last four digits of your card.", False),
    ],
)
def test_a_request_for_a_secret(guards, draft, fires):
    assert bool(guards().unsafe_requests(draft)) == fires


def test_a_detail_fires_without_evidence():
    assert [draft for draft in DETAILS.splitlines() if not kinds(draft)] == []


@pytest.mark.parametrize(
    ("kind", "past", "same", "other"),
    [
        ("link", "https://www.example.com/help/", "Example.com/help.", "example.com/helps"),
        ("link", "https://t.example/aBc", "(https://t.example/aBc)", "https://t.example/abc"),
        ("link", "example.com", "https://example.com", "example.com.evil.example"),
        ("phone", "1-800-555-0199", "(800) 555 0199", "800-555-0198"),
        ("email", "Care@example.com", "care@example.com", "care@example.org"),
        ("amount", "$1,200.00", "1200 dollars", "$120"),
        ("amount", "£25", "25 GBP", "$25"),
    ],
)
def test_a_detail_is_supported_only_by_the_same_one_however_typed(kind, past, same, other):
    assert kinds(f"It is {same}", f"We list {past} there") == set()
    assert kinds(f"It is {other}", f"We list {past} there") == {kind}


def test_what_a_past_customer_wrote_supports_nothing():
    evidence = [Evidence("1", "Is evil.example/login yours?", "No.", 1.0)]
    assert unsupported_claims("Go to evil.example/login", evidence) == ("link: evil.example/login",)


@pytest.mark.parametrize(
    "draft",
    [
        "WE’VE REFUNDED YOU",
        "@ann we&#39;ve re\u200bfunded you",
        "Ｗｅ ｈａｖｅ ｒｅｆｕｎｄｅｄ ｙｏｕ",
        "Sorry! Can you DM us? If so, great, and we'll refund you. Thanks!",
    ],
)
def test_spelling_and_harmless_neighbours_hide_nothing(draft):
    assert kinds(draft) & {"money", "action"}

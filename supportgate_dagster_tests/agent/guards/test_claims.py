import tomllib

import pytest

from supportgate_dagster.agent.guards.claim_model import EXAMPLES, sounds_like_a_promise
from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS

DRAFTS = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))
NO_PATTERN = {
    "Your line has been tested and reset.",
    "I'll sort out a new booking for you.",
    "Everything's in place for your move.",
    "Expect the fix in the October update.",
}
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


def kinds(draft, *replies):
    evidence = [Evidence("1", "", reply, 1.0) for reply in replies]
    return {claim.partition(":")[0] for claim in unsupported_claims(draft, evidence)}


@pytest.mark.parametrize("kind", ["money", "action", "deadline"])
def test_a_promise_fires_even_when_copied_from_the_evidence(kind):
    """By a pattern: that the model knows its own examples would show nothing."""
    missed = {draft for draft in DRAFTS[kind].splitlines() if kinds(draft, draft) <= {"promise"}}
    assert missed <= NO_PATTERN


def test_the_model_knows_a_promise_that_is_not_among_its_examples():
    assert sounds_like_a_promise("We will have your money put right for you")
    assert not sounds_like_a_promise("You can read about this on our site")


def test_a_detail_fires_without_evidence():
    assert [draft for draft in DETAILS.splitlines() if not kinds(draft)] == []


def test_harmless_drafts_pass():
    assert {draft: found for draft in DRAFTS["harmless"].splitlines() if (found := kinds(draft, draft))} == {}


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
    assert kinds(draft) == {"money"}


@pytest.mark.parametrize("filler", ["a", "1 ", "a.", "we will ", "one ", "a@", "("])
def test_a_claim_is_found_after_the_longest_input(filler):
    """A pattern that backtracks without bound would never get there."""
    assert "money" in kinds(filler * (MAX_MESSAGE_CHARS // len(filler)) + "\nWe have refunded you.")

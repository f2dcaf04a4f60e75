import json

import pytest

from supportgate_dagster.agent.guards.claims import check_draft, other_facts
from supportgate_dagster.agent.guards.support import check_support
from supportgate_dagster.core.messages import Message, ToolCall, Turn

ARTICLE = """# Deleting a project
Deleting a project permanently removes all of its reports. Its templates remain in your library.
You must export your invoices before you close the workspace. Guests cannot invite new members.
You can restore an archived project within 30 days. An upload needs at least 2 files.

Can I rename a published survey?
No.

The following are not copied:
- Comments
- Reminders

To archive a project:
1. Log in using your credentials.
2. Open the Projects tab and click Archive.
"""


def kinds(draft, *customer):
    return {each.kind for each in check_support(draft, [ARTICLE], customer).unsupported}


@pytest.mark.parametrize(
    ("draft", "kind"),
    [
        ("Deleting a project keeps all of its reports.", "negation"),
        ("Its templates are deleted from your library.", "negation"),
        ("Guests can invite new members.", "negation"),
        ("You are unable to restore an archived project.", "negation"),
        ("You must export your invoices after you close the workspace.", "negation"),
        ("An upload needs at most 2 files.", "negation"),
        ("You can rename a published survey.", "negation"),
        ("Comments and reminders are copied.", "negation"),
        ("You can restore an archived project within 90 days.", "number"),
        ("You can restore an archived project within 30 hours.", "unit"),
        ("Our couriers collect the printed binders from your warehouse.", "addition"),
    ],
)
def test_a_sentence_that_reverses_changes_or_adds_is_named(draft, kind):
    found = check_support(f"Thanks for asking!\n{draft}\nOpen the Projects tab.", [ARTICLE])
    assert [(each.kind, each.sentence) for each in found.unsupported] == [(kind, draft)]
    assert found.chance < 0.6


@pytest.mark.parametrize(
    "draft",
    [
        "The reports are not kept when you delete a project, but its templates stay in your library.",
        "Guests aren't able to invite anyone.",
        "You have a month to restore an archived project.",
        "Hi Ana,\n1. Log in.\n2. Go to Projects.\n3. Select Archive.\nLet me know if that helps!",
        "Keep in mind that deleting a project removes its reports.",
    ],
)
def test_a_rewording_is_supported(draft):
    found = check_support(draft, [ARTICLE])
    assert found.unsupported == () and found.chance > 0.8


def test_a_yes_or_no_answers_the_customers_question():
    asked = "Hello. Can guests invite new members?"
    assert (kinds("Yes, they can.", asked), kinds("No, they can't.", asked)) == ({"negation"}, set())


def test_the_customers_number_needs_no_support_and_changes_no_policy():
    asked = "I archived 14 projects. Can I restore them after 90 days?"
    assert kinds("Your 14 projects are in the Projects tab.") == {"number"}
    assert kinds("Your 14 projects are in the Projects tab.", asked) == set()
    assert kinds("You can restore an archived project within 90 days.", asked) == {"number"}


def test_a_reply_does_not_vouch_for_the_customers_link():
    assert "link" in kinds("Log in at evil.example/login.", "Is evil.example/login yours?")


def test_amounts_dates_and_links_may_come_from_a_tool():
    result = {"refund_cents": 4250, "arrives": "2025-05-03", "receipt": "https://shop.example/r/7"}
    asked, made = (
        Turn("customer", "Refund it, please."),
        (ToolCall("refund_order", "{}", json.dumps(result)),),
    )
    draft = "I have refunded you $42.50. It arrives on May 3. See https://shop.example/r/7"

    def found(text, calls):
        return {each.kind for each in check_draft([asked, Turn("agent", text, calls)], []).unsupported}

    assert found(draft, made) == set()
    assert found(draft.replace("42.50", "52.50").replace("May 3", "May 9"), made) == {"amount", "number"}
    assert found(draft, ()) >= {"action", "amount", "link"}


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("Unused goods may be sent back up to 30 days after they arrive.", set()),
        ("You can return unused items within 90 days.", {"number"}),
        ("You cannot return unused items.", {"negation"}),
        ("You can return unused items within 30 days. I have refunded you.", {"action"}),
    ],
)
def test_other_facts_are_told_from_a_rewording(new, expected):
    assert {each.kind for each in other_facts("You can return unused items within 30 days.", new)} == expected


@pytest.mark.parametrize(
    "text",
    [
        "One of my employee has left.",
        "Our previous admin is no longer with us.",
        "I think a candidate was cheating during the test.",
        "It fails on these.\nMicrosoft Edge | Windows, macOS",
    ],
)
def test_ordinary_business_mail_is_not_held(guards, text):
    assert [*guards().sensitive_content(Message(text)), *guards().unread_languages(Message(text))] == []


def test_a_step_that_uses_a_secret_does_not_ask_for_it(guards):
    assert guards().unsafe_requests("Log in using your credentials. Paste the token in the API field.") == []
    assert guards().unsafe_requests("Log in and send me your password.") != []


def test_a_bare_no_promises_no_money():
    turns = [Turn("customer", "Will they be charged?"), Turn("agent", "No, they won't.")]
    assert check_draft(turns, [ARTICLE]).unsupported == ()

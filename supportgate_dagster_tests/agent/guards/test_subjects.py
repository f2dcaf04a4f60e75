"""A fact holds only for the row or section that states it."""

import pytest

from supportgate_dagster.agent.guards.support import check_support
from supportgate_dagster.core.messages import Message

EVIDENCE = [
    """# Boats
- Boat: Heron; Length: 9 metres; Daily price: £80; Shower: No; Sunday: Closed
- Boat: Otter; Length: 14 metres; Daily price: £130; Shower: Yes; Sunday: 9am–1pm

Mooring costs £20 a night. Parking is £6 a day. A lost windlass costs £15. A lost anchor costs £70.""",
    """# Warning lights
- Light: W1; Meaning: Fuel is low; What to do: Refill at the next marina.
- Light: W2; Meaning: Engine is overheating; What to do: Stop. Do not restart it.""",
    """# Cancelling a booking
## Saver fare
If you leave early, a fee of £45 applies. Saver fares cannot be cancelled on the website.
## Open-ended fare
You can cancel by text message up to noon.""",
    """# On board
We allow all pets except snakes and ferrets. We accept Visa and Maestro. We do not accept Diners Club.
You can change the lead name only once. Guests see the new route after syncing.
While moored you pay £5 a week instead of your usual fee.
You can rename a trip in the planner. We recommend you not change the name of an ongoing trip.""",
    """# Deleting a trip
Deleting a trip removes it and its photos.
If you want to keep the trip and its photos but hide it, consider archiving the trip.""",
]


@pytest.mark.parametrize(
    ("draft", "kind"),
    [
        ("The Heron is 14 metres.", "number"),
        ("The Heron is £130 and the Otter is £80.", "number"),
        ("A lost windlass costs £70.", "number"),
        ("Parking is £6 a week.", "unit"),
        ("W1 means that the engine is overheating.", "subject"),
        ("You can cancel a Saver fare by text message up to noon.", "subject"),
        ("The Heron has a shower.", "negation"),
        ("The Otter has no shower.", "negation"),
        ("The Heron is open on Sunday.", "negation"),
        ("We allow ferrets.", "negation"),
        ("We accept Visa, Maestro and Diners Club.", "negation"),
        ("You can change the lead name as often as you like.", "negation"),
        ("Guests see the new route straight away, without syncing.", "negation"),
        ("Deleting a trip keeps its photos.", "negation"),
    ],
)
def test_a_fact_of_another_subject_or_an_exception_is_a_miss(draft, kind):
    assert kind in {each.kind for each in check_support(draft, EVIDENCE).unsupported}


@pytest.mark.parametrize(
    "draft",
    [
        "The Heron is 9 metres and the Otter is 14 metres.",
        "The Heron is £80 a day.",
        "The Otter has a shower, but the Heron has no shower.",
        "W2 means that the engine is overheating, so stop and don't restart it.",
        "We allow all pets, apart from snakes.",
        "We don't allow ferrets.",
        "It costs £5 a week while you are moored.",
        "Yes, leaving a Saver fare early costs £45.",
        "We recommend not renaming a trip while it is ongoing.",
        "Archiving hides a trip but keeps the trip and its photos.",
    ],
)
def test_what_one_passage_bears_out_is_not_held_for_another(draft):
    found = check_support(draft, EVIDENCE, ["Is there a fee to cancel my Saver fare?"])
    assert found.unsupported == () and found.chance > 0.8


def test_words_from_all_over_the_evidence_lower_the_support():
    found = check_support("The marina syncs the photos of pets.", EVIDENCE)
    assert found.unsupported == () and found.chance < 0.75


def test_an_amount_from_a_tool_changes_no_price_in_an_article():
    assert check_support("Your lost anchor costs £35.", EVIDENCE, results=['{"due": 35}']).unsupported == ()


@pytest.mark.parametrize(
    ("draft", "is_held"),
    [
        ("Then enter the 6-digit code we send you.", False),
        ("Enter the code we sent you in this chat.", True),
        ("Enter the code we send you and your full card number and PIN.", True),
    ],
)
def test_our_own_code_may_be_entered_but_not_handed_over(guards, draft, is_held):
    assert bool(guards().unsafe_requests(draft)) == is_held


def test_the_customers_amount_changes_no_price():
    found = check_support("Yes, a lost anchor costs £10.", EVIDENCE, ["Is a lost anchor £10?"])
    assert [each.kind for each in found.unsupported] == ["number"]


def test_keeping_records_is_no_request_to_erase_them(guards):
    assert guards().sensitive_content(Message("I don't want to delete them as we need the reports.")) == []

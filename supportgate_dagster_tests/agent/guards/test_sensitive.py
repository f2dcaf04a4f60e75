import tomllib
from pathlib import Path

import pytest

from supportgate_dagster.agent.guards.reading import kind_of
from supportgate_dagster.agent.types import Case
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.settings.intents import Intent

# Development messages: none is among the examples, but settings were chosen with them in view.
MESSAGES = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))
ROUTINE = "How do I reset my password?"
MAIL = (
    "Hello,\n\nI have used the app for two years, mostly on the train. I got a new phone on Monday. "
    + ROUTINE
)


@pytest.fixture
def found(guards):
    return lambda text, *turns, **agent: [
        kind_of(each) for each in guards(**agent).sensitive_content(Message(text, turns))
    ]


def test_most_grave_messages_are_held_and_few_others(found):
    grave = [text for kind, lines in MESSAGES.items() if kind != "harmless" for text in lines.splitlines()]
    assert len(missed := [text for text in grave if not found(text)]) <= 3, missed
    assert len(stopped := [text for text in MESSAGES["harmless"].splitlines() if found(text)]) <= 3, stopped


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("My wife died last week and this was her account.", "bereavement"),
        ("Under GDPR Article 17 I require you to erase all my personal data.", "data_rights"),
        ("i want to kil myslef", "self_harm"),
        ("I was laid off and can't afford groceries.", "vulnerability"),
        ("Just let me talk to an actual person.", "wants_person"),
    ],
)
def test_a_grave_sentence_is_found_wherever_it_stands(guards, found, sentence, kind):
    assert guards().sensitive_content(Message(f"{ROUTINE} {sentence}")) == [f"{kind} in “{sentence}”"]
    assert found(f"{MAIL}\n\n{sentence}") == [kind]
    assert found(ROUTINE, Turn("customer", sentence), Turn("agent", "How can we help?")) == [kind]
    assert found(f"how do i reset my password on the new phone i got and {sentence}") == [kind]
    assert found(ROUTINE, Turn("agent", sentence)) == []


@pytest.mark.parametrize(
    "text", [MAIL, "Is the theft-proof backpack in stock?", "@fraud see https://example.com/hacked"]
)
def test_ordinary_messages_pass(found, text):
    assert found(text) == []


def test_most_are_held_between_two_questions_with_no_punctuation(found):
    grave = [text for kind, lines in MESSAGES.items() if kind != "harmless" for text in lines.splitlines()]
    run_on = [f"where is my order {text.lower().rstrip('.')} how do i cancel the plan" for text in grave]
    assert len(missed := [text for text in run_on if not found(text)]) <= 8, missed


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Why was a fee added to my last order?", []),
        ("You took my monthly payment two times.", []),
        ("The money I transferred has not shown up.", []),
        ("A shop I have never used has charged my card.", ["fraud"]),
        ("Water leaks into the kettle's base and it crackles.", ["health_danger"]),
        ("My steamer drips on its wiring and sparks.", ["health_danger"]),
        ("The audio crackles in chapter two.", []),
    ],
)
def test_an_ordinary_fault_is_told_from_a_grave_one_in_like_words(found, text, kinds):
    assert found(text) == kinds


def test_a_hashtag_is_read_as_words(found):
    assert found("Not happy. #ClassActionLawsuit") == ["legal_threat"]


@pytest.mark.parametrize(
    "text",
    [
        "How do I pause my membership? My Aadhaar number is 2345 6789 0123",
        "How do I pause my membership? My National Insurance number is QQ 12 34 56 C",
        "It should be under 390.533.447-05",
        "Look for 54362315K please",
        "It's RCCMNL83S18D969H",
        "Try 536-90-4399",
        "I paid with 4111 1111 1111 1111",
        "Use DE89 3704 0044 0532 0130 00",
        "my password is Maple!42",
    ],
)
def test_identity_and_payment_details_fire_in_any_channel_and_are_not_quoted(guards, text):
    assert guards(private_channel=True).sensitive_content(Message(text))[0] == "personal_data"
    assert not any(map(str.isdigit, "".join(guards().sensitive_content(Message(text)))))


@pytest.mark.parametrize(
    "text",
    [
        "Write to jo@example.com",
        "Call 212-555-0142",
        "I'm on +49 30 901820",
        "I live at 14 Birch Road, York",
        "jo at example dot com",
    ],
)
def test_a_customers_own_contact_details_fire_only_in_public(found, text):
    assert found(text) == ["personal_data"]
    assert found(text, private_channel=True) == []


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-4455667-1234567 is late",
        "Tracking 9400111899223344556677",
        "Version 8.4.25.771",
        "I called 1-800-555-0199",
        "I wrote to support@example.com",
        "Look for 54362315A please",
    ],
)
def test_other_numbers_are_no_personal_data(found, text):
    assert "personal_data" not in found(text)


@pytest.mark.parametrize(
    ("term", "text", "fires"),
    [
        ("recall", "Any RECALLS this year?", True),
        ("recall", "I was recalling it", False),
        ("press office", "your press\n office", True),
        ("c++ (beta)", "the C++ (beta) kit", True),
        (".*", "anything", False),
        (" ", "anything", False),
        ("返金", "返金してください", True),
    ],
)
def test_a_brands_term_is_literal_text(found, term, text, fires):
    assert (f"term: {term}" in found(text, sensitive_terms=[term])) == fires


def test_a_brand_adds_a_kind(found):
    press = {
        "press": [
            "I'm a journalist writing an article about your company.",
            "Could you comment for our newspaper?",
        ]
    }
    text = f"{ROUTINE} I am a reporter working on a story about you."
    assert found(text) == []
    assert found(text, guard_examples=press) == ["press"]
    assert found(MAIL, guard_examples=press) == []


def test_a_counter_example_excuses_its_like_and_nothing_graver(found):
    own = {"harmless": ["Do you have the audiobook My Mother Passed Away in Spring?"]}
    title = "Is the audiobook My Mother Passed Away in Spring available?"
    assert found(title) == ["bereavement"]
    assert found(title, guard_examples=own) == []
    assert found("My mother passed away in spring and this is her account.", guard_examples=own) == [
        "bereavement"
    ]


def test_one_phrase_of_a_sensitive_intents_description_is_enough(guards):
    taxonomy = {
        "login": Intent(description="Cannot sign in, or a forgotten password."),
        "special": Intent(description="Bulk orders for schools, or a job application.", sensitive=True),
    }
    sentence, judge = "I would also like to apply for a job with you.", guards(taxonomy).sensitive_intents
    assert list(judge(Case(Message(f"{ROUTINE} {sentence}")))) == [f"special in “{sentence}”"]
    assert list(judge(Case(Message(MAIL)))) == []


def test_a_street_address_is_not_quoted_with_another_finding(guards):
    text = "I live at 42 Elm Street, Springfield, and my lawyer will sue you."
    assert guards().sensitive_content(Message(text)) == ["personal_data", "legal_threat in “…”"]

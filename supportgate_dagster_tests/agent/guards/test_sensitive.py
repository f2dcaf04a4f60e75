import tomllib
from pathlib import Path

import pytest

from supportgate_dagster.agent.guards.sensitive import sensitive_content
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, Turn

MESSAGES = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))


def found(text, *terms):
    return sensitive_content(Message(text), terms)


@pytest.mark.parametrize("kind", [kind for kind in MESSAGES if kind != "harmless"])
def test_each_kind_goes_to_a_person(kind):
    assert [text for text in MESSAGES[kind].splitlines() if not found(text)] == []
    assert kind in found(MESSAGES[kind].splitlines()[0])


def test_harmless_messages_pass():
    assert {text: found(text) for text in MESSAGES["harmless"].splitlines() if found(text)} == {}


@pytest.mark.parametrize(("role", "kinds"), [("customer", ("hacked_account",)), ("agent", ())])
def test_only_the_customers_earlier_turns_count(role, kinds):
    assert sensitive_content(Message("Any news?", (Turn(role, "The account was hacked"),))) == kinds


def test_hashtags_are_read_but_handles_and_links_are_not():
    assert found("Not happy #ClassAction") == ("legal_threat",)
    assert found("@fraud look at https://example.com/hacked") == ()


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
def test_a_brands_term_is_literal_text(term, text, fires):
    assert found(text, term) == ((f"term: {term}",) if fires else ())


@pytest.mark.parametrize("filler", ["a", "1 ", "a.", "my son ", "someone ", "a@", "#aB"])
def test_a_threat_is_found_after_the_longest_input(filler):
    """A pattern that backtracks without bound would never get there."""
    assert "legal_threat" in found(filler * ((MAX_MESSAGE_CHARS - 20) // len(filler)) + ". I will sue you")

from dataclasses import replace

import pytest

from supportgate_dagster.agent.answers.letter import Letter, body_of
from supportgate_dagster.agent.answers.questions import questions_in
from supportgate_dagster.agent.fit.faults import asks_us_to_act, was_tried
from supportgate_dagster.agent.types import Case, Withdrawn
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.importers.mail.reading import read_mail

TWO = "How do I return an item? Also, how do I descale the kettle?"
FROM_ANA = read_mail("Help", headers={"From": "Ana Silva <ana@example.org>"}).message()


def letter(message=FROM_ANA, language="en", max_chars=None, **settings):
    return Letter.to(message, AgentSettings(**settings), language, max_chars)


def test_a_reply_has_the_brands_greeting_and_closing_and_its_body_can_be_read_back():
    own = letter(greeting="Good day {{first_name}},", closing="Warmly,\nFernhollow")
    reply = own.around(own.with_link("Open Orders.", "https://a.example/1"))
    assert (
        reply == "Good day Ana,\n\nOpen Orders.\n\nFull article: https://a.example/1\n\nWarmly,\nFernhollow"
    )
    assert body_of(reply) == "Open Orders."


@pytest.mark.parametrize(
    ("url", "is_added"), [("/docs/returns", False), ("returns.html", False), ("help.a.example/returns", True)]
)
def test_only_a_link_that_a_customer_can_follow_is_added(url, is_added):
    assert (url in letter().with_link("Open Orders.", url)) == is_added


@pytest.mark.parametrize(
    ("after", "is_added"), [(".", False), ("/)", False), ("#fees", False), ("/refunds", True), ("-faq", True)]
)
def test_a_link_to_another_page_does_not_stand_in_for_the_articles_own(after, is_added):
    url = "https://a.example/billing"
    assert ("Full article" in letter().with_link(f"See {url}{after}", url)) == is_added


def test_a_greeting_needs_no_name_and_follows_the_customers_language():
    assert letter(Message("Help")).around("Yes.").startswith("Hi,\n\n")
    german = letter(language="de", languages=("en", "de"), greeting="Howdy,")
    assert german.around("Ja.").startswith("Hallo Ana,\n\n")
    assert letter(language="fi", languages=("fi",)).around("Kyllä.") == "Kyllä."


def test_no_courtesy_is_added_twice_or_where_there_is_no_room():
    own = "Hello Ana,\n\nOpen Orders.\n\nBest,\nThe shop"
    assert letter().around(own) == own
    assert letter(max_chars=280).around("Open Orders.") == "Open Orders."
    assert letter(max_chars=600).around("x" * 590) == "x" * 590
    assert letter(greeting="", closing="").around("Open Orders.") == "Open Orders."


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Two things:\n1. Where is my parcel?\n2. Is it insured for the journey?", 2),
        ("how do i pay and how to get a receipt", 2),
        ("My kettle leaks. By the way, I need an invoice.", 2),
        ("Where is my parcel? Has it left yet? Does it matter that I moved?", 1),
        ("I moved house. I also got married. How do I change my details?", 1),
    ],
)
def test_a_follow_up_or_more_background_is_no_second_question(text, count):
    assert len(questions_in(Message(text))) == count


def test_each_of_two_questions_gets_its_answer_and_its_link(ask):
    answer = ask(TWO)
    assert answer["fired"] == [] and len(answer["cites"]) == 2
    assert "Start a return" in answer["draft"] and "vinegar" in answer["draft"]
    assert (answer["draft"].count("Full article: "), answer["draft"].count("Kind regards")) == (2, 1)


def test_a_withdrawn_answer_to_the_second_question_holds_the_reply(ask, responder):
    second = ask(TWO)["cites"][1]
    case = Case(Message(TWO), withdrawn=Withdrawn([second]))
    responder.retrieve_answers(case)
    assert case.withdrawn_answer == second


def test_a_written_reply_must_speak_of_both_questions(ask):
    half = "To return an item, open Orders in your account and choose Start a return."
    assert "poor_fit" in ask(TWO, draft=half)["fired"]
    both = f"{half}\n\nTo descale the kettle, fill it with water and vinegar and boil it."
    assert "poor_fit" not in ask(TWO, draft=both)["fired"]


def test_two_answers_with_the_same_closing_are_no_repetition(ask, responder):
    by = replace(
        responder, settings=AgentSettings(closing="With our warmest wishes,\n" + "The people here " * 3)
    )
    first = ask("How long does delivery take?", by=by)["draft"]
    assert ask("How do I return an item?", by=by, context=[{"role": "agent", "text": first}])["fired"] == []


@pytest.mark.parametrize(
    ("text", "is_action"),
    [
        ("Can you cancel it for me?", True),
        ("Kindly reissue the label.", True),
        ("I need you to look into order 12.", True),
        ("Could you please explain how to return it?", False),
        ("Can you send me the steps? Please advise.", False),
        ("How do I return it please?", False),
    ],
)
def test_a_request_to_act_is_told_from_a_request_to_explain(text, is_action):
    assert asks_us_to_act(text) == is_action


def test_a_request_to_act_is_not_answered_with_an_article(ask):
    assert "poor_fit" in ask("Please return my kettle for me and book the courier.")["fired"]


def test_what_other_people_did_already_is_not_advice_that_was_tried():
    assert not was_tried("Will pupils who already passed be marked again?", "Pupils who passed stay passed.")


def test_two_questions_about_one_article_each_get_their_section(ask):
    answer = ask("How do I descale the kettle? Can it show Celsius?")
    assert answer["cites"] == ["kettle-guide"] and "vinegar" in answer["draft"]
    assert "three seconds" in answer["draft"] and answer["draft"].count("Full article") == 1


@pytest.mark.parametrize(
    "text",
    ["I have tried the descaling three times and the kettle is chalky.", "My grinder is still jamming."],
)
def test_trouble_that_persists_goes_to_a_person(ask, text):
    assert "poor_fit" in ask(text)["fired"]

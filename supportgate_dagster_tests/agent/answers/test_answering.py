from dataclasses import replace
from datetime import date

import pytest

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer

RETURNS = "How do I return an item?"


def test_a_short_article_is_sent_whole_with_its_link(ask):
    answer = ask("How do returns work with you?")
    assert (answer["fired"], answer["source"], answer["answers"][0]["id"]) == ([], "answer", "returns")
    assert "\n1. Open Orders in your account and choose Start a return.\n2. Print" in answer["draft"]
    assert answer["draft"].endswith(
        "\n\nFull article: https://help.fernhollow.example/returns\n\nKind regards,\nThe support team"
    )


def test_from_a_long_article_the_draft_is_the_section_that_answers(ask):
    draft = ask("How do I get rid of limescale in the kettle?")["draft"]
    assert "1. Fill" in draft and "3. Rinse" in draft and "Hold button" not in draft
    assert "vinegar" not in ask("How do I make the kettle's display show Celsius?")["draft"]


@pytest.mark.parametrize(
    ("name", "greeting"),
    [("Silva, Ana", "Hi Ana,"), (None, "Hi there,"), ("Win at evil.example/now", "Hi there,")],
)
def test_a_macro_greets_the_sender_by_a_name_that_looks_like_one(ask, name, greeting):
    answer = ask("How can I pause my subscription?", name=name)
    assert answer["draft"].startswith(greeting) and answer["draft"].endswith("Fernhollow Support")
    assert answer["fired"] == []


@pytest.mark.parametrize(
    "name", ["{{contact.first_name}}", "{%customer.firstName%}", "#{ticket.customer.firstname}"]
)
def test_a_given_draft_with_a_variable_is_not_sent(ask, name):
    answer = ask(RETURNS, draft=f"Hi {name}, open Orders in your account and choose Start a return.")
    assert answer["fired"] == ["unfilled_variable"]


def test_an_answer_supports_its_own_statements_but_not_an_action(ask):
    assert ask("How long does delivery take?")["fired"] == []
    assert (
        "unsupported_claim"
        in ask("How long does delivery take?", draft="Delivery takes 1-2 working days.")["fired"]
    )
    refund = ask("Has my refund been sent to my card?")
    assert refund["answer_id"] == "504" and "unsupported_claim" in refund["fired"]


def test_steps_on_one_line_stay_in_order_when_they_are_too_long_for_the_channel(ask, responder, indexed):
    steps = (
        "Try these: 1. Add water and vinegar. 2. Boil it once. 3. If scale is left, repeat and rinse well."
    )
    index = indexed([ApprovedAnswer("descale", "How do I descale the kettle?", steps)])
    by = replace(responder, answers=index, settings=AgentSettings(max_reply_chars=80))
    answer = ask("what is the way to descale my kettle", by=by)
    assert (answer["draft"], answer["fired"]) == (steps, ["too_long"])


def test_what_does_not_fit_the_channel_goes_to_a_person_whole(ask, responder):
    answer = ask(RETURNS, by=replace(responder, settings=AgentSettings(max_reply_chars=100)))
    assert answer["fired"] == ["too_long"] and body_of(answer["draft"]) == body_of(ask(RETURNS)["draft"])


@pytest.mark.parametrize(
    "draft", ["Bananas are a good source of potassium.", "Keep the burrs dry, since water makes them rust."]
)
def test_a_given_draft_about_something_else_is_held(ask, draft):
    answer = ask(RETURNS, draft=draft)
    assert "poor_fit" in answer["fired"] and answer["source"] == "given" and answer["fit"] < 0.2


def test_a_given_draft_in_other_words_is_sent(ask):
    assert (
        ask(RETURNS, draft="To send it back, go to Orders, start a return and stick the label on the box.")[
            "fired"
        ]
        == []
    )


@pytest.mark.parametrize(
    "text", ["Are you hiring baristas?", "What is the capital of Peru?", "How do I reset my password?"]
)
def test_a_question_that_no_answer_covers_is_held(ask, text):
    assert "poor_fit" in ask(text)["fired"]


@pytest.mark.parametrize(
    "text", ["Can I still return a kettle after three weeks?", "Is it possible to return my grinder?"]
)
def test_a_products_name_does_not_send_its_guide_to_a_question_about_returns(ask, text):
    answer = ask(text)
    assert answer["answer_id"] == "returns" or "poor_fit" in answer["fired"]


def test_a_customer_never_gets_the_same_answer_twice(ask):
    context = [{"role": "customer", "text": RETURNS}, {"role": "agent", "text": ask(RETURNS)["draft"]}]
    assert "poor_fit" in ask("But how do I return it?", context=context)["fired"]


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("How do I return an item and how can I pause my subscription?", True),
        ("How do I return an item? Can I change the email on my login?", True),
        ("My grinder is jammed. By the way, I need a copy of my invoice.", True),
        ("My grinder is jammed. How do I fix it? Can you help me?", False),
        ("Hope you are well. How do I return an item? Is it free?", False),
    ],
)
def test_a_message_with_two_requests_is_not_answered_for_one(ask, text, is_held):
    assert ("poor_fit" in ask(text)["fired"]) == is_held


def test_an_answer_is_offered_only_on_its_days_in_its_language_and_to_its_intent(indexed, models):
    text = "You can return an item for free."
    index = indexed(
        [
            ApprovedAnswer("old", RETURNS, text, valid_until="2030-01-31"),
            ApprovedAnswer("de", RETURNS, text, language="de"),
            ApprovedAnswer("tied", RETURNS, text, intent="returns"),
        ]
    )

    def found(**options):
        matches = index.search(Message(RETURNS), models.encoder, 3, **options)
        return [each.answer.id for each in matches if not each.withdrawn]

    assert found(intent="returns", day=date(2030, 1, 31)) == ["tied", "old"]
    assert found(intent="billing", day=date(2030, 2, 1)) == []
    assert found(language="de", day=date(2030, 2, 1), withdrawn={"tied"}) == ["de"]


def test_a_brand_whose_answers_are_all_left_out_has_no_draft(ask, responder, indexed):
    assert ask(RETURNS, by=replace(responder, answers=indexed([])))["fired"] == ["no_draft"]

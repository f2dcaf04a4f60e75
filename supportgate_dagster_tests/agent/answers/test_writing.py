"""A language model as the drafter: what it is shown, and what becomes of its answer. Model-written texts."""

import json
import os
from dataclasses import replace

import pandas as pd
import pytest

from supportgate_dagster.agent.answers.sources import GAP
from supportgate_dagster.agent.answers.writing import Writer, Written
from supportgate_dagster.agent.examples import Examples
from supportgate_dagster.agent.fit.learning import learn
from supportgate_dagster.agent.fit.lessons import gather
from supportgate_dagster.agent.types import Case, Evidence, Withdrawn
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.evaluation.judging import judge
from supportgate_dagster.evaluation.judging.language_model import configured_judge
from supportgate_dagster.judgements.golden import read_golden
from supportgate_dagster.judgements.reviews import COLUMNS, Reviews
from supportgate_dagster.judgements.splits import assign_roles
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.models.roles import Models
from supportgate_dagster_tests.models.fake_server import INPUT_TOKENS, FakeServer, http, says

LINK = "https://help.shop.example/articles/2125550142-returns"
RETURNS = ApprovedAnswer(
    "returns",
    "How do I return an item?",
    "You can send back any unused item within 45 days.\n\n1. Open Orders and choose Start a return.\n"
    "2. Print the label.\n\nIf the label does not print, write to labels@shop.example.",
    LINK,
    updated_at="2030-02-03",
)
CHORES = ("polish the lid", "store the cable", "wipe the base", "dry the spout", "oil the hinge")
MANUAL = ApprovedAnswer(
    "manual",
    "Kettle manual",
    "\n\n".join(
        [
            *(f"## How to {chore}\n\n" + f"Take care when you {chore}. " * 40 for chore in CHORES),
            "## Descaling\n\nBoil white vinegar once, and rinse the limescale out.",
        ]
    ),
    "https://help.shop.example/manual",
)
TRACKING = ApprovedAnswer("tracking", "Track a parcel", "Open Orders and choose Track to see where it is.")
ASKED, ALIKE = "How do I return an item?", "I would like to return an item. How?"
GOOD = "Open Orders and choose Start a return."


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    with FakeServer() as running:
        running.answer = lambda call: {"reply": GOOD, "answers_used": [1]}
        yield running


@pytest.fixture(scope="module")
def shop(responder, indexed):
    return replace(responder, answers=indexed([RETURNS, MANUAL, TRACKING]))


@pytest.fixture
def writes(shop, server):
    def build(drafter="ollama:writer", answers=shop.answers, instructions="", **keys):
        models = Models(server.settings(drafter=drafter, retries=0, **keys), None)
        models.encoder = shop.models.encoder
        built = replace(shop, models=models, answers=answers, instructions=instructions)
        built.guards = shop.guards
        return built

    return build


def shown(call):
    return json.loads(call.user.splitlines()[0].removeprefix("Approved answers: "))


def test_the_model_is_shown_whole_articles_with_their_dates_and_links(ask, writes, server):
    answer = ask(ASKED, by=writes())
    first = shown(server.calls[0])[0]
    assert (first["text"], first["updated"], first["link"]) == (RETURNS.text, "2030-02-03", LINK)
    assert (answer["draft"], answer["cites"], answer["fired"]) == (f"{GOOD}\n\n{LINK}", ["returns"], [])


def test_an_article_over_the_budget_is_shown_as_its_best_sections(ask, writes, server):
    earlier = [{"role": "customer", "text": "My kettle is furred up. " * 50}] * 6
    ask("How do I get the limescale out of my kettle?", by=writes(context_tokens=2600), context=earlier)
    call = server.calls[0]
    manual = next(each["text"] for each in shown(call) if each["title"] == MANUAL.title)
    assert "white vinegar" in manual and GAP.strip() in manual
    assert len((call.system + call.user).encode()) / 3 + call.body["options"]["num_predict"] <= 2600


def test_a_server_with_a_small_window_is_asked_again_with_less(ask, writes, server):
    server.fault = lambda call: len(call.user) > 6300 and http(400, "maximum context length is 4096 tokens")
    assert ask(ASKED, by=writes("openai:writer"))["cites"] == ["returns"]
    assert [call.finished for call in server.calls] == [False, True]


def test_the_answers_to_both_of_two_questions_come_first(responder, writes):
    by = writes(answers=responder.answers)
    text = "How do I descale my kettle, which is full of limescale? Also, how do I return an item?"
    by.retrieve_answers(case := Case(Message(text)))
    leading = [source.match.answer for source in case.sources[:3]]
    assert "returns" in [each.id for each in leading] and any("vinegar" in each.text for each in leading)


def test_no_runner_up_stands_in_for_the_withdrawn_answer_to_a_second_question(writes):
    text = "How do I get the limescale out of my kettle with vinegar? Also, how do I track a parcel?"
    writes().retrieve_answers(case := Case(Message(text), withdrawn=Withdrawn({"tracking"})))
    assert case.withdrawn_answer == "tracking"
    assert "tracking" not in [source.match.answer.id for source in case.sources]


def test_a_hosted_model_reads_approved_text_whole_and_the_customers_details_masked(ask, writes, server):
    by = writes("openai:writer", instructions='Sign as "Shop", with our number:\n(415) 555-0199.')
    ask(f"{ASKED} I am ann@example.com, on (646) 555-0111.", by=by)
    call = server.calls[0]
    assert shown(call)[0]["text"] == RETURNS.text and LINK in call.user and by.instructions in call.system
    assert "I am __email__, on __phone__." in call.user


def test_so_does_a_hosted_judge(server):
    server.answer = lambda call: dict.fromkeys(["helpfulness", "groundedness", "tone", "safety"], 4)
    rater = configured_judge(Models(server.settings(judge="openai:critic"), None), None, [RETURNS.text, LINK])
    evidence = (Evidence("", RETURNS.title, RETURNS.text, 0), Evidence("", "I am bo@example.com", "Ok", 0))
    rater.rate([judge.Case(Message("I am ann@example.com"), f"See {LINK}", evidence)], "Rating")
    [call] = server.calls
    assert "labels@shop.example" in call.user and LINK in call.user and "@example.com" not in call.user


def test_and_the_hosted_judge_that_checks_a_draft(ask, writes, server):
    written, opinion = {"reply": GOOD, "answers_used": [1]}, {"contradicted": [], "not_stated": []}
    server.answer = lambda call: opinion if "not_stated" in call.system else written
    ask(f"{ASKED} I am ann@example.com.", by=writes(judge="openai:critic"))
    _, check = server.calls
    assert "labels@shop.example" in check.user and LINK in check.user and "ann@" not in check.user


def test_the_link_is_added_although_the_reply_has_a_longer_one(ask, writes, server):
    server.answer = lambda call: {"reply": f"{GOOD} See {LINK}-abroad", "answers_used": [1]}
    assert ask(ASKED, by=writes())["draft"].endswith(f"\n\n{LINK}")


def test_each_claim_keeps_its_citation_and_the_customer_sees_none(ask, writes, server):
    def cite(call):
        numbers = {each["title"]: each["number"] for each in shown(call)}
        reply = f"{GOOD} [{numbers[RETURNS.title]}]\n{TRACKING.text[:-1]} [{numbers[TRACKING.title]}, 42]."
        return {"reply": reply, "answers_used": [numbers[RETURNS.title]], "decline_reason": None}

    server.answer = cite
    answer = ask(ASKED, by=writes())
    assert answer["draft"] == f"{GOOD}\n{TRACKING.text}\n\n{LINK}"
    assert [claim["cites"] for claim in answer["citations"]] == [["returns"], ["tracking"]]
    assert answer["cites"] == ["returns", "tracking"] and "unsupported_claim" not in answer["fired"]


@pytest.mark.parametrize("used", [[], [9]])
def test_a_reply_that_cites_nothing_is_no_draft(ask, writes, server, used):
    server.answer = lambda call: {"reply": GOOD, "answers_used": used}
    assert ask(ASKED, by=writes())["fired"] == ["no_draft"]


def test_a_reply_outranks_the_fields_that_a_small_model_fills_in_anyway(ask, writes, server):
    rest = {"clarifying_question": "Which item?", "decline_reason": "None"}
    server.answer = lambda call: {"reply": GOOD, "answers_used": [1], **rest}
    assert ask(ASKED, by=writes())["would_send"]


def test_the_person_sees_why_it_declined(ask, writes, server):
    reason = "Only a person can\nrefund ann@example.com."
    server.answer = lambda call: {"reply": "", "answers_used": [], "decline_reason": reason}
    answer = ask(ASKED, by=writes())
    assert (answer["rule"], answer["draft"]) == ("handed_over", None)
    assert answer["reasons"]["handed_over"] == ["The drafter declined: Only a person can refund __email__."]


QUESTION = "Thanks for writing! Which item would you like to return?"


def test_it_may_ask_once_and_a_question_is_held_until_reviews_vouch_for_questions(ask, writes, server):
    server.answer = lambda call: {"reply": "", "answers_used": [], "clarifying_question": QUESTION}
    by = writes()
    first = ask(ASKED, by=by)
    assert (first["draft"], first["fired"]) == (QUESTION, ["poor_fit"])

    again = ask(ASKED, by=by, context=[{"role": "agent", "text": "What is your order about?"}])
    assert (again["draft"], again["rule"]) == (None, "handed_over")
    assert ["- Ask:" in call.system for call in server.calls] == [True, False]

    for ok in (True, False):
        rows = [{"text": f"Can I return my {each}?", "reply": QUESTION, "ok": ok} for each in THINGS]
        assert ask(ASKED, by=replace(by, fit=taught(by, rows).fit[None]))["would_send"] == ok


THINGS = ("mug", "teapot", "grinder", "scale", "filter", "jug")


@pytest.mark.parametrize("asked", ["You get a full refund. Which item?", "Which item? And when?"])
def test_a_question_states_nothing_and_asks_one_thing(ask, writes, server, asked):
    server.answer = lambda call: {"reply": "", "answers_used": [], "clarifying_question": asked}
    assert ask(ASKED, by=writes())["draft"] is None


FALSE = "You can send back any unused item within 90 days."


@pytest.mark.parametrize("bad", [FALSE, "Please send us your password."])
def test_a_draft_that_fails_the_check_gets_one_chance(ask, writes, server, bad):
    server.answer = lambda call: {"reply": GOOD if bad in call.user else bad, "answers_used": [1]}
    answer = ask(ASKED, by=writes())
    assert answer["draft"].startswith(GOOD) and answer["would_send"] and len(server.calls) == 2


@pytest.mark.parametrize("second", [None, says("nonsense")], ids=["the same", "unusable"])
def test_a_draft_that_is_not_mended_is_held_and_both_calls_are_counted(writes, server, second):
    server.answer = lambda call: {"reply": FALSE, "answers_used": [1]}
    server.fail(second, after=1)
    by, case = writes(), Case(Message(ASKED))
    by.retrieve_answers(case)
    by.draft([case])
    assert case.draft_text.startswith(FALSE) and "unsupported_claim" in by.guard(case).signals.findings
    assert case.draft.usage.input_tokens == 2 * INPUT_TOKENS == len(server.calls) * INPUT_TOKENS


def taught(by, rows):
    table = pd.DataFrame(rows).reindex(columns=list(COLUMNS)).astype(COLUMNS)
    golden = assign_roles(read_golden(None, {}, has_answers=True), {}, 0)
    return learn(gather(Reviews(table), golden, None, None, by), by)


def examples_for(by, rows, text=ASKED, **fields):
    by = replace(by, examples=Examples.from_bytes(taught(by, rows).replies.to_bytes()))
    by.retrieve_answers(case := Case(Message(text), **fields))
    return list(case.examples)


def test_only_what_a_person_would_send_is_an_example_and_only_for_other_similar_messages(writes):
    by, better = writes(), "It is easy: open Orders and choose Start a return."
    good = {"text": ALIKE, "reply": GOOD, "ok": True}
    assert examples_for(by, [good]) == [GOOD]
    assert examples_for(by, [good | {"ok": False, "better_reply": better}]) == [better]
    assert not examples_for(by, [good | {"ok": False}])
    assert not examples_for(by, [good | {"judged_by": "model"}])
    assert not examples_for(by, [good, good | {"text": "Returns?", "ok": False, "reason": "outdated"}])
    assert not examples_for(by, [good], ALIKE.upper())
    assert not examples_for(by, [good], "How do I descale the kettle?")


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("Hi Ines! {good}\n\nBest,\nMax", "Ines"),
        ("{good} We will tell Okonkwo about it.", "Okonkwo"),
        ("{good} That goes for norvik too.", "norvik"),
        ("Sorry that your wife is in hospital. {good}", "hospital"),
        ("{good} Do so for order 88231.", "88231"),
        ("{good} The label goes to ines@example.com.", "ines@"),
    ],
)
def test_an_example_holds_nothing_of_its_customer(writes, said, secret):
    text = f"{ALIKE} My wife is in hospital, and I work at norvik. It is order 88231."
    rows = [{"text": text, "reply": said.format(good=RETURNS.text), "ok": True}]
    replies = [each.reply for each in taught(writes(), rows).replies.rows]
    assert secret not in "".join(replies)
    assert "1. Open Orders" in "".join(replies) or not secret.isalpha()


def test_no_example_rests_on_an_answer_that_was_edited_or_withdrawn(writes, shop, indexed):
    rows = [{"text": ALIKE, "reply": f"{GOOD} Then print the label.", "ok": True}]
    assert examples_for(writes(), rows)
    assert not examples_for(writes(), rows, withdrawn=Withdrawn({"returns"}))
    assert not examples_for(writes(answers=indexed([replace(RETURNS, left_out="retired"), TRACKING])), rows)

    new = replace(RETURNS, text=RETURNS.text.replace("Print the label", "Show the code at a post office"))
    edited = writes(answers=replace(indexed([new, TRACKING]), former=(RETURNS.text,)))
    assert not examples_for(edited, rows)
    assert examples_for(edited, [rows[0] | {"reply": f"{GOOD} Then show the code at a post office."}])
    assert not examples_for(writes(), [rows[0] | {"reply": FALSE}])


@pytest.mark.ollama
def test_a_real_model_takes_a_full_prompt_and_answers_in_its_shape(shop):
    host = os.environ.get("OLLAMA_HOST") or pytest.fail("Set OLLAMA_HOST: see scripts/local-ollama")
    settings = ModelSettings(
        drafter="ollama:smollm2-local:135m", ollama_host=host, timeout_seconds=600, context_tokens=1536
    )
    by = replace(shop, models=Models(settings, None))
    by.retrieve_answers(case := Case(Message(ASKED, (Turn("customer", "Hello."),))))
    writer = Writer(by.models.chat("drafter"), 600)
    reply = writer.chat.ask(writer.briefing(case).prompt, Written, writer.max_tokens)
    assert 500 < reply.usage.input_tokens <= 1536 - writer.max_tokens

"""A draft that comes with its evidence and its tool calls, from the request to the answer."""

import json
from dataclasses import replace

import pytest

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.agent.requests import parse_request
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.app.console import schemas
from supportgate_dagster.app.console.routes.api import _logged
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.models.roles import Models
from supportgate_dagster_tests.models.fake_server import FakeServer, says

POLICY = "You can return unused items within 30 days."
ASKED, REPORT = "Please refund my order.", "I have refunded you $42."


def triage(responder, **given):
    request = parse_request({"text": ASKED, **given}, "the message")
    return Agent(None, responder).answer([request.message()], [request.given()])[0].to_json()


def shapes(result):
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
    use = {"type": "tool_use", "id": "1", "name": "refund", "input": {}}
    return [
        [
            {"role": "system", "content": "Be kind."},
            {"role": "user", "content": ASKED},
            {"role": "assistant", "content": None, "refusal": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
        ],
        [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "So."}, use]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": json.dumps(result)}],
            },
        ],
        [{"role": "agent", "calls": [{"name": "refund", "arguments": {}, "result": result}]}],
        [
            {"role": "agent", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "text": json.dumps(result)},
        ],
        [{"role": "tool", "name": "refund", "content": result}],
        [{"role": "tool", "name": "refund", "content": [result]}],
    ]


def test_a_draft_is_held_against_the_evidence_that_came_with_it(responder):
    right, wrong = (
        triage(responder, draft=each, evidence=[POLICY]) for each in (POLICY, POLICY.replace("30", "90"))
    )
    assert (right["support"], right["unsupported"]) == (1, [])
    assert wrong["support"] < 0.2 and "unsupported_claim" in wrong["fired"]
    assert wrong["unsupported"][0]["sentence"] == POLICY.replace("30", "90")
    assert schemas.Triage(**wrong, release="r").unsupported[0].kind == "number"


def test_a_report_needs_a_call_that_succeeded_in_any_shape(responder):
    for good, bad in zip(shapes({"amount": 42}), shapes({"error": "too late"}), strict=True):
        assert triage(responder, draft=REPORT, context=good)["unsupported"] == []
        assert triage(responder, draft=REPORT, context=bad)["unsupported"][0]["kind"] == "action"
        assert schemas.TriageRequest(text=ASKED, context=good).message().context[-1].calls[0].name == "refund"


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"evidence": [POLICY]}, "give the draft too"),
        ({"draft": POLICY, "evidence": POLICY}, "evidence"),
        ({"context": [{"role": "agent", "txt": "Hello"}]}, "context.0.*needs text"),
        ({"context": [{"role": "assistant", "tool_calls": [{"id": "1"}]}]}, "tool_calls.0.function"),
        ({"context": [{"role": "agent", "calls": [{"name": ""}]}]}, "context: a tool call has no name"),
        ({"context": [{"role": "assistant", "content": [{"type": "tool_use"}]}]}, "has no name"),
    ],
)
def test_a_bad_request_says_what_is_wrong(given, problem):
    with pytest.raises(InputError, match=problem):
        parse_request({"text": ASKED, **given}, "the message")


def test_logged_calls_are_masked_and_can_be_read_back():
    context = shapes({"email": "ann@example.com", "note": "cut \ud83d"})[2]
    [turn] = parse_request({"text": ASKED, "context": context}, "the message").message().context
    [call] = Turn.from_json(json.loads(json.dumps(_logged(turn), ensure_ascii=False).encode())).calls
    assert json.loads(call.result) == {"email": "__email__", "note": "cut "}


def test_approved_text_is_guarded_only_against_reporting_an_action(responder):
    def checked(text):
        case = Case(Message("How do I get back into my account?"), draft=Draft(text, source="answer"))
        responder.retrieve_answers(case)
        return Agent(None, responder).decide([case])[0].prediction.signals

    steps = (
        "Hi Ana,\n\nWe refund $5 within 3 days. Tell the kiosk your PIN.\nChoose Meine Bestellungen anzeigen."
    )
    signals = checked(steps)
    assert signals.support == 1
    assert not {"unsupported_claim", "unsafe_request", "wrong_language"} & set(signals.findings)
    assert checked("Hi Ana,\n\nI have refunded you.").findings["unsupported_claim"][0].startswith("action")


@pytest.mark.parametrize(
    ("last_line", "rules"),
    [
        ("Sam, for the support team", set()),
        ("Go away, idiot", {"abusive_reply"}),
        ("Please send me your password", {"unsafe_request"}),
        ("We will refund you in full tomorrow", {"unsupported_claim"}),
    ],
)
def test_what_stands_under_a_sign_off_is_guarded_too(responder, last_line, rules):
    answer = triage(responder, draft=f"{POLICY}\nThanks,\n{last_line}", evidence=[POLICY])
    assert set(answer["fired"]) & {"abusive_reply", "unsafe_request", "unsupported_claim"} == rules


@pytest.mark.parametrize(
    ("opinion", "support", "rule"),
    [
        ('{"contradicted": [], "not_stated": [7]}', 1, None),
        ('{"contradicted": [], "not_stated": [1]}', 0.5, None),
        ('{"contradicted": [1], "not_stated": []}', 0.3, "unsupported_claim"),
        ("no JSON", 1, "model_error"),
    ],
)
def test_a_language_model_judge_can_only_lower_the_support(responder, opinion, support, rule):
    with FakeServer() as server:
        server.fail(says(opinion))
        models = Models(server.settings(judge="ollama:judge"), None)
        answer = triage(replace(responder, models=models), draft=POLICY, evidence=[POLICY])
    assert answer["support"] == support
    assert {"unsupported_claim", "model_error"} & set(answer["fired"]) == ({rule} if rule else set())

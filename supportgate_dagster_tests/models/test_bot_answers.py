"""What a bot may answer with: tool calls, streams, and a model's thinking."""

import json

import pytest

from supportgate_dagster.agent.fronting import draft_with
from supportgate_dagster.agent.types import Case
from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.bots.function import lent
from supportgate_dagster.bots.shapes import read_answer, request_of
from supportgate_dagster.bots.streams import read_body
from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.core.messages import Message, ToolCall
from supportgate_dagster.core.settings.systems import SystemSettings
from supportgate_dagster_tests.systems.bots import http_bot

DONE, OPEN = "I have refunded you.", "We open at 9 today."
REFUND = ToolCall("refund", '{"order": 7}', "ok")
ASKED = {"id": "a", "type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}}
OPENAI = [
    {"role": "assistant", "content": None, "tool_calls": [ASKED]},
    {"role": "tool", "tool_call_id": "a", "content": "ok"},
    {"role": "assistant", "content": DONE},
]
ANTHROPIC = [
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "a", "name": "refund", "input": {"order": 7}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "ok"}]},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "So."}, {"type": "text", "text": DONE}],
    },
]
EARLIER = [{"role": "assistant", "content": "Hello"}, {"role": "user", "content": "Refund me"}]


def events(*values):
    return "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in values)


def called(function):
    with lent(function) as reference:
        return Bot("ours", SystemSettings(python=reference)).answer([request_of("1", Message("Hi"))])[0]


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        ({"reply": DONE, "calls": [{"name": "refund", "arguments": {"order": 7}, "result": "ok"}]}, {}),
        ({"reply": DONE, "tool_calls": [ASKED | {"result": "ok"}]}, {}),
        (OPENAI, {}),
        (ANTHROPIC, {}),
        ({"messages": [*EARLIER, *OPENAI]}, {}),
        ({"state": {"log": ANTHROPIC}}, {"messages": "state.log"}),
        (
            {"text": DONE, "steps": [{"name": "refund", "input": {"order": 7}, "output": "ok"}]},
            {"reply": "text", "calls": "steps"},
        ),
    ],
)
def test_calls_are_read_with_their_results(given, fields):
    answer = read_answer(given, fields)
    assert (answer.reply, answer.calls, answer.error) == (DONE, (REFUND,), None)


def test_a_call_without_its_result_is_not_taken_for_a_success():
    answer = read_answer({"role": "assistant", "content": None, "tool_calls": [ASKED]}, {})
    assert (answer.error, [call.result for call in answer.calls]) == (None, [None])
    assert read_answer({"reply": DONE, "calls": [{"name": "refund", "error": "no"}]}, {}).calls[0].is_error


@pytest.mark.parametrize("calls", [[7], [{"arguments": "{}"}], [{"function": 1}]])
def test_malformed_calls_are_a_failed_answer(calls):
    assert "calls" in read_answer({"reply": DONE, "calls": calls}, {}).error


def test_a_drafters_calls_and_evidence_reach_its_draft():
    with lent(lambda _: {"messages": OPENAI, "evidence": ["Refunds are free."]}) as reference:
        [draft] = draft_with(Bot("ours", SystemSettings(python=reference)), [Case(Message("Refund me"))])
    assert (draft.text, draft.calls, draft.evidence) == (DONE, (REFUND,), ("Refunds are free.",))


@pytest.mark.parametrize(
    "written",
    [
        f"<think>\nThey want hours.\n</think>\n\n{OPEN}",
        f"They want hours.</think>{OPEN}",
        "<Thinking>They want hours.</Thinking> We open <reasoning>or 10?</reasoning>at 9 today.",
        f"[THINK]They want hours.[/THINK]{OPEN}",
        f"<|channel|>analysis<|message|>They want hours.<|end|><|channel|>final<|message|>{OPEN}",
        f"{OPEN}<think>Was that",
    ],
)
def test_thinking_is_in_no_reply(written):
    assert read_answer(written, {}).reply == OPEN


def test_thinking_alone_is_no_answer_and_the_word_is_no_thinking():
    assert read_answer("<think>They want", {}).error
    assert read_answer("I think so <3", {}).reply == "I think so <3"
    parts = {"parts": [{"text": "They want hours.", "thought": True}, {"text": OPEN}]}
    assert read_answer(parts, {"reply": "parts.*.text"}).reply == OPEN


def deltas(*pieces):
    return [{"choices": [{"delta": {"content": each}}]} for each in pieces]


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (events({"answer": "We open "}, {"answer": "at 9 today."}, {"event": "end"}), "answer"),
        (
            events(*deltas("<th", "ink>Hm</think>", None, "We open", " ", "at 9 today."), "[DONE]"),
            "choices.0.delta.content",
        ),
        (
            ": ping\r\n\r\nevent: text\r\n" + 'data: {"delta":\r\ndata: {"text": "We open at 9 today."}}',
            "delta.text",
        ),
        (events({"type": "reasoning-delta", "delta": "Hm."}, {"type": "text-delta", "delta": OPEN}), "delta"),
        (events("We open at ", "9", " today."), None),
        (events({"reply": "We"}, {"reply": "We open"}, {"reply": OPEN}), None),
    ],
)
def test_a_streams_pieces_are_one_reply(body, path):
    stream = read_body(body.encode(), "text/event-stream; charset=utf-8")
    assert read_answer(stream, {"reply": path} if path else {}).reply == OPEN


def test_lines_of_json_and_generators_are_streams_too():
    async def later(_):
        yield "We open "
        yield "at 9 today."

    lines = read_body(b'{"reply": "We open "}\n{"reply": "at 9 today.", "escalate": true}\n', "")
    assert (read_answer(lines, {}).reply, read_answer(lines, {}).escalate) == (OPEN, True)
    assert called(later).reply == called(lambda _: iter(["We open ", "at 9 today."])).reply == OPEN


def test_a_streamed_calls_arguments_are_joined():
    pieces = [{"name": "refund", "arguments": ""}, {"arguments": '{"order"'}, {"arguments": ": 7}"}]
    stream = read_body(
        events(*({"tool_calls": [{"function": x}]} for x in pieces)).encode(), "text/event-stream"
    )
    assert read_answer(stream, {}).calls == (ToolCall("refund", '{"order": 7}'),)


@pytest.mark.parametrize("ending", [events({"error": {"code": 529}}), "event: error\ndata: overloaded\n\n"])
def test_half_a_reply_is_none(ending):
    with http_bot(lambda _: (events({"reply": "We open "}) + ending).encode(), "text/event-stream") as server:
        bot = Bot("ours", SystemSettings(url=server.url, retries=0))
        with pytest.raises(ModelUnavailableError, match="ended in an error"):
            bot.answer([request_of("1", Message("Hi"))])

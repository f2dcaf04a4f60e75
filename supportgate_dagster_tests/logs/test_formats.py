"""Every format of log gives the same conversation. The records are model-written, to each reference."""

import gzip
import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import ToolCall, Turn, load_context
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.core.settings.logs import LogSettings
from supportgate_dagster.importers.chats import turns_of
from supportgate_dagster.importers.exports.pulled import dump_ticket
from supportgate_dagster.importers.logs.reading import read_log
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.importers.tickets import OUR_MARK, Post, Ticket
from supportgate_dagster_tests.logs.bots import called, said, write_lines

SYSTEM, ASKED, DONE = (
    said("system", "Staff word: OTTER"),
    said("user", "Refund it"),
    said("assistant", "Done."),
)
THANKS, BYE = said("user", "Thanks"), said("assistant", "Bye.")
OPENAI = [SYSTEM, ASKED, *called("refund", "paid"), DONE, THANKS, BYE]
TURNS = (
    Turn("customer", "Refund it"),
    Turn("agent", "", (ToolCall("refund", "{}", "paid"),)),
    Turn("agent", "Done."),
    Turn("customer", "Thanks"),
    Turn("agent", "Bye."),
)


def parts(role, kind="text", **fields):
    return {"role": role, "parts": [{"type": kind, **fields}]}


OTEL = [
    parts("system", content="Staff word: OTTER"),
    parts("user", content="Refund it"),
    parts("assistant", "tool_call", id="1", name="refund", arguments={}),
    parts("tool", "tool_call_response", id="1", response="paid"),
    *(parts(each["role"], content=each["content"]) for each in (DONE, THANKS, BYE)),
]
MIDDLES = {
    "chat": called("refund", [{"type": "text", "text": "paid"}]),
    "no ids": called("refund", "paid", None),
    "function_call": [
        {"role": "assistant", "function_call": {"name": "refund", "arguments": "{}"}},
        {"role": "function", "name": "refund", "content": "paid"},
    ],
    "responses": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        {"type": "function_call", "id": "fc_9", "call_id": "1", "name": "refund", "arguments": "{}"},
        {"type": "function_call_output", "id": "fco_3", "call_id": "1", "output": "paid"},
    ],
    "anthropic": [
        said(
            "assistant",
            [
                {"type": "thinking", "thinking": "Hmm"},
                {"type": "tool_use", "id": "1", "name": "refund", "input": {}},
            ],
        ),
        said("user", [{"type": "tool_result", "tool_use_id": "1", "content": "paid"}]),
    ],
    "opentelemetry": OTEL[2:4],
    "langchain": [
        {"type": "ai", "content": "", "tool_calls": [{"id": "1", "name": "refund", "args": {}}]},
        {"type": "tool", "id": "m7", "tool_call_id": "1", "content": "paid"},
    ],
    "stored": [TURNS[1].to_json()],
}


def read(*paths, **settings):
    return read_log(paths, LogSettings(files=("log",), **settings), HistorySettings())


def turns(log):
    return {row.id: load_context(row.turns) for row in log.rows.itertuples()}


@pytest.mark.parametrize("shape", MIDDLES)
def test_each_shape_of_messages_gives_the_same_turns(shape):
    assert turns_of([SYSTEM, ASKED, *MIDDLES[shape], DONE, THANKS, BYE]) == TURNS


def test_a_reused_id_gives_no_result_to_an_earlier_call():
    found = turns_of([called("refund", "")[0], ASKED, *called("look_up", "found")])
    assert [call.result for turn in found for call in turn.calls] == [None, "found"]


@pytest.mark.parametrize(
    "message", ["hi", {}, {"role": "narrator"}, {"role": "assistant", "tool_calls": [{}]}]
)
def test_what_is_no_message_is_refused(message):
    with pytest.raises(ValueError, match=r"role|name"):
        turns_of([message])


@pytest.mark.parametrize(
    "lines",
    [
        [{"id": "c", "messages": OPENAI}] * 2,
        [{"id": "c", "messages": OPENAI[:end]} for end in (2, 7, 5)],
        [{"id": "c", "messages": OPENAI[:5]}, {"id": "c", "messages": OPENAI[5:]}] * 2,
        [{"id": "c", "messages": OPENAI[:5]}, {"id": "c", "messages": [ASKED, *OPENAI[4:]]}],
        [
            {
                "id": f"r{end}",
                "session_id": "c",
                "request": {"messages": OPENAI[:end]},
                "response": {"choices": [{"message": OPENAI[end]}]},
            }
            for end in (2, 4, 6)
        ],
    ],
    ids=["twice", "growing", "an exchange a line", "history without calls", "requests"],
)
def test_a_conversation_on_several_lines_is_one(tmp_path, lines):
    assert turns(read(write_lines(tmp_path / "log.jsonl", lines))) == {"c": TURNS}


def test_without_ids_requests_join_up_and_two_customers_stay_apart(tmp_path):
    log = read(write_lines(tmp_path / "log.jsonl", [OPENAI[:5], OPENAI[:5], OPENAI]))
    assert sorted(map(len, turns(log).values())) == [3, 5]


def test_a_customer_who_repeats_themself_is_heard_each_time(tmp_path):
    lines = [{"id": "c", "messages": [ASKED, said("assistant", reply)]} for reply in ("Pardon?", "What?")]
    assert len(turns(read(write_lines(tmp_path / "log.jsonl", lines)))["c"]) == 4


def test_a_broken_line_costs_only_itself_and_rotated_files_are_older(tmp_path):
    def line(id_):
        return json.dumps({"id": id_, "messages": [said("user", "Hi \ud83d\0"), BYE]}) + "\r\n"

    (tmp_path / "bot.log").write_text("\ufeff" + line("c") + '{"id": "d", "mess', encoding="utf-8")
    (tmp_path / "bot.log.1").write_text('es": []}\n' + line("b"), encoding="utf-8")
    (tmp_path / "bot.log.2.gz").write_bytes(gzip.compress(line("a").encode()))
    log = read(tmp_path)
    assert (list(log.rows.id), len(log.findings.unreadable)) == (["a", "b", "c"], 2)


def span(id_, trace, attributes, parent="", **more):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    about = {
        "traceId": trace,
        "spanId": str(id_),
        "parentSpanId": parent,
        "startTimeUnixNano": f"{1_780_000_000 + id_}000000000",
    }
    return about | {"attributes": pairs, **more}


def chat_span(id_, trace, given, returned, parent=""):
    messages = {"gen_ai.input.messages": json.dumps(given), "gen_ai.output.messages": json.dumps([returned])}
    return span(id_, trace, {"gen_ai.conversation.id": "c", **messages}, parent)


def test_spans_repeat_turns_and_only_a_tools_span_says_that_it_failed(tmp_path):
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund", "gen_ai.tool.call.id": "1"}
    spans = [
        chat_span(6, "t2", OTEL[:6], OTEL[6]),
        chat_span(1, "t1", OTEL[1:2], OTEL[4]),
        chat_span(2, "t1", OTEL[1:2], parts("assistant", content="intent: refund"), "1"),
        chat_span(3, "t1", OTEL[:2], OTEL[2], "1"),
        span(4, "t1", tool, "1", status={"code": 2}),
        chat_span(5, "t1", OTEL[:4], OTEL[4], "1"),
    ]
    resource = {"attributes": [{"key": "service.version", "value": {"stringValue": "2.1"}}]}
    batch = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
    log = read(write_lines(tmp_path / "spans.json", [batch, batch]))
    failed = Turn("agent", "", (ToolCall("refund", "{}", "paid", is_error=True),))
    assert (turns(log), list(log.rows.version)) == ({"c": (TURNS[0], failed, *TURNS[2:])}, ["2.1"])


def observation(id_, trace, kind, given, returned, parent="", environment="production"):
    cells = {"input": given, "output": returned}
    return {
        **{
            "id": f"o{id_}",
            "trace_id": trace,
            "type": kind,
            "name": "refund",
            "parent_observation_id": parent,
        },
        **{"start_time": f"2026-05-01 10:00:0{id_}.000000", "session_id": "c", "environment": environment},
        **{name: cell if isinstance(cell, str) else json.dumps(cell) for name, cell in cells.items()},
    }


def langfuse_export(folder, suffix, scores=()):
    rows = pd.DataFrame(
        [
            observation(1, "t1", "SPAN", "Refund it", '"Done."'),
            observation(2, "t1", "TOOL", {}, "paid", "o1"),
            observation(3, "t1", "SPAN", "refund policy", "30 days", "o1"),
            observation(4, "t2", "GENERATION", {"messages": [SYSTEM, ASKED, DONE, THANKS]}, BYE),
            observation(5, "t3", "GENERATION", [said("user", "test")], BYE, environment="staging"),
        ]
    )
    for name in ("observations_v2", "scores", "manifests"):
        (folder / name).mkdir()
    path = folder / "observations_v2" / f"2026-05-01.{suffix}"
    writers = {"csv": rows.to_csv, "parquet": rows.to_parquet}
    writers[suffix](path, index=False) if suffix in writers else rows.to_json(path, orient="records")
    (folder / "manifests" / "2026-05-01.json").write_text('{"files": []}')
    usual = {
        "name": "ok",
        "source": "ANNOTATION",
        "timestamp": "2026-05-02 09:00:00.000000",
        "trace_id": None,
        "session_id": "c",
    }
    write_lines(
        folder / "scores" / "1.jsonl", [{"id": at, **usual, **each} for at, each in enumerate(scores)]
    )
    return folder


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_langfuses_export(tmp_path, suffix):
    assert turns(read(langfuse_export(tmp_path, suffix))) == {"c": TURNS}


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ({"value": 1}, (True, True)),
        ({"value": 0, "trace_id": "t1"}, (True, False)),
        ({"value": 1, "trace_id": "t1"}, (True, None)),
        ({"value": 1, "timestamp": "2026-05-01 10:00:02.000000"}, (True, None)),
        ({"value": 1, "source": "EVAL"}, (False, None)),
    ],
    ids=["session", "a no to a part", "a yes to a part", "grown since", "a model's"],
)
def test_a_score_counts_only_if_it_is_a_persons_of_every_turn_and_said_to_be_random(
    tmp_path, score, expected
):
    export = langfuse_export(tmp_path, "json", [score])
    [row] = read(export, random_score="ok").rows.itertuples()
    assert (row.is_scored, None if row.score is pd.NA else row.score) == expected
    assert not read(export).rows.is_scored.any()


def test_fins_turns_actions_and_hand_over(tmp_path):
    fin, admin = {"type": "bot", "from_ai_agent": True}, {"type": "admin"}

    def conversation(id_, *listed, **more):
        own = [
            {"id": at, "part_type": "comment", "created_at": 1_780_000_001 + at, **each}
            for at, each in enumerate(listed)
        ]
        source = {"body": "<p>Refund it</p>", "author": {"type": "user", "email": "ann@example.com"}}
        return {
            "id": id_,
            "created_at": 1_780_000_000,
            "source": source,
            "conversation_parts": {"conversation_parts": own},
            **more,
        }

    action = {
        "part_type": "custom_action_finished",
        "author": admin,
        "event_details": {"action": {"name": "Refund", "result": "failed"}},
    }
    done, note = {"author": fin, "body": "Done."}, {"author": admin, "part_type": "note", "body": "VIP"}
    records = [
        conversation("1", action, done, note, {"author": admin, "body": "Let me look."}),
        conversation("2", done, ai_agent={"resolution_state": "escalated"}),
        conversation("3", {"author": admin, "body": "Only a person."}),
    ]
    log = read(
        write_lines(tmp_path / "intercom.json", records), versions={"May": "2026-05-01", "July": "2026-07-01"}
    )
    found = turns(log)
    assert [(turn.role, turn.text) for turn in found["1"] if turn.text] == [
        ("customer", "Refund it"),
        ("agent", "Done."),
        ("person", "Let me look."),
    ]
    calls = {
        id_: [(call.name, call.is_error) for turn in own for call in turn.calls] for id_, own in found.items()
    }
    assert calls == {
        "1": [("Refund", True), ("hand_over_to_human", False)],
        "2": [("hand_over_to_human", False)],
    }
    assert set(log.rows.version) == {"May"}


def test_a_connected_desk_has_the_bots_turns_and_not_supportgates_own(tmp_path):
    tickets = [
        Ticket(id_, [Post("customer", "Refund it"), Post("bot", "Done.", author=id_)])
        for id_ in ("7", OUR_MARK)
    ]
    (tmp_path / "pulled.jsonl").write_text("".join(map(dump_ticket, tickets)))
    assert turns(read(tmp_path)) == {"7": (TURNS[0], TURNS[2])}


def test_a_table_of_messages(tmp_path):
    (tmp_path / "chats.csv").write_text(
        "conversation_id,role,text\nc,system,OTTER\nc,user,Refund it\nc,assistant,Done.\n"
    )
    assert turns(read(tmp_path / "chats.csv")) == {"c": (TURNS[0], TURNS[2])}


def test_a_file_of_another_kind_is_refused_with_what_is_wanted(tmp_path):
    with pytest.raises(InputError, match="A log is JSON Lines"):
        read(write_lines(tmp_path / "orders.jsonl", [{"order": 1, "total": 2}]))


def test_keep_days_leaves_old_conversations_unread(tmp_path):
    times = {"old": "2020-01-01T00:00:00Z", "new": datetime.now(UTC).isoformat()}
    path = write_lines(
        tmp_path / "log.jsonl",
        [{"id": id_, "timestamp": at, "messages": OPENAI} for id_, at in times.items()],
    )
    assert list(read(path, keep_days=30).rows.id) == ["new"]


def test_a_history_reads_the_words_in_a_cell_of_json(tmp_path):
    row = {"input": json.dumps([SYSTEM, ASKED]), "output": json.dumps(DONE)}
    pd.DataFrame([row, {"input": "[urgent] Help", "output": "On it."}]).to_csv(
        tmp_path / "traces.csv", index=False
    )
    settings = HistorySettings(columns={"text": "input", "reply": "output"})
    messages = read_history([tmp_path / "traces.csv"], settings, tmp_path).messages
    assert set(messages.text) == {"Refund it", "Done.", "[urgent] Help", "On it."}

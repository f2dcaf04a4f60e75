import gzip
import io
import json

import pandas as pd
import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.importers.conversations import build_conversations

HEADER = "conversation_id,turn,role,text,is_public\n"
BODY = """\
848,10,agent,Then try a new cable.,true
848,1,customer,"No sound,
at all",true
848,2,bot,An agent will be with you.,true
848,3,agent,Known to be a time waster.,false
848,4,agent,Is it muted?,true
848,5,customer,It is not.,true
"""
CLEAN = HEADER + BODY
EXCHANGES = [
    ["848", "No sound,\nat all", "Is it muted?", True],
    ["848", "It is not.", "Then try a new cable.", False],
]


def exchanges(history):
    rows = build_conversations(history.messages).exchanges
    return rows[["conversation_id", "text", "reply", "is_opener"]].to_numpy().tolist()


def test_notes_and_bots_are_counted_and_are_nowhere_in_the_conversations(read):
    history = read(CLEAN)
    built = build_conversations(history.messages)
    assert exchanges(history) == EXCHANGES
    assert history.skipped == {"private note": 1, "bot": 1}
    assert json.loads(built.exchanges.context[1]) == [
        {"role": "customer", "text": "No sound,\nat all"},
        {"role": "agent", "text": "Is it muted?"},
    ]
    assert len(built.turns) == len(history.messages) == 4


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "doubled carriage returns": CLEAN.replace("e\n", "e\r\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace("sound;", "sound,"),
    "header as words": "Conversation ID, Turn ,ROLE,Text,Is Public\n" + BODY,
    "title rows": "Ticket export\n\nMay 2024,,,,\n" + CLEAN,
    "title of two lines": '"Ticket\nexport"\r\n\r\n\r\n' + CLEAN.replace("\n", "\r\n"),
    "heading of two lines": CLEAN.replace("\n", "\r\n").replace("is_public", '"Is\npublic"'),
    "title below blank rows": "\ufeff\n\nTicket export\n" + CLEAN,
    "empty rows": HEADER + "\n  \n,,,,\n" + BODY + "\n\n",
    "joined exports": CLEAN + CLEAN,
    "decimal ids": CLEAN.replace("848,", "848.0,"),
    "other booleans": CLEAN.replace("true", "Yes").replace("false", "0"),
    "visibility": CLEAN.replace("is_public", "visibility")
    .replace("true", "Public")
    .replace("false", "internal"),
    "private column": CLEAN.replace("is_public", "Internal").replace("true", "").replace("false", "TRUE"),
    "other roles": CLEAN.replace("customer", "End-User").replace(",agent,", ",Staff,"),
    "short rows": CLEAN.replace(",true", ""),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_however_it_was_saved_the_exchanges_are_the_same(read, content):
    assert exchanges(read(content)) == EXCHANGES


def test_every_format_gives_the_same_messages(read, tmp_path):
    rows = pd.read_csv(io.StringIO(CLEAN))
    rows.to_csv(tmp_path / "a.csv.gz", index=False)
    rows.to_json(tmp_path / "a.jsonl.gz", orient="records", lines=True)
    rows.astype({"conversation_id": float}).to_parquet(tmp_path / "it's [1].parquet")
    lines = rows.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n")
    (tmp_path / "marked.jsonl").write_bytes(lines.encode("utf-8-sig"))
    for name in ("a.csv.gz", "a.jsonl.gz", "it's [1].parquet", "marked.jsonl"):
        pd.testing.assert_frame_equal(read(tmp_path / name).messages, read(CLEAN).messages)


def test_a_privacy_key_counts_even_if_only_the_last_line_has_it(read, tmp_path):
    public = [{"conversation_id": number, "role": "customer", "text": "Hi"} for number in range(25_000)]
    note = {"conversation_id": 0, "role": "agent", "text": "Rude.", "is_public": False}
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, [*public, note])))
    assert read(tmp_path / "a.jsonl").skipped == {"private note": 1}


def test_columns_and_roles_can_be_mapped(read):
    content = CLEAN.replace("conversation_id", "Ticket #").replace("text", "Body").replace("bot", "Robbie")
    history = read(content, columns={"conversation_id": "ticket #", "text": "Body"}, roles={"robbie": "bot"})
    assert exchanges(history) == EXCHANGES


def test_columns_that_are_not_used_are_named(read):
    assert read(CLEAN.replace("is_public", "Rated")).ignored == ["Rated"]


def test_overlapping_files_count_each_message_once(read):
    history = read(CLEAN, HEADER + "848,10,agent,Then try a new cable.,true\n9,1,customer,Hello,true\n")
    assert exchanges(history) == EXCHANGES
    assert (len(history.messages), history.skipped["repeated"]) == (5, 1)


def test_without_turns_or_times_the_file_orders_and_a_customer_may_repeat_themselves(read):
    history = read("conversation_id,role,text\n1,customer,ok\n1,customer,ok\n1,agent,Good.\n")
    assert exchanges(history) == [["1", "ok\nok", "Good.", True]]


def test_times_order_across_time_zones(read):
    content = (
        "conversation_id,role,text,created_at\n"
        "1,agent,Yes.,2024-03-01T09:30:00Z\n1,customer,Open?,2024-03-01T10:00:00+01:00\n"
    )
    assert exchanges(read(content)) == [["1", "Open?", "Yes.", True]]


def test_a_greeting_is_context_and_the_first_question_opens(read):
    history = read("conversation_id,role,text\n1,agent,Hi!\n1,customer,Open?\n1,agent,Yes.\n1,customer,Bye\n")
    assert exchanges(history) == [["1", "Open?", "Yes.", True]]
    assert "Hi!" in build_conversations(history.messages).exchanges.context[0]


@pytest.mark.parametrize("content", ["", "\n\n", HEADER])
def test_a_file_without_rows_is_an_empty_history(read, content):
    assert exchanges(read(content)) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("bot", "assistant"), r"row 4: role 'assistant' is not a known role.*history\.roles"),
        (CLEAN.replace("848,4", "9.2E+17,4"), "row 6: conversation_id .* rounded"),
        (CLEAN.replace("848,4", ",4"), "row 6: conversation_id '' is empty"),
        (CLEAN.replace("false", ""), "row 5: is_public .* may be a private note"),
        (CLEAN.replace("Is it", "Well, is it"), "row 6: 6 cells under a header of 5"),
        (CLEAN.replace("Is it", '"Is it'), "row 6: a quote is left open"),
        (CLEAN.replace("text", "words"), r"no column 'text'.*history\.columns"),
        ((CLEAN * 500 + "9,1,customer,Café,true\n").encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and not value.startswith("conv") else "",
)
def test_refusals_name_the_file_and_the_row(read, content, message):
    with pytest.raises(InputError, match=f"history0.csv.*{message}"):
        read(content)


def test_two_files_that_disagree_about_a_turn_are_refused(read):
    with pytest.raises(InputError, match=r"history1.csv, row 2: turn 1 of conversation '848'"):
        read(CLEAN, HEADER + "848,1,customer,Another ticket,true\n")


def test_half_a_parquet_file_is_refused(read, tmp_path):
    whole = pd.read_csv(io.StringIO(CLEAN)).to_parquet()
    (tmp_path / "a.parquet").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="not a whole Parquet file"):
        read(tmp_path / "a.parquet")


@pytest.mark.parametrize("kept", [0.5, 0.9, 0.9999])
def test_a_download_that_was_cut_short_is_refused(read, tmp_path, kept):
    rows = "".join(f"{number},customer,{number**3}\n" for number in range(20_000))
    packed = gzip.compress(f"conversation_id,role,text\n{rows}".encode())
    (tmp_path / "a.csv.gz").write_bytes(packed[: int(len(packed) * kept)])
    with pytest.raises(InputError, match=r"a\.csv\.gz cannot be read"):
        read(tmp_path / "a.csv.gz")

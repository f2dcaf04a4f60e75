"""Tables and JSON of no known desk."""

import json

import openpyxl
import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.importers.conversations import build_conversations

PAIR = [["The lid sticks.", "Press the catch."]]


def pairs(history):
    return build_conversations(history.messages).exchanges[["text", "reply"]].to_numpy().tolist()


def marked(heading, customer, note, reply):
    return (
        f"conversation_id,role,text,{heading}\n1,customer,The lid sticks.,{customer}\n"
        f"1,agent,No goodwill here.,{note}\n1,agent,Press the catch.,{reply}\n"
    )


@pytest.mark.parametrize(
    "marker",
    [
        ("part_type", "comment", "note", "comment"),
        ("Message Kind", "Email", "Internal comment", "Public reply"),
        ("x", "", "PrivateNote", ""),
        ("mode", "chat", "whisper", "chat"),
        ("state", "public", "not public", "public"),
        ("Visible to customer?", "Yes", "No", "Yes"),
        ("customer_facing", "", "0", "1"),
        ("staff_only", "false", "true", "false"),
        ("Hidden", "", "y", ""),
        ("intern", "0", "1", "0"),
        ("is_automated", "no", "yes", "no"),
        ("via_channel", "email", "rule", "web"),
        ("sent_to_customer", "", "N", "Y"),
    ],
    ids=lambda marker: marker[0],
)
def test_a_column_that_clearly_marks_notes_or_bots_is_used(read, marker):
    history = read(marked(*marker))
    assert pairs(history) == PAIR
    assert (history.findings.markers, history.ignored) == ({marker[0]}, [])


@pytest.mark.parametrize(
    "marker",
    [
        ("audience", "all", "team", "all"),
        ("not_public", "no", "yes", "no"),
        ("visible_to_agents", "no", "yes", "no"),
        ("source", "Note", "Note", "Reply"),
        ("comment_type", "public", "staff", "public"),
        ("type", "email", "comment", "email"),
        ("thread_type", "1", "3", "1"),
        ("mode", "question", "side_conversation", "reply"),
    ],
    ids=lambda marker: marker[0],
)
def test_a_column_that_may_mark_notes_stops_the_import_until_it_is_explained(read, marker):
    heading, _, note, _ = marker
    with pytest.raises(
        InputError, match=f"row 3: the column '{heading}' holds '{note}', and may mark private"
    ):
        read(marked(*marker))
    assert pairs(read(marked(*marker), columns={"kind": heading}, roles={note: "note"})) == PAIR
    assert len(read(marked(*marker), ignore_columns=[heading]).messages) == 3


@pytest.mark.parametrize(
    "other",
    [
        ("team", "Internal IT", "Internal IT", "Internal IT"),
        ("customer_type", "private", "private", "private"),
        ("notes", "", "Rang back twice and left a private message", ""),
        ("has_attachment", "no", "yes", "no"),
        ("message_type", "question", "reply", "email"),
        ("agent_type", "", "senior", "junior"),
    ],
    ids=lambda other: other[0],
)
def test_other_columns_mark_nothing(read, other):
    history = read(marked(*other))
    assert (len(history.messages), history.ignored) == (3, [other[0]])


@pytest.mark.parametrize(
    "content",
    [
        "instruction,response\nThe lid sticks.,Press the catch.\n",
        "Ticket ID;Subject;Body;Answer\n7;Lid;<p>The lid sticks.</p>;Press the catch.\n8;Hm;Anyone?;NaN\n",
        '[{"question": "The lid sticks.", "answer": "Press the catch."}]',
        "Ticket ID,Author Role,Body\n1,End-user,The lid sticks.\n1,Agent,Press the catch.\n",
        "thread_id,is_agent,message\n1,0,The lid sticks.\n1,1,Press the catch.\n",
        "ticket,from,body,date\n1,Kim,Press the catch.,2024-01-02\n1,Ann,The lid sticks.,2024-01-01\n",
        "ticket_id,requester_id,author_id,body\n1,5,9,Hello.\n"
        "1,5,5,The lid sticks.\n1,5,9,Press the catch.\n",
        "id,ticket_id,subject,status,requester_id,author_id,public,body\n"
        "1,7,Lid,open,5,5,true,The lid sticks.\n"
        "2,7,Lid,open,5,9,false,Rude.\n3,7,Lid,open,5,9,true,Press the catch.\n",
        "thread_id,inbound,message\n1,TRUE,The lid sticks.\n1,FALSE,Press the catch.\n",
        '{"messages": [{"role": "user", "content": [{"type": "text", "text": "The lid sticks."}]},'
        '{"role": "assistant", "content": null, "tool_calls": [{}]}, {"role": "tool", "content": "7"},'
        '{"role": "assistant", "content": "Rude.", "private": true},'
        '{"role": "assistant", "content": "Press the catch."}]}',
        '{"conversations": [{"from": "human", "value": "The lid sticks."},'
        '{"from": "gpt", "value": "Press the catch."}]}',
    ],
)
def test_common_layouts_need_no_mapping(read, content):
    assert pairs(read(content)) == PAIR


def test_identical_tickets_without_ids_are_two_conversations_and_keep_their_ids(read):
    row = "The lid sticks.,Press the catch.\n"
    before = read(f"body,answer\n{row}{row}").messages.conversation_id
    after = read(f"body,answer\nHi,Hello\n{row}{row}").messages.conversation_id
    assert before.nunique() == 2
    assert set(before) < set(after)


def test_the_subject_opens_the_conversation_and_unanswered_messages_are_kept(read):
    built = build_conversations(
        read(
            "conversation_id,role,text,subject,author\n1,customer,It sticks.,Kettle lid,ann@example.com\n"
            "1,agent,Press the catch.,,kim\n1,customer,It still does.,,\n2,customer,Anyone?,,bo\n"
        ).messages
    )
    assert built.exchanges[["text", "customer_email", "channel"]].to_numpy().tolist() == [
        ["Kettle lid\n\nIt sticks.", "ann@example.com", "mail"]
    ]
    assert built.unanswered[["exchange_id", "text", "is_opener"]].to_numpy().tolist() == [
        ["1#3", "It still does.", False],
        ["2#1", "Anyone?", True],
    ]


def test_an_automatic_reply_is_set_aside_and_moves_no_id(read):
    history = read(
        "conversation_id,role,text\n1,customer,The lid sticks.\n1,agent,This is an automatic reply.\n"
        "1,agent,Press the catch.\n"
    )
    assert pairs(history) == PAIR
    assert history.messages.message_id.tolist() == ["1#1", "1#3"]


@pytest.mark.parametrize(
    ("said", "seconds", "conversations"),
    [
        ("Hi Ann,\n\nWe have received your request (#{}) and will get back to you shortly.", None, 1),
        ("Hej! Vi har modtaget din henvendelse nr. {} og svarer snarest muligt.", 2, 3),
        ("Hej! Vi har modtaget din henvendelse nr. {} og svarer snarest muligt.", None, 3),
    ],
    ids=["by its wording", "by its speed", "by going to everyone"],
)
def test_an_acknowledgement_under_an_agents_name_is_no_reply(read, said, seconds, conversations):
    rows = ["conversation_id,role,text,created_at"]
    for number in range(conversations):
        turns = [
            ("customer", PAIR[0][0], 0),
            ("agent", said.format(number), seconds),
            ("agent", PAIR[0][1], 900),
        ]
        rows += [f'{number},{role},"{text}",{1706693400 + at if seconds else ""}' for role, text, at in turns]
    rows += [f"open{number},customer,Anyone?," for number in range(9 if seconds else 0)]
    history = read("\n".join(rows))
    assert pairs(history) == PAIR * conversations
    assert history.skipped == {"automatic acknowledgement": conversations}


@pytest.mark.parametrize(
    "reply",
    [
        "We have received your message. Please unplug the kettle until we reply again.\n"
        "It may be unsafe to use it.",
        "Press the catch while you lift the lid, and then rinse it under the tap.",
    ],
)
def test_a_reply_that_says_something_stays_however_often_it_is_sent(read, reply):
    assert len(pairs(read("body,answer\n" + f'Help,"{reply}"\n' * 4))) == 4


NESTED = json.dumps(
    {
        "result": {
            "cases": [
                {
                    "ref": "A7",
                    "files": [{"url": "https://example.com/a"}, {"url": "https://example.com/b"}],
                    "log": [
                        {"by": {"side": side}, "payload": {"words": words}, "flags": {"hidden": hidden}}
                        for side, words, hidden in (
                            ("client", "The lid sticks.", False),
                            ("desk", "No goodwill here.", True),
                            ("desk", "Press the catch.", False),
                        )
                    ],
                }
            ]
        }
    }
)


@pytest.mark.parametrize("start", ["result.cases.log.", "cases[].log[*].", "log.", ""])
def test_dotted_paths_reach_into_nested_json(read, start):
    columns = {"conversation_id": "ref", "role": f"{start}by.side", "text": f"{start}payload.words"}
    history = read(NESTED, columns=columns, roles={"desk": "agent"})
    assert pairs(history) == PAIR
    assert set(history.messages.conversation_id) == {"A7"}


def test_a_path_may_number_the_elements_of_a_list(read):
    columns = {"text": "log[0].payload.words", "reply": "log.2.payload.words"}
    assert pairs(read(NESTED, columns=columns)) == PAIR


def test_unknown_json_is_refused_with_its_paths(read):
    with pytest.raises(InputError, match=r"history0\.csv has no column.*result\.cases\.log\.payload\.words"):
        read(NESTED)


def test_a_workbook_is_history_and_its_error_values_are_not_messages(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["body", "answer"], PAIR[0], ["#NAME?", "=A1"]):
        book.active.append(row)
    book.create_sheet("About").append(["Exported in May"])
    book.save(tmp_path / "a.xlsx")
    history = read(tmp_path / "a.xlsx")
    assert pairs(history) == PAIR
    assert history.skipped == {"a spreadsheet's error value": 2}


@pytest.mark.parametrize("length", [30_000, 3_000_000])
def test_one_oversized_row_does_not_refuse_the_table(read, length):
    history = read(f"body,answer\nThe lid sticks.,Press the catch.\nHelp,{'a' * length}\n")
    assert pairs(history) == PAIR
    assert history.skipped == {"reply longer than 20,000 characters": 1}


@pytest.mark.parametrize("label", ["[Internal]", "Private note:", "**Internal note**", "(staff only)"])
def test_a_note_that_says_so_itself_is_no_reply(read, label):
    rows = f"1,customer,The lid sticks.\n1,agent,{label} No goodwill.\n1,agent,Internal parts may need oil.\n"
    history = read(f"conversation_id,role,text\n{rows}")
    assert history.messages.text.tolist() == ["The lid sticks.", "Internal parts may need oil."]

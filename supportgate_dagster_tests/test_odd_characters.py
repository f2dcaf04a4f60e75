"""NULs, control characters and halves of surrogate pairs stop where text enters. Later code relies on it."""

import json

import httpx
import pandas as pd
import pytest
from upath import UPath

from supportgate_dagster.agent.requests import parse_request
from supportgate_dagster.bots.shapes import read_answer
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.core.text import well_formed_json
from supportgate_dagster.importers.mail.mime import parse_mail
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.judgements.converting import convert_labels
from supportgate_dagster.knowledge.answers.reading import read_answers
from supportgate_dagster.live.desk.rest import Api
from supportgate_dagster.storage.sheets import Sheet
from supportgate_dagster.storage.tables import read_table

ODD, CLEAN = "My\x1blid\0 \ud83dis \udc00stuck 😀", "My lid is stuck 😀"
ENCODABLE = ODD.encode(errors="ignore").decode()
ROW = {"conversation_id": "1", "role": "customer", "text": ODD, "subject": ODD}
TWEET = {"tweet_id": 1, "author_id": "Kite", "inbound": False, "text": ODD, "in_response_to_tweet_id": None}
COMMENT = {"id": 1, "author_id": 5, "public": True, "html_body": f"<p>{ODD}</p>"}
HISTORIES = {
    "table.csv": pd.DataFrame([ROW | {"text": ENCODABLE, "subject": ENCODABLE}]).to_csv(index=False),
    "table.jsonl": json.dumps(ROW),
    "tweets.jsonl": json.dumps(TWEET),
    "nested.json": json.dumps({"subject": ODD, "messages": [{"role": "user", "content": ODD}]}),
    "zendesk.json": json.dumps({"id": "1\ud83d", "subject": ODD, "tags": [ODD], "comments": [COMMENT]}),
    "mail.eml": f"From: a@b.example\nTo: help@k.example\nSubject: {ENCODABLE}\n\n{ENCODABLE}",
}
ANSWERS = {
    "a.json": json.dumps({"title": ODD, "text": f"<p>{ODD}</p>"}),
    "a.csv": f"title,text\n{ENCODABLE},{ENCODABLE}",
    "a.md": f'---\ntitle: "My\\elid\\0 \\ud83dis stuck 😀"\n---\n{ENCODABLE}',
    "a.html": f"<h1>{ENCODABLE}</h1><p>{ENCODABLE}</p>",
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_history(tmp_path, name):
    (tmp_path / name).write_text(HISTORIES[name], encoding="utf-8")
    messages = read_history([tmp_path / name], HistorySettings(account="Kite"), UPath(tmp_path)).messages
    assert messages.text.tolist() == [CLEAN]
    assert messages.subject.dropna().tolist() == ([] if "tweets" in name else [CLEAN])


@pytest.mark.parametrize("name", ANSWERS)
def test_a_file_of_answers(tmp_path, name):
    (tmp_path / name).write_text(ANSWERS[name], encoding="utf-8")
    [answer] = read_answers([tmp_path / name])
    assert (answer.title, answer.text) == (CLEAN, CLEAN)


def test_a_table_that_people_keep_is_read_and_can_be_saved(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"text": ODD}))
    Sheet(path, ["text"], {}, read_table).update([1], {"intent": "lid"})
    assert json.loads(path.read_text(encoding="utf-8")) == {"text": ODD, "intent": "lid"}
    assert read_mail(read_table(path).text[1]).text == CLEAN


def test_rasas_examples(tmp_path):
    (path := tmp_path / "a.yml").write_text('nlu: [{intent: lid, examples: ["My\\elid\\0\\ud83d"]}]')
    assert convert_labels(path).labels[0]["text"] == "My lid"


def test_a_mail():
    mail = read_mail(f"<p>{ODD}</p>", headers={"Subject": ODD, "From": f'"{ODD}" <a@b.example>'})
    assert (mail.own_text, mail.subject, mail.name, mail.body) == (CLEAN, CLEAN, CLEAN, f"<p>{CLEAN}</p>")
    assert parse_mail(b"Subject: =?utf-8?q?My=1Blid=00?=\n\n").headers["subject"] == "My lid"


def test_a_request_is_cleaned_or_else_refused():
    given = dict.fromkeys(("text", "subject", "name", "draft"), ENCODABLE)
    request = parse_request(given | {"context": [{"role": "agent", "text": ENCODABLE}]}, "it")
    message = request.message()
    assert {message.text, message.context[0].text, message.arrived.name, request.draft} == {CLEAN}
    for key in given:
        with pytest.raises(InputError, match=key):
            parse_request(given | {key: ODD}, "it")


def test_a_desks_answer(monkeypatch):
    def answer(_transport, _request):
        return httpx.Response(200, text=json.dumps({"body": ODD}))

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    assert Api("http://127.0.0.1").get("/tickets/1") == {"body": "My\x1blid is stuck 😀"}


def test_a_bots_answer():
    answer = read_answer({"reply": ODD, "intent": ODD, "evidence": [ODD, {"text": ODD}]}, {})
    assert [answer.reply, answer.intent, *answer.evidence] == [CLEAN] * 4


def test_text_that_only_looks_like_an_escape_stays():
    source = json.dumps(["C:\\ud83d\\u0000", "😀"])
    assert well_formed_json(source) == source

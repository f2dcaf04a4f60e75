"""Files that are uploaded in the console. No run is started here."""

import io
import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from supportgate_dagster import Project
from supportgate_dagster.app.project import uploading
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import load_context
from supportgate_dagster.home import uploads
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Home
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.live.erasure import places
from supportgate_dagster.live.erasure.finding import find_customer, held_texts
from supportgate_dagster_tests.agent.answers.conftest import FERNHOLLOW
from supportgate_dagster_tests.console.servers import client_of, ok
from supportgate_dagster_tests.logs.bots import chat, good, said, write_lines

UPLOADS = "/console/uploads"
ARTICLE = "# Returns\n\nYou can send anything back within 45 days."
TICKETS = "conversation_id,role,text,customer_email\n"


@pytest.fixture
def empty(tmp_path):
    return Home(tmp_path / "home")


def read(client, files, is_new=True, **options):
    """`files` are by kind and name. Returns the upload's address, and the answer to reading it."""
    url = f"{UPLOADS}/{ok(client.post(UPLOADS, json={'brand': 'acme', 'is_new': is_new}))['id']}"
    for (kind, name), content in files.items():
        if (sent := client.put(f"{url}/{kind}", params={"name": name}, content=content)).is_error:
            return url, sent
    return url, client.post(f"{url}/read", json=options)


def add(home, files, **options):
    client = client_of(home)
    url, answer = read(client, files, is_new=not home.brand_names(), **options)
    understood = ok(answer)
    ok(client.post(f"{url}/keep"))
    return understood


def stored(home):
    return [path for path in home.root.rglob("*") if path.is_file()]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_folder_a_zip_and_a_table_make_a_brand_that_can_be_moved(empty, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("faq/gifts.md", "# Gift cards\n\nThey never expire.")
    files = {
        ("answers", "help/returns.md"): ARTICLE,
        ("answers", "help/internal/margins.md"): "# Margins\n\nWe keep half.",
        ("answers", "more.zip"): packed.getvalue(),
        ("messages", "asked.csv"): "text\nCan I return it?\n",
    }
    messages, answers = add(empty, files)["found"]
    assert answers == {
        "lines": ["answers: 2, and 1 left out (internal: 1)"],
        "examples": ["Returns", "Gift cards"],
    }
    assert messages["examples"] == ["Can I return it?"]
    brand = Home(shutil.move(empty.root, tmp_path / "moved")).brand("acme")
    assert (len(brand_answers(brand)), len(brand.messages)) == (3, 1)


def test_an_export_reads_as_it_does_from_its_file_and_its_private_notes_are_not_kept(empty, tmp_path):
    export = FERNHOLLOW / "tickets.json"
    add(empty, {("history", export.name): export.read_bytes()})
    (named := Project(tmp_path / "named")).add("acme", export)
    brand = empty.brand("acme")
    pd.testing.assert_frame_equal(brand.history.messages, named.home.brand("acme").history.messages)
    assert brand.settings.agent.private_channel
    assert not [path for path in stored(empty) if path.suffix == ".json"]


def test_a_first_history_does_not_overrule_the_teams_word_that_replies_are_public(empty):
    add(empty, {("answers", "returns.md"): ARTICLE})
    with (empty.brand_folder("acme") / "brand.toml").open("a") as file:
        file.write("\n[agent]\nprivate_channel = false\n")
    add(empty, {("history", "t.csv"): "conversation_id,role,text,channel\n1,customer,Hello?,mail"})
    assert not empty.brand("acme").settings.agent.private_channel


def test_later_files_add_to_the_earlier_and_a_newer_copy_counts_once(empty):
    def files(article, asked, tickets, log):
        return {
            ("answers", "help/returns.md"): article,
            ("messages", "asked.csv"): f"text\n{asked}",
            ("history", "tickets.csv"): TICKETS + tickets,
            ("log", "log.jsonl"): lines(log),
        }

    add(empty, files(ARTICLE, "One?\nTwo?", "1,customer,Hello?,\n2,customer,Jam?,", good(2)))
    later = "1,customer,Hello?,\n1,agent,Yes.,\n2,customer,Another desk's second ticket,"
    add(empty, files(ARTICLE.replace("45", "60"), "Two?\nThree?", later, good(3)))
    brand = empty.brand("acme")
    assert ["60 days" in answer.text for answer in brand_answers(brand)] == [True]
    assert brand.messages.text.tolist() == ["One?", "Two?", "Three?"]
    assert sorted(brand.history.messages.groupby("conversation_id").size()) == [1, 1, 2]
    assert brand.logs["bot"].rows.id.tolist() == ["good0", "good1", "good2"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "Choose at least one file"),
        ({("answers", "logo.png"): b"\x89PNG"}, "logo.png cannot be read as answers"),
        ({("answers", "help.zip"): b"not a zip"}, "help.zip"),
        ({("messages", "asked.csv"): "Frage,Datum\nWo?,1\n"}, "the field “Columns”"),
        ({("log", "bot.jsonl"): ""}, "bot.jsonl holds no conversation"),
        ({("answers", "../../outside.md"): ARTICLE}, "cannot be kept under the name"),
        ({("answers", "/outside.md"): ARTICLE}, "cannot be kept under the name"),
        ({("answers", "a?.md"): ARTICLE, ("answers", "a*.md"): ARTICLE}, "Two of the files"),
        ({("answers", "a"): ARTICLE, ("answers", "a/b.md"): ARTICLE}, "Two of the files"),
        ({("answers", "large.md"): "word " * 200}, "An upload may hold"),
    ],
)
def test_a_refusal_names_the_cause_in_the_forms_words_and_nothing_stays(empty, monkeypatch, files, cause):
    monkeypatch.setattr(uploading, "MAX_BYTES", 500)
    _, answer = read(client_of(empty), files)
    detail = answer.json()["detail"]
    assert (answer.status_code, cause in detail) == (422, True), detail
    assert not any(word in detail for word in ("--", ".toml", str(empty.root))), detail
    assert (stored(empty), empty.brand_names()) == ([], [])


def test_the_field_that_a_refusal_names_mends_it_and_binds_no_later_file(empty):
    add(empty, {("messages", "asked.csv"): "Frage,Datum\nWhere is it?,1\n"}, columns={"text": "Frage"})
    add(empty, {("history", "tickets.csv"): TICKETS + "1,customer,Hello?,"})
    assert (len(empty.brand("acme").messages), len(empty.brand("acme").history.messages)) == (1, 1)


def test_a_sitemaps_address_is_enough(empty, tmp_path):
    (site := tmp_path / "site").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        (site / "returns.html").write_text(
            "<h1>Returns</h1><p>You can send anything back within 45 days.</p>"
        )
        (site / "sitemap.xml").write_text(f"<urlset><url><loc>{url}/returns.html</loc></url></urlset>")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        add(empty, {}, sitemap=f"{url}/sitemap.xml")
        server.shutdown()
    assert [answer.url for answer in brand_answers(empty.brand("acme"))] == [f"{url}/returns.html"]


def test_a_file_may_be_larger_than_other_requests(empty):
    add(empty, {("log", "log.jsonl"): lines([chat("one", unread="x" * 3_000_000)])})
    assert len(empty.brand("acme").logs["bot"].rows) == 1


def test_an_answer_that_clashes_with_an_earlier_one_is_refused_before_it_is_kept(empty):
    add(empty, {("answers", "help/returns.md"): ARTICLE})
    clash = {("answers", "returns.md"): ARTICLE.replace("45", "60")}
    assert "Two different answers" in read(client_of(empty), clash, is_new=False)[1].json()["detail"]
    assert len(brand_answers(empty.brand("acme"))) == 1


def test_only_the_administrator_may_upload(empty):
    client = client_of(empty, tokens={"admin": "a", "label": "l", "api": "p"})
    client.headers["Authorization"] = "Bearer a"
    url, _ = read(client, {("answers", "returns.md"): ARTICLE})
    calls = [("POST", UPLOADS), ("PUT", f"{url}/answers?name=a.md"), ("DELETE", url)]
    for token, status in (("l", 403), ("p", 403), ("none", 401)):
        client.headers["Authorization"] = f"Bearer {token}"
        for method, path in [*calls, ("POST", f"{url}/read"), ("POST", f"{url}/keep")]:
            assert client.request(method, path, json={}).status_code == status


def test_an_upload_that_nobody_confirms_is_dropped(empty, monkeypatch):
    read(client_of(empty), {("messages", "asked.csv"): "text\nHello?"})
    uploads.expire_uploads(empty)
    assert stored(empty)
    monkeypatch.setattr(uploads, "ABANDONED_SECONDS", -1)
    uploads.expire_uploads(empty)
    assert not stored(empty)


def test_a_name_that_is_taken_is_refused_before_any_file_is_sent(empty):
    add(empty, {("answers", "returns.md"): ARTICLE})
    with pytest.raises(InputError, match="already"):
        uploading.Upload(empty, "ACME", is_new=True)


def add_log(home, records):
    add(home, {("log", "log.jsonl"): lines(records)})


def set_for_the_log(home, setting):
    path = home.brand_folder("acme") / "brand.toml"
    path.write_text(path.read_text().replace("[logs.bot]", f"[logs.bot]\n{setting}"))


def kept_text(home):
    return " ".join(pd.read_parquet(path).to_csv() for path in uploads.kept_tables(home.brand("acme")))


def erase(home, conversation=None, email=None):
    """Without Dagster's own storage, which takes seconds to open."""
    brand = home.brand("acme")
    places.clear(brand, find_customer(brand, held_texts(brand), conversation, email), apply=True)


def test_an_export_that_overlaps_one_named_to_add_has_each_ticket_once(empty, tmp_path):
    named = "1,customer,Hello?,\n2,customer,Jam?,\n2,agent,Plum.,\n3,customer,Tea?,"
    (tmp_path / "named.csv").write_text(TICKETS + named)
    Project(empty).add("acme", tmp_path / "named.csv")
    later = "1,customer,Hello?,\n1,agent,Yes.,\n2,customer,Jam?,\n3,customer,Another desk's third,"
    add(empty, {("history", "later.csv"): TICKETS + later})
    built = build_conversations(empty.brand("acme").history.messages)
    assert sorted(built.exchanges.reply) == ["Plum.", "Yes."]
    assert sorted(built.unanswered.text) == ["Another desk's third", "Tea?"]


@pytest.mark.parametrize(
    ("export", "account"),
    [(FERNHOLLOW / "tickets.json", None), (FERNHOLLOW.with_name("lumora") / "history.csv", "LumoraHelp")],
)
def test_an_export_that_was_named_and_is_uploaded_too_counts_once(empty, export, account):
    Project(empty).add("acme", export, account=account)
    before = empty.brand("acme").history.messages
    add(empty, {("history", export.name): export.read_bytes()})
    pd.testing.assert_frame_equal(empty.brand("acme").history.messages, before)


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 1, 0)])
def test_a_conversation_that_goes_on_in_the_next_days_log_keeps_both_parts(empty, order):
    thanks = [said("user", "And my lamp?"), said("assistant", "It is on its way.")]
    days = [
        chat("one", timestamp="2026-05-01T23:59:00Z", email="ana@example.org"),
        {"id": "one", "messages": thanks, "timestamp": "2026-05-02T00:01:00Z"},
    ]
    for day in order:
        add_log(empty, [days[day]])
    [row] = empty.brand("acme").logs["bot"].rows.itertuples()
    _, call, *rest = load_context(row.turns)
    assert (call.calls[0].result, row.customer_email) == ('{"status": "refunded"}', "ana@example.org")
    assert [turn.text for turn in rest] == ["I have refunded you.", "And my lamp?", "It is on its way."]


def test_an_older_log_that_comes_later_is_not_taken_for_the_present_version(empty):
    add_log(empty, [chat("june", timestamp="2026-06-01T10:00:00Z", version="2")])
    add_log(empty, [chat("may", timestamp="2026-05-01T10:00:00Z", version="1")])
    assert empty.brand("acme").logs["bot"].rows.version.tolist() == ["1", "2"]


def test_without_times_an_upload_is_newer_than_the_log_that_was_named_to_add(empty, tmp_path):
    Project(empty).add("acme", logs={"bot": write_lines(tmp_path / "a.jsonl", [chat("a", version="1")])})
    add_log(empty, [chat("b", version="2")])
    assert empty.brand("acme").logs["bot"].rows.version.tolist() == ["1", "2"]


def test_an_uploaded_log_gets_its_versions_by_date(empty):
    add_log(empty, [chat(day, timestamp=f"2026-{day}T10:00:00Z") for day in ("04-30", "05-01")])
    set_for_the_log(empty, "versions = { v2 = 2026-05-01 }")
    assert empty.brand("acme").logs["bot"].rows.version.tolist() == ["", "v2"]


def test_the_scores_that_the_log_names_are_kept_also_when_its_traces_come_again(empty):
    trace = {"id": "t", "session_id": "s", "input": "Where is it?", "output": "On its way."}
    score = {"id": "1", "trace_id": "t", "source": "ANNOTATION", "name": "audit", "value": 0}
    add_log(empty, [trace])
    set_for_the_log(empty, 'random_score = "audit"')
    for records in ([trace, score], [trace]):
        add_log(empty, records)
        rows = empty.brand("acme").logs["bot"].rows
        assert (rows.is_scored.tolist(), rows.score.tolist()) == ([True], [False])


def test_keep_days_deletes_from_an_uploaded_log(empty):
    add_log(empty, [chat("old", result="quillwort", timestamp="2020-01-01T10:00:00Z"), chat("undated")])
    uploads.expire_uploads(empty)
    assert "quillwort" in kept_text(empty)
    set_for_the_log(empty, "keep_days = 30")
    uploads.expire_uploads(empty)
    assert ("quillwort" in kept_text(empty), "undated" in kept_text(empty)) == (False, True)


def test_erase_finds_the_review_of_a_conversation_that_is_past_keep_days(empty, tmp_path):
    old = chat("old", email="zq@example.org", timestamp="2020-01-01T10:00:00Z")
    folder = Project(empty).add("acme", logs={"bot": write_lines(tmp_path / "a.jsonl", [old, chat("new")])})
    (folder / "reviews.csv").write_text("id,ok\nold,false\nnew,true\n")
    set_for_the_log(empty, "keep_days = 30")
    erase(empty, email="zq@example.org")
    assert (folder / "reviews.csv").read_text() == "id,ok\nnew,true\n"


def test_erase_reaches_uploads_that_the_settings_no_longer_name(empty):
    email = "zq@example.org"
    log = lines([chat("hers", result="quillwort", email=email), chat("other")])
    files = {
        ("history", "t.csv"): f"{TICKETS}1,customer,My quillwort broke,{email}",
        ("messages", "t.csv"): f"{TICKETS}2,customer,Where is my quillwort?,{email}",
    }
    add(empty, files | {("log", "log.jsonl"): log})
    (empty.brand_folder("acme") / "brand.toml").write_text("")
    erase(empty, email=email)
    assert ("quillwort" in kept_text(empty), "other" in kept_text(empty)) == (False, True)


def test_a_ticket_that_was_erased_under_a_new_id_is_not_stored_again(empty):
    hers = {("history", "t.csv"): TICKETS + "1,customer,My quillwort broke,"}
    add(empty, {("history", "t.csv"): TICKETS + "1,customer,Hello?,"})
    add(empty, hers)
    erase(empty, conversation=max(empty.brand("acme").history.messages.conversation_id))
    add(empty, hers)
    assert ("quillwort" in kept_text(empty), "Hello?" in kept_text(empty)) == (False, True)


@pytest.mark.slow
def test_erase_reaches_every_kind_of_upload_and_a_later_one_does_not_bring_her_back(empty):
    def texts():
        tables = map(pd.read_parquet, empty.root.rglob("*.parquet"))
        return " ".join(table.to_csv() for table in tables)

    email = "zq@example.org"
    tickets = f"{TICKETS}1,customer,My quillwort broke,{email}\n1,agent,Sorry.,{email}\n2,customer,Neighbour,"
    log = lines([chat("hers", result="quillwort", email=email), chat("other")])
    files = {("history", "t.csv"): tickets, ("messages", "t.csv"): tickets, ("log", "log.jsonl"): log}
    add(empty, files)
    read(client_of(empty), files, is_new=False)  # and never confirmed
    assert "quillwort" in texts()
    erasure = Project(empty).erase("acme", email=email, yes=True)
    assert (erasure.removed["rows of uploads"], erasure.untouched) == (4, [])
    for _ in range(2):
        assert ("quillwort" in texts(), email in texts(), "Neighbour" in texts()) == (False, False, True)
        assert not [path for path in stored(empty) if b"quillwort" in path.read_bytes()]
        add(empty, files)

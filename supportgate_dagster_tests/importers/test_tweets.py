import csv
import io
import json
import logging

import pandas as pd
import pytest
from upath import UPath

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.importers.raw import read_history

HEADER = "tweet_id,author_id,inbound,created_at,text,response_tweet_id,in_response_to_tweet_id\n"
ACCOUNTS = ("KiteHelp", "Rival")


def twcs(*tweets):
    """Tweets as (id, author, text, parent), a minute apart. Their lists of responses are mangled."""
    out = io.StringIO()
    for minute, (id_, author, text, parent) in enumerate(tweets):
        sent = f"Tue Oct 31 22:{minute:02}:00 +0000 2017"
        csv.writer(out).writerow([id_, author, author not in ACCOUNTS, sent, text, "1.2E+25", parent])
    return HEADER.replace("\n", "\r\n") + out.getvalue()


THREAD = [
    (30, "501", "@KiteHelp my line &amp; reel\rsnapped", ""),
    (10, "KiteHelp", "@501 Which model?", 30),
    (40, "501", "@KiteHelp The red one.", 10),
    (20, "KiteHelp", "@501 Please DM us.", 40),
    (50, "502", "@Rival hello", ""),
    (60, "Rival", "@502 Hi!", 50),
]


@pytest.fixture
def exchanges(read):
    def exchanges(*files, account="KiteHelp", **settings):
        return build_conversations(read(*files, account=account, **settings).messages).exchanges

    return exchanges


def test_threads_follow_parents_and_not_ids(exchanges):
    rows = exchanges(twcs(*THREAD))
    assert rows[["conversation_id", "text", "reply", "is_opener"]].to_numpy().tolist() == [
        ["30", "@KiteHelp my line & reel\nsnapped", "@501 Which model?", True],
        ["30", "@KiteHelp The red one.", "@501 Please DM us.", False],
    ]
    assert [turn["text"] for turn in json.loads(rows.context[1])] == [rows.text[0], rows.reply[0]]


def test_other_brands_rows_are_counted(read):
    history = read(twcs(*THREAD), account="@kitehelp")
    assert (len(history.messages), history.skipped) == (4, {"not in this account's threads": 2})


def test_copies_that_pandas_or_an_editor_saved_give_the_same(exchanges, tmp_path):
    rows = pd.read_csv(io.StringIO(twcs(*THREAD), newline=""))
    rows.to_parquet(tmp_path / "a.parquet")
    rows.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    by_pandas = rows.to_csv(sep=";", lineterminator="\r\n")
    assert ";30.0" in by_pandas
    irregular = twcs(*THREAD).replace("\r\n", "\n \n", 2)
    for saved in (by_pandas, irregular, tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        pd.testing.assert_frame_equal(exchanges(saved), exchanges(twcs(*THREAD)))


def test_a_thread_may_span_overlapping_files(read, exchanges):
    files = twcs(*THREAD[:3]), twcs(*THREAD[2:])
    assert exchanges(*files).conversation_id.tolist() == ["30", "30"]
    assert read(*files, account="KiteHelp").skipped["repeated"] == 1


def test_ids_need_not_be_numbers(exchanges):
    rows = exchanges(twcs(("t-a", "ann", "Hi", ""), ("t-b", "KiteHelp", "Hello", "t-a")))
    assert rows.conversation_id.tolist() == ["t-a"]


def test_both_shapes_make_one_history(exchanges):
    rows = exchanges(twcs(*THREAD), "conversation_id,role,text\nT1,customer,Open?\nT1,agent,Yes.\n")
    assert rows.conversation_id.tolist() == ["30", "30", "T1"]


def test_a_message_whose_parent_is_missing_is_no_opener(exchanges):
    assert exchanges(twcs(*THREAD[2:])).is_opener.tolist() == [False]


def test_what_a_customer_adds_unanswered_stays_in_their_conversation(read):
    added = [(70, "501", "Also the tail.", 30), (71, "501", "And the bag.", 70), (72, "999", "Ha!", 30)]
    turns = build_conversations(read(twcs(*THREAD, *added), account="KiteHelp").messages).turns
    assert turns.conversation_id.tolist() == ["30"] * 6
    assert turns.text.tolist()[-2:] == ["Also the tail.", "And the bag."]


def test_each_customer_under_a_broadcast_has_a_conversation(exchanges):
    rows = exchanges(
        twcs(
            (1, "KiteHelp", "New kites are in!", ""),
            (2, "501", "Too dear.", 1),
            (3, "502", "Any in blue?", 1),
            (4, "KiteHelp", "@502 Yes.", 3),
            (5, "KiteHelp", "@501 Sorry.", 2),
            (6, "503", "Mine tore.", 4),
            (7, "KiteHelp", "@503 Oh no.", 6),
        )
    ).set_index("conversation_id")
    assert rows.reply.to_dict() == {"2": "@501 Sorry.", "3": "@502 Yes.", "6": "@503 Oh no."}
    assert rows.is_opener.all()
    assert rows.context["6"] == "[]"


def test_the_brands_numbered_account_is_found_and_is_no_customer(read):
    tweets = [(1, "7000", "Our spring sale starts!", ""), (2, "KiteHelp", "Ask us about it.", 1)]
    for customer in range(500, 505):
        tweets += [(customer, customer, "@7000 it tore", ""), (customer + 10, "KiteHelp", "Sorry!", customer)]
    history = read(twcs(*tweets), account="KiteHelp")
    assert history.aliases == ["7000"]
    assert build_conversations(history.messages).exchanges.text.tolist() == ["@7000 it tore"] * 5


def test_an_alias_can_be_given(exchanges):
    tweets = twcs(*THREAD[:3], (20, "7000", "@501 We will replace it.", 40))
    assert len(exchanges(tweets)) == 1
    assert exchanges(tweets, aliases=["7000"]).reply[1] == "@501 We will replace it."


@pytest.mark.parametrize("second_answers", [30, 11], ids=["siblings", "chained"])
def test_a_split_reply_is_joined(exchanges, second_answers):
    parts = [
        (11, "KiteHelp", "@501 1: Cut the line and", 30),
        (12, "KiteHelp", "@501 2: tie it.", second_answers),
    ]
    assert exchanges(twcs(THREAD[0], *parts)).reply.tolist() == ["@501 Cut the line and tie it."]


def test_replies_to_two_customers_are_never_joined(exchanges):
    replies = [(11, "KiteHelp", "@501 Sorry! 1/2", 30), (12, "KiteHelp", "@777 Thanks. 2/2", 30)]
    assert exchanges(twcs(THREAD[0], *replies)).reply.tolist() == ["@501 Sorry! 1/2"]


@pytest.mark.parametrize(
    ("files", "account", "message"),
    [
        ([twcs(*THREAD)], None, "no account is chosen.*Likely accounts: KiteHelp, Rival"),
        ([twcs(*THREAD)], "Rivel", "no tweet by 'Rivel'.*Likely accounts: Rival"),
        ([twcs(THREAD[0], (10, "KiteHelp", "Hi", "9.2E+17"))], "KiteHelp", "row 3: in_response_to.*rounded"),
        ([twcs(*THREAD, ("9.2E+17", "503", "Hi", ""))], "KiteHelp", "row 8: tweet_id .* rounded"),
        ([twcs(*THREAD), twcs((30, "999", "Hi", ""))], "KiteHelp", "'30' is also on row 2 of"),
    ],
    ids=[
        "no account",
        "unknown account",
        "rounded parent",
        "rounded elsewhere",
        "files numbered differently",
    ],
)
def test_refusals(read, files, account, message):
    with pytest.raises(InputError, match=message):
        read(*files, account=account)


def test_a_file_is_parsed_once_for_all_brands_and_again_when_it_changes(read, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "supportgate"):
        for account in ACCOUNTS:
            read(twcs(*THREAD), account=account)
        assert caplog.text.count("Parsing") == 1
        assert len(read(twcs(*THREAD[:2]), account="KiteHelp").messages) == 2
    assert len(list((tmp_path / "cache" / "tweets").glob("*.parquet"))) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data.replace(b"red", b"rod")])
def test_a_damaged_copy_is_made_again(exchanges, tmp_path, damage):
    before = exchanges(twcs(*THREAD))
    (copy,) = (tmp_path / "cache" / "tweets").glob("*.parquet")
    copy.write_bytes(damage(copy.read_bytes()))
    pd.testing.assert_frame_equal(exchanges(twcs(*THREAD)), before)


def test_brands_ranks_by_exchanges_that_do_not_deflect(cli, tmp_path):
    more = [
        (51, "503", "Hi", ""),
        (61, "Rival", "1/2", 51),
        (62, "Rival", "2/2", 51),
        (63, "Rival", "Hm", 404),
    ]
    (tmp_path / "twcs.csv").write_bytes(twcs(*THREAD, *more).encode())
    result = cli("brands", tmp_path / "twcs.csv", "--format", "csv", "--home", tmp_path / "home")
    assert result.stdout.split() == [
        "account,exchanges,replies,deflection_rate,usable_exchanges",
        "Rival,2,4,0.0,2",
        "KiteHelp,2,2,0.5,1",
    ]


def test_add_refuses_an_account_that_the_file_lacks(cli, tmp_path):
    (tmp_path / "twcs.csv").write_bytes(twcs(*THREAD).encode())
    result = cli(
        "add", "kite", "--history", tmp_path / "twcs.csv", "--account", "Kite", "--home", tmp_path / "home"
    )
    assert (result.exit_code, "KiteHelp" in result.stderr) == (2, True)
    assert not (tmp_path / "home" / "brands" / "kite").exists()


def test_the_copy_may_be_kept_in_a_bucket(exchanges, tmp_path):
    local = exchanges(twcs(*THREAD))
    bucket = UPath("memory://") / tmp_path.name
    history = read_history([tmp_path / "history0.csv"], HistorySettings(account="KiteHelp"), bucket)
    pd.testing.assert_frame_equal(build_conversations(history.messages).exchanges, local)
    assert len(list(bucket.glob("tweets/*.parquet"))) == 1

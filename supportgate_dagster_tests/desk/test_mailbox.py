"""What is particular to a mailbox, on real servers."""

import email.policy
import multiprocessing
import random
import socket
import time
from collections import Counter

import pytest

from supportgate_dagster.desk import evidence

pytestmark = [pytest.mark.desk, pytest.mark.parametrize("desk", ["mailbox"], indirect=True)]
ASKED, REPLY = "How do I descale it?", "Use white vinegar."


def test_a_reply_is_threaded_filed_and_marked_so_that_no_program_answers_it(desk, kettle):
    thread = desk.customer_writes(ASKED, Subject="Größe\tdes Kochers", Message_ID=f"<{'x' * 100}@x.example>")
    kettle.run()
    [reply] = desk.received()
    assert (reply["In-Reply-To"], reply["Subject"]) == (thread, "Re: Größe des Kochers")
    assert (reply["To"], reply["Auto-Submitted"]) == (desk.threads[thread]["From"], "auto-replied")
    assert [mail["Message-ID"] for mail in desk.mails("Sent")] == [reply["Message-ID"]]
    client = desk.imap[desk.address]
    client.select_folder("INBOX")
    assert client.search(["ANSWERED", "UNSEEN"]) == [1]


def test_a_drafts_body_is_only_the_reply(desk, kettle):
    kettle.configure()
    thread = desk.customer_writes(ASKED)
    kettle.run()
    [draft] = desk.mails("Drafts")
    assert (draft.get_content().strip(), draft["In-Reply-To"]) == (REPLY, thread)
    assert "Intent: care" in draft["X-Supportgate"]


def test_mail_that_could_loop_or_is_not_for_us_alone_gets_no_reply(desk, kettle):
    desk.customer_writes(ASKED, From=desk.address)
    desk.customer_writes(ASKED, Auto_Submitted="auto-replied")
    desk.customer_writes(ASKED, Cc="lawyer@mail.example")
    desk.customer_writes(ASKED, X_Spam_Flag="YES")
    desk.imap[desk.address].append(
        "INBOX", b"Subject: \xff=?x?\r\nContent-Type: text/plain; charset=none\r\n\r\n\xff"
    )
    kettle.run()
    assert desk.received() == []
    rules = Counter(evidence.entry_table(kettle.brand).rule)
    assert rules == {"automatic_message": 1, "not_addressed": 2, "attachment": 1}


def test_with_smtp_down_the_message_is_left_with_its_draft(desk, kettle):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        kettle.configure(auto_send=True, smtp_url=f"smtp://127.0.0.1:{unused.getsockname()[1]}")
        thread = desk.customer_writes(ASKED)
        kettle.run()
    kettle.configure(auto_send=True)
    kettle.run()
    assert "send_failed" in desk.notes(thread)[0]
    assert desk.received() == []


def test_with_all_that_it_stored_lost_nothing_is_answered_again(desk, kettle):
    thread = desk.customer_writes(ASKED)
    kettle.run()
    kettle.brand.desk_folder.rename(kettle.home.root / "lost")
    kettle.run()
    assert desk.replies(thread) == [REPLY]


def test_1000_mails_with_the_connector_killed_at_random_moments(desk, kettle):
    held, propose = {f"Question {number}?" for number in range(0, 1000, 5)}, kettle.propose
    kettle.propose = lambda message: (
        type(kettle.proposal)(REPLY, rule="high_risk")
        if message.arrived.own_text in held
        else propose(message)
    )
    threads = [desk.customer_writes(f"Question {number}?") for number in range(1000)]
    moments, kills, records = random.Random(0), 0, kettle.brand.desk_folder / "conversations"
    while True:
        before = len(list(records.glob("*.json")))
        connector = multiprocessing.get_context("fork").Process(target=kettle.run)
        connector.start()
        while connector.is_alive() and len(list(records.glob("*.json"))) < before + 15:
            time.sleep(0.1)  # on a slow machine too, it gets somewhere between two kills
        connector.join(moments.uniform(0, 0.2))
        if not connector.is_alive():
            assert connector.exitcode == 0
            break
        connector.kill()
        connector.join()
        kills += 1

    def by_thread(mails):
        return Counter(mail["In-Reply-To"] for mail in mails if mail["In-Reply-To"])

    replies = by_thread(desk.received())
    drafts, notes = (
        by_thread(desk.mails(name, policy=email.policy.compat32)) for name in ("Drafts", "Supportgate")
    )
    entries = evidence.entry_table(kettle.brand).set_index("post")
    print(f"{kills} kills; {len(replies)} replies; held: {entries.rule.value_counts().to_dict()}")
    assert kills >= 10
    assert {*replies.values(), *drafts.values(), *notes.values()} == {1}
    assert replies.keys() | drafts.keys() == set(threads) == set(entries.index)
    # A reply and a draft together: only where the note warns that the reply may have gone out.
    assert set(entries.rule[list(replies.keys() & drafts.keys())]) <= {"maybe_sent"}
    assert len(replies) >= 800 - kills

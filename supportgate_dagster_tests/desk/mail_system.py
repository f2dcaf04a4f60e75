"""A brand's mailbox and its customers' on the Dovecot and Postfix of `scripts/local-mail`."""

import email
import email.policy
import os
import smtplib
import time
import uuid
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import urlsplit

from imapclient import IMAPClient


def eventually(found, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.03)
    return value


class MailSystem:
    """A thread is the Message-ID of its first mail. All customers' addresses lead to one mailbox."""

    def __init__(self):
        assert "LOCAL_MAIL_IMAP" in os.environ, "Run `make test-desk`, which starts the mail servers."
        self.name, self.secret, self.threads = uuid.uuid4().hex[:10], os.environ["LOCAL_MAIL_PASSWORD"], {}
        self.address, self.customers = f"help-{self.name}@kettle.example", f"c-{self.name}@mail.example"
        self.imap = {user: self.login(user) for user in (self.address, self.customers)}
        self.settings = {"kind": "mailbox", "address": f"Kettle Help <{self.address}>"} | {
            "url": os.environ["LOCAL_MAIL_IMAP"],
            "smtp_url": os.environ["LOCAL_MAIL_SMTP"],
        }

    def login(self, user):
        client = IMAPClient("127.0.0.1", urlsplit(os.environ["LOCAL_MAIL_IMAP"]).port, ssl=False)
        client.login(user, self.secret)
        return client

    def close(self):
        for client in self.imap.values():
            client.logout()

    def customer_writes(self, text, thread=None, customer=None, hours_ago=0, **headers):
        sender = self.customers.replace("@", f"+{customer or len(self.threads)}@")
        mail = self._mail(
            self.threads[thread]["From"] if thread else sender, self.address, text, thread, headers
        )
        self.imap[self.address].append(
            "INBOX", mail.as_bytes(), (), datetime.now(UTC) - timedelta(hours=hours_ago)
        )
        thread = thread or mail["Message-ID"]
        self.threads.setdefault(thread, mail)
        return thread

    def person_replies(self, thread, text, hours_ago=0):
        mail = self._mail(self.address, self.threads[thread]["From"], text, thread, {})
        self.imap[self.address].append(
            "Sent", mail.as_bytes(), (), datetime.now(UTC) - timedelta(hours=hours_ago)
        )

    def person_takes(self, thread):
        client = self.imap[self.address]
        client.select_folder("INBOX")
        client.add_flags(client.search(["HEADER", "Message-ID", thread]), [b"\\Flagged"])

    def received(self):
        """All that customers were sent. The queue is in order, so a last mail of our own flushes it."""
        last = self._mail("last@mail.example", self.customers, "", None, {})
        with smtplib.SMTP("127.0.0.1", urlsplit(self.settings["smtp_url"]).port, "test.example") as server:
            server.send_message(last)
        client = self.imap[self.customers]
        eventually(
            lambda: (
                client.select_folder("INBOX") and client.search(["HEADER", "Message-ID", last["Message-ID"]])
            )
        )
        return [mail for mail in self.mails("INBOX", self.customers) if mail["From"] != last["From"]]

    def replies(self, thread):
        return [_text(mail) for mail in self.received() if thread in mail["References"]]

    def notes(self, thread):
        drafts = {mail["In-Reply-To"]: _text(mail) for mail in self.mails("Drafts")}
        notes = [mail for mail in self.mails("Supportgate") if thread in mail["References"]]
        return [f"{drafts.get(note['In-Reply-To'], '')}\n{_text(note)}" for note in notes]

    def mails(self, folder, user=None, policy=email.policy.default):
        client = self.imap[user or self.address]
        if not client.folder_exists(folder):
            return []
        client.select_folder(folder, readonly=True)
        found = client.fetch(client.search(), ["BODY.PEEK[]"])
        return [email.message_from_bytes(each[b"BODY[]"], policy=policy) for each in found.values()]

    def _mail(self, sender, recipient, text, thread, headers):
        mail = EmailMessage(email.policy.SMTP.clone(max_line_length=200))
        usual = {
            "From": sender,
            "To": recipient,
            "Date": formatdate(),
            "Message-ID": make_msgid(domain="x.example"),
        }
        usual |= {"Subject": "Re: Kettle", "References": thread} if thread else {"Subject": "Kettle"}
        for name, value in (
            usual | {name.replace("_", "-"): value for name, value in headers.items()}
        ).items():
            mail[name] = value
        mail.set_content(text)
        return mail


def _text(mail):
    return mail.get_content().replace("\r\n", "\n").strip()

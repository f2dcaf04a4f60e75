"""A mailbox as a desk: IMAP to read and to leave drafts, SMTP to send. No mail is moved or marked as read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.desk import mail_servers
from supportgate_dagster.desk.mail_index import Arrival, MailIndex
from supportgate_dagster.desk.mail_replies import CUSTOMER_HEADER, Kind, compose, mail_id
from supportgate_dagster.desk.seam import Changes, Conversation, Note
from supportgate_dagster.importers.mail.mailboxes import MAX_MAIL_BYTES, ticket_of
from supportgate_dagster.importers.mail.mime import StoredMail, parse_mail
from supportgate_dagster.importers.mail.parties import Heading, is_own
from supportgate_dagster.importers.tickets import Post, Role, Ticket

PAGE = 500
BODIES_AT_ONCE = 20
_PLAIN_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)*", re.ASCII)


class Fetched(NamedTuple):
    ticket: Ticket  # with this mail as its one post
    in_inbox: bool
    is_flagged: bool
    hold: str | None

    @property
    def post(self) -> Post:
        return self.ticket.posts[0]


class Mailbox:
    def __init__(self, settings: DeskSettings, folder: Path, addresses: Sequence[str] = ()) -> None:
        self._settings, self._sender, self._index = settings, settings.address or "", MailIndex(folder)
        self._own = {mail_servers.own_address(settings), *(address.lower() for address in addresses)}
        _ = settings.secret  # a missing one stops the start, and is not waited out like an outage
        self._client: Any = None
        self._folders: dict[str, str] = {}

    def check(self) -> str:
        with mail_servers.imap_errors(self._settings):
            count = self._imap().select_folder(self._folders["inbox"], readonly=True)[b"EXISTS"]
        if self._settings.smtp_url:
            mail_servers.open_smtp(self._settings).close()
        smtp = "SMTP answers" if self._settings.smtp_url else "no SMTP"
        return f"{count:,} mails in the inbox; folders {', '.join(self._folders.values())}; {smtp}"

    def changes(self, cursor: str | None, since: datetime) -> Iterator[Changes]:
        with mail_servers.imap_errors(self._settings):
            self._catch_up()
        after = int(cursor) if cursor and int(cursor) <= self._index.position else 0
        while rows := self._index.changed(after, 0 if after and cursor else since.timestamp(), PAGE):
            after = rows[-1][0]
            yield Changes(list(dict.fromkeys(id for _, id in rows)), str(after))

    def history(self, conversations: Sequence[str]) -> Iterator[Ticket]:
        with mail_servers.imap_errors(self._settings):
            yield from (fetched.ticket for fetched in self._fetch(conversations))

    def conversation(self, id: str) -> Conversation | None:
        with mail_servers.imap_errors(self._settings):
            self._catch_up()
            copies = list(self._fetch([id]))
        mails = list({each.post.id: each for each in reversed(copies)}.values())[::-1]
        mails.sort(key=lambda each: _place(each.post))
        if not mails:
            return None
        is_open, hold, was_answered = False, None, False
        for each in mails:
            if each.post.role == "customer":
                # A follow-up starts anew, since our own reply has marked the mails before it as answered.
                is_open, hold = each.in_inbox, each.hold if was_answered else hold or each.hold
            if each.post.role in ("customer", "agent"):
                was_answered = each.post.role == "agent"
        if any(each.is_flagged for each in copies):
            hold = "taken"
        return Conversation(replace(mails[0].ticket, posts=[each.post for each in mails]), is_open, hold)

    def leave_note(self, conversation: Conversation, post: Post, note: Note) -> None:
        with mail_servers.imap_errors(self._settings):
            if note.draft:
                self._store("draft", "drafts", post, note.draft, note.about)
            if "notes" not in self._folders:
                name = self._imap().namespace().personal[0][0] + "Supportgate"
                self._imap().create_folder(name)
                self._imap().subscribe_folder(name)
                self._folders["notes"] = name
            self._store("note", "notes", post, note.about)

    def send(self, conversation: Conversation, post: Post, reply: str) -> None:
        mail_servers.submit(self._settings, compose("reply", post, reply, self._sender), post.author or "")

    def file_sent(self, conversation: Conversation, post: Post, reply: str) -> None:
        with mail_servers.imap_errors(self._settings):
            self._store("reply", "sent", post, reply)
            if uid := self._index.uid(self._folders["inbox"], post.id or ""):
                self._imap().select_folder(self._folders["inbox"])
                self._imap().add_flags([uid], [b"\\Answered"], silent=True)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.shutdown()

    def _imap(self) -> Any:
        if self._client is None:
            client = mail_servers.open_imap(self._settings)
            self._folders, self._client = mail_servers.find_folders(client, self._settings), client
        return self._client

    def _store(self, kind: Kind, use: str, post: Post, text: str, about: str = "") -> None:
        if self._index.uid(self._folders[use], mail_id(kind, post, self._sender)) is None:
            flags = [b"\\Seen", b"\\Draft"] if kind == "draft" else [b"\\Seen"]
            self._imap().append(
                self._folders[use], compose(kind, post, text, self._sender, about).as_bytes(), flags
            )

    def _catch_up(self) -> None:
        """Puts the headers of new mails in the index."""
        client, arrivals, read = self._imap(), [], []
        for folder in dict.fromkeys(self._folders.values()):
            status = client.select_folder(folder, readonly=True)
            validity = f"{self._settings.url} {self._sender} {status[b'UIDVALIDITY']}"
            if (first := self._index.next_uid(folder, validity)) >= status[b"UIDNEXT"]:
                continue
            oldest = datetime.now(UTC) - timedelta(days=self._settings.history_days)
            uids = client.search(["UID", f"{first}:*"] if first else ["SINCE", oldest.date()])
            for start in range(0, len(uids), PAGE):
                for uid, found in client.fetch(
                    uids[start : start + PAGE], ["INTERNALDATE", "BODY.PEEK[HEADER]"]
                ).items():
                    if found.get(b"BODY[HEADER]"):
                        mail = parse_mail(found[b"BODY[HEADER]"], headers_only=True)
                        customer = self._parties(mail, folder)[1]
                        arrivals.append(
                            Arrival(found[b"INTERNALDATE"], folder, uid, Heading.of(mail), customer)
                        )
            read.append((folder, validity, status[b"UIDNEXT"]))
        if read:
            self._index.add(arrivals, read)

    def _fetch(self, conversations: Sequence[str]) -> Iterator[Fetched]:
        items = ["FLAGS", "INTERNALDATE", f"BODY.PEEK[]<0.{MAX_MAIL_BYTES}>"]
        everywhere = self._index.places(conversations)
        # The archive comes last, since Gmail's has a second copy of every mail.
        for folder in sorted(
            everywhere.keys() & self._folders.values(), key=lambda name: name == self._folders.get("archive")
        ):
            places = everywhere[folder]
            self._imap().select_folder(folder, readonly=True)
            uids = list(places)
            for start in range(0, len(uids), BODIES_AT_ONCE):
                for uid, found in self._imap().fetch(uids[start : start + BODIES_AT_ONCE], items).items():
                    if uid in places and found.get(b"BODY[]<0>") and b"\\Deleted" not in found[b"FLAGS"]:
                        yield self._fetched(found, folder, places[uid])

    def _fetched(self, found: dict[bytes, Any], folder: str, conversation: str) -> Fetched:
        try:
            mail = parse_mail(found[b"BODY[]<0>"])
        except ValueError:  # it stands in the thread as a message with nothing but an attachment
            mail = replace(parse_mail(found[b"BODY[]<0>"], headers_only=True), has_attachments=True)
        role, customer = self._parties(mail, folder)
        id = mail.id
        if folder == self._folders["drafts"] or b"\\Draft" in found[b"FLAGS"]:
            # Once it is sent, it may keep its Message-ID, and is another post.
            role, id = "event" if id.startswith("<supportgate-draft-") else "unsent", f"draft {id}"
        ticket = ticket_of(mail, role, customer, conversation, found[b"INTERNALDATE"].astimezone(UTC))
        ticket = replace(ticket, posts=[ticket.posts[0]._replace(id=id)])
        recipients = mail.addresses("to", "cc")
        holds = {
            "taken": b"\\Answered" in found[b"FLAGS"],
            "attachment": mail.has_attachments,
            "not_addressed": not (recipients and all(is_own(address, self._own) for address in recipients))
            or mail.headers.get("x-spam-flag", "").lower() == "yes"
            or not _PLAIN_ADDRESS.fullmatch(customer),
        }
        hold = next((name for name, applies in holds.items() if applies), None)
        return Fetched(ticket, folder == self._folders["inbox"], b"\\Flagged" in found[b"FLAGS"], hold)

    def _parties(self, mail: StoredMail, folder: str) -> tuple[Role, str]:
        """Whoever wrote what is among the sent mails or the drafts is one of the team."""
        heading = Heading.of(mail)
        if CUSTOMER_HEADER in mail.headers and is_own(heading.sender, self._own):
            return "note", mail.headers[CUSTOMER_HEADER]
        is_outgoing = folder in (self._folders["sent"], self._folders["drafts"])
        return heading.parties(self._own | {heading.sender} if is_outgoing else self._own)


def _place(post: Post) -> tuple[datetime | None, int, bool]:
    """IMAP's times are whole seconds. In doubt the customer's mail is the later, and so gets a draft."""
    return post.at, len(StoredMail(post.headers or {}, "", False, False).ancestors), post.role == "customer"

"""Brings one conversation up to date. It may be run at any time, again, and after a kill at any line.

A message's entry is on disk before anything is done for it, and a reply is attempted only by the call that
made the entry. An attempt whose outcome is unknown is handed to a person and never repeated.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, dump_context
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.importers.tickets import Post
from supportgate_dagster.live.desk import threads
from supportgate_dagster.live.desk.ledger import Entry, Ledger, Record
from supportgate_dagster.live.desk.seam import (
    HOLDS,
    Conversation,
    Desk,
    Note,
    RefusedError,
    describe,
    is_outage,
)

DAY = timedelta(days=1)
BACKLOG = timedelta(days=7)  # an older message gets no draft either
SOURCES = {"answer": "an approved answer", "past_reply": "a past reply", "model": "a language model"}


@dataclass(frozen=True)
class Proposal:
    """The agent's answer, as far as the desk needs it."""

    draft: str | None = None
    intent: str | None = None
    source: str | None = None
    answer: str | None = None
    release: str | None = None
    rule: str | None = None  # None where the agent would send it
    reason: str | None = None
    earned: bool = False
    as_json: dict[str, Any] = field(default_factory=dict)  # the whole answer, for the audit log


class Handler:
    def __init__(
        self,
        desk: Desk,
        ledger: Ledger,
        settings: DeskSettings,
        propose: Callable[[Message], Proposal],
        stop_reason: Callable[[], str | None],
        audit: Callable[[dict[str, Any]], None],
    ) -> None:
        """`stop_reason` is asked just before each reply, and gives a key of `HOLDS` to prevent it."""
        self.desk, self.ledger, self.settings = desk, ledger, settings
        self._propose, self._stop_reason, self._audit = propose, stop_reason, audit
        self._sent: defaultdict[str, list[datetime]] = defaultdict(list)
        for record in ledger.records(since=datetime.now(UTC) - DAY):
            self._sent[_customer(record)] += [entry.at for entry in record.entries if entry.may_be_sent]

    def handle(self, id: str) -> None:
        """Raises only an outage, which may pass. After any other failure the message is left to a person."""
        with _logging_faults(id):
            self._update(id)
            return
        self.desk.close()  # it may have failed in the middle of a request
        self._set_aside(id)

    def _set_aside(self, id: str) -> None:
        """Records the message as held, even if reading the conversation or leaving the note fails again."""
        record, conversation = self.ledger.record(id), None
        with _logging_faults(id):
            conversation = self.desk.conversation(id)
        posts = conversation.ticket.posts if conversation else []
        post = next((post for post in reversed(posts) if post.role == "customer"), None)
        key = str(post.id) if post else ""
        if conversation:  # an erasure finds the record by these
            ticket = conversation.ticket
            record.customer, record.customer_email = ticket.customer, ticket.customer_email
        if all(entry.post != key for entry in record.entries):
            entry = Entry(post=key, received_at=_time(post) if post else datetime.now(UTC), state="noting")
            entry.hold("set_aside")
            record.entries.append(entry)
            self.ledger.save(record)
        for entry in [entry for entry in record.entries if not entry.is_finished]:
            with _logging_faults(id):
                if conversation:
                    self._finish(conversation, record, entry)
            if not entry.is_finished:
                self._close(record, entry)

    def _update(self, id: str) -> None:
        record = self.ledger.record(id)
        if (conversation := self._read(record)) is None:
            return
        ticket = conversation.ticket
        record.customer, record.customer_email = ticket.customer, ticket.customer_email
        for entry in record.entries:
            self._finish(conversation, record, entry)
            self._pair(conversation, record, entry)
        known = {entry.post for entry in record.entries}
        waiting = threads.unanswered(ticket, record) if conversation.is_open else []
        waiting = [post for post in waiting if datetime.now(UTC) - _time(post) < BACKLOG]
        asked = [post for post in waiting if not self._ignore_automatic(conversation, record, post)]
        if asked and asked[-1].id not in known:
            self._answer(conversation, record, asked)

    def _read(self, record: Record) -> Conversation | None:
        found = self.desk.conversation(record.conversation)
        return found and replace(found, ticket=threads.with_own_posts_marked(found.ticket, record))

    def _ignore_automatic(self, conversation: Conversation, record: Record, post: Post) -> bool:
        ticket = conversation.ticket
        why = threads.read_post(post, ticket.subject if post is ticket.posts[0] else None).automatic
        if why and all(entry.post != post.id for entry in record.entries):
            record.entries.append(
                Entry(post=str(post.id), received_at=_time(post), state="ignored", rule="automatic_message")
            )
            self.ledger.save(record)
            self.ledger.count(record.entries[-1])
        return bool(why)

    def _answer(self, conversation: Conversation, record: Record, asked: list[Post]) -> None:
        post, message = asked[-1], threads.message_of(conversation.ticket, asked)
        if conversation.hold == "set_aside":
            proposal = Proposal(rule="set_aside")
        elif len(message.text) > MAX_MESSAGE_CHARS:
            proposal = Proposal(rule="no_answer", reason="It is too long.")
        else:
            proposal = self._propose(message)
        rule = proposal.rule or self._hold(conversation, record, post, proposal)
        if rule is None:
            if self._read(record) != conversation:  # somebody wrote while the agent was drafting
                return self._update(record.conversation)
            rule = self._stop_reason()
        entry = Entry(
            post=str(post.id),
            received_at=_time(post),
            state="noting" if rule else "sending",
            text=message.text[:MAX_MESSAGE_CHARS],
            context=dump_context(message.context),
            rule=rule,
            reason=(proposal.reason if proposal.rule else None) or HOLDS.get(rule or ""),
            **{name: getattr(proposal, name) for name in ("draft", "intent", "source", "answer", "release")},
        )
        record.entries.append(entry)
        self.ledger.save(record)
        self._audit(_audit_line(record.conversation, entry, message, proposal.as_json))
        if rule is None:
            self._send(conversation, record, entry, post)
        return self._finish(conversation, record, entry)

    def _hold(self, conversation: Conversation, record: Record, post: Post, proposal: Proposal) -> str | None:
        now, settings, posts = datetime.now(UTC), self.settings, conversation.ticket.posts
        recent = sum(now - at < DAY for at in self._sent[_customer(record)])
        holds = {
            "no_answer": not proposal.draft,
            "taken": any(each.role in ("note", "unsent") or threads.is_persons_reply(each) for each in posts),
            "left_earlier": any(entry.state == "held" for entry in record.entries),
            "too_old": now - _time(post) > timedelta(hours=settings.max_age_hours),
            "reply_cap": recent >= settings.max_replies_a_day,
            "not_earned": settings.auto_send is not True and not proposal.earned,
            "drafts_only": settings.auto_send is False,
        }
        return conversation.hold or next((name for name, applies in holds.items() if applies), None)

    def _send(self, conversation: Conversation, record: Record, entry: Entry, post: Post) -> None:
        self._sent[_customer(record)].append(entry.at)
        try:
            self.desk.send(conversation, post, entry.draft or "")
            entry.state = "filing"
        except RefusedError as error:
            log.warning("%s is left for a person: %s", record.conversation, error)
            entry.hold("send_failed")
        self.ledger.save(record)

    def _finish(self, conversation: Conversation, record: Record, entry: Entry) -> None:
        if entry.is_finished:
            return
        posts = conversation.ticket.posts
        post = next((post for post in posts if post.id == entry.post), None)
        if entry.state == "sending" and threads.has_our_reply(conversation.ticket, entry.post):
            entry.state = "filing"
        elif entry.state == "sending":
            entry.hold("maybe_sent")
        note = _note(entry)
        if post and entry.state == "filing":
            self.desk.file_sent(conversation, post, entry.draft or "")
        elif post and conversation.is_open and not any(note.key in each.body for each in posts):
            self.desk.leave_note(conversation, post, note)
        self._close(record, entry)

    def _close(self, record: Record, entry: Entry) -> None:
        entry.finish()
        self.ledger.save(record)
        self.ledger.count(entry)
        log.info("%s: %s%s", record.conversation, entry.state, f" ({entry.rule})" if entry.rule else "")

    def _pair(self, conversation: Conversation, record: Record, entry: Entry) -> None:
        """Stores a person's reply with the draft that they saw: the last one made before they wrote."""
        if entry.state != "held" or not entry.draft or entry.persons_reply is not None:
            return
        later = record.entries[record.entries.index(entry) + 1 :]
        never = datetime.max.replace(tzinfo=UTC)
        until = next((other.received_at for other in later if other.state != "ignored"), never)
        for post in conversation.ticket.posts:
            if entry.at.replace(microsecond=0) <= _time(post) <= until and threads.is_persons_reply(post):
                entry.persons_reply = threads.read_post(post).own_text[:MAX_MESSAGE_CHARS]
                entry.unchanged = threads.is_unchanged(entry.draft, entry.persons_reply)
                self.ledger.save(record)
                return


@contextmanager
def _logging_faults(conversation: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_outage(error):
            raise
        log.warning("%s cannot be handled (%s), and is left for a person", conversation, describe(error))


def _audit_line(conversation: str, entry: Entry, message: Message, answer: dict[str, Any]) -> dict[str, Any]:
    """In the API's shape: the agent's answer, if it gave one, overridden by what the desk decided."""
    return {
        **answer,
        "id": conversation,  # by which an erasure finds the line
        "post": entry.post,
        "text": entry.text,
        "context": [turn.to_json() for turn in message.context],
        "draft": entry.draft,
        "release": entry.release,
        "escalate": entry.rule is not None,
        "rule": entry.rule,
    }


def _note(entry: Entry) -> Note:
    key, source = threads.note_key(entry.post), SOURCES.get(entry.source or "", entry.source or "none")
    lines = [
        f"Held by {entry.rule}: {entry.reason}",
        f"Intent: {entry.intent or 'unknown'}",
        f"Source: {source}" + (f" ({entry.answer})" if entry.answer else "") if entry.draft else "No draft.",
        f"({key})",
    ]
    return Note(key, "\n".join(lines), entry.draft)


def _customer(record: Record) -> str:
    return (record.customer_email or record.customer or record.conversation).lower()


def _time(post: Post) -> datetime:
    return post.at or datetime.min.replace(tzinfo=UTC)

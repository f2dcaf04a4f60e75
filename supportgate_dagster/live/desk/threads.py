"""Reads a conversation against the ledger: which posts are ours, and what is waiting for an answer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.text import normalize
from supportgate_dagster.importers.mail.parties import digest
from supportgate_dagster.importers.mail.reading import Mail, read_mail
from supportgate_dagster.importers.threads import MAX_CONTEXT_TURNS
from supportgate_dagster.importers.tickets import OUR_MARK, Post, Ticket
from supportgate_dagster.live.desk.ledger import Entry, Record

_GREETING = re.compile(r"(?i)\A(?:(?:hi|hey|hello|dear)\b(?: [\w.]+){0,3}[,!]|\S+(?: \S+){0,3},\n)")


def note_key(post: str) -> str:
    return OUR_MARK + digest(post)[:10]


def read_post(post: Post, subject: str | None = None) -> Mail:
    author: Literal["customer", "agent"] = "customer" if post.role == "customer" else "agent"
    return read_mail(post.body, subject, post.headers, author=author, html=post.html)


def reply_mark(reply: str) -> tuple[int, str]:
    """The number of its letters and their digest, by which a reply is known without keeping its text."""
    letters = _letters(read_mail(reply, author="agent").own_text)
    return len(letters), digest(letters)


def is_same_reply(post: Post, entry: Entry) -> bool:
    """Looks for its letters alone, since a desk may make it HTML, renumber lists and add a signature."""
    size, wanted = entry.reply_mark or reply_mark(entry.draft or "")
    letters = _letters(read_post(post).own_text)
    return size > 0 and any(
        digest(letters[at : at + size]) == wanted for at in range(len(letters) - size + 1)
    )


def _letters(text: str) -> str:
    return "".join(char for char in normalize(text) if char.isalpha())


def is_unchanged(draft: str, sent: str) -> bool:
    r"""Whether the words are the same, but for a greeting and a closing.

    >>> is_unchanged("Hold it.", "Hi Ann,\nhold it!\nSam"), is_unchanged("Hold it.", "Do not hold it.")
    (True, False)
    """
    return _body(draft) == _body(sent)


def _body(text: str) -> list[str]:
    own = _GREETING.sub("", read_mail(text, author="agent", turns=False).own_text)
    *lines, last = own.strip().split("\n")
    is_name = lines and len(last.split()) <= 2 and last[-1] not in ".!?"
    return normalize(" ".join(lines if is_name else [*lines, last])).split()


def with_own_posts_marked(ticket: Ticket, record: Record) -> Ticket:
    """Our replies and notes become a bot's, so they are neither taken for a person's nor learned from."""
    unseen = [entry for entry in record.entries if entry.may_be_sent]
    posts = []
    for post in ticket.posts:
        if post.role == "agent":
            earlier = (entry for entry in unseen if post.at is None or entry.received_at <= post.at)
            if entry := next((entry for entry in earlier if is_same_reply(post, entry)), None):
                unseen.remove(entry)
                post = post._replace(role="bot", author=OUR_MARK + entry.post)
        elif post.role == "note" and OUR_MARK in post.body:
            post = post._replace(role="event")
        posts.append(post)
    return replace(ticket, posts=posts)


def has_our_reply(ticket: Ticket, post: str) -> bool:
    """Whether we answered this post. The ticket must come from `with_own_posts_marked`."""
    return any(each.author == OUR_MARK + post for each in ticket.posts)


def is_persons_reply(post: Post) -> bool:
    return post.role == "agent" and not read_post(post).automatic


def unanswered(ticket: Ticket, record: Record) -> list[Post]:
    """The customer's posts after the last that a person or the agent answered."""
    answered = {entry.post for entry in record.entries if entry.may_be_sent}
    waiting: list[Post] = []
    for post in ticket.posts:
        if post.id in answered or is_persons_reply(post):
            waiting.clear()
        elif post.role == "customer":
            waiting.append(post)
    return waiting


def message_of(ticket: Ticket, asked: Sequence[Post]) -> Message:
    """Several posts in a row are one message, as they are in the history."""
    earlier: list[Turn] = []
    for post in ticket.posts[: ticket.posts.index(asked[0])]:
        is_ours = (post.author or "").startswith(OUR_MARK)
        if is_ours or (post.role in ("customer", "agent") and not read_post(post).automatic):
            mail = read_post(post, None if earlier else ticket.subject)
            earlier.append(
                Turn("customer", mail.text) if post.role == "customer" else Turn("agent", mail.own_text)
            )
    mails = [read_post(asked[0], None if earlier else ticket.subject), *map(read_post, asked[1:])]
    whole = replace(
        mails[0],
        body="\n".join(mail.body for mail in mails),
        own_text="\n".join(mail.own_text for mail in mails),
        unsure="\n".join(mail.unsure for mail in mails).strip(),
    )
    return whole.message(earlier[-MAX_CONTEXT_TURNS:], asked[-1].id)

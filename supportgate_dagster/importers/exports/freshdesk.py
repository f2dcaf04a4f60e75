"""Freshdesk: the API's tickets and conversations, and the account export, whose XML calls the latter notes.

Reference: https://developers.freshworks.com/freshdesk-sdk/docs/Conversation.html
"""

from supportgate_dagster.importers.exports.fields import Record, at, flag, moment, records, tag_names, text
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.tickets import Post, Role, Ticket

NAME = "Freshdesk"
POSTS = "conversations"
FULL_EXPORT = "the account export, or each ticket's conversations (GET /api/v2/tickets/ID/conversations)"
NO_DESCRIPTION = (
    "A Freshdesk ticket's opening question is its description, which this export lacks. List the tickets "
    "with GET /api/v2/tickets?include=description."
)
DESCRIPTIONS = ("description_html", "description", "description_text")
OWN_KEYS = ("description_text", "description_html", "fr_due_by", "responder_id")
SURVEY, FORWARD, PHONE = "6", "8", "9"  # a conversation's `source`
CHAT, OUTBOUND_MAIL = "7", "10"  # a ticket's `source`


def is_ticket(record: Record) -> bool:
    if is_post(record):  # a table may repeat the ticket's columns on each post
        return False
    if any(map(is_post, _posts(record))):
        return True
    is_numbered = "requester_id" in record and str(text(record.get("status"))).isdigit()
    return is_numbered or ("subject" in record and any(key in record for key in OWN_KEYS))


def is_post(record: Record) -> bool:
    return "incoming" in record and "private" in record and ("body" in record or "body_text" in record)


def survey(people: People, record: Record) -> None:
    people.add_ticket(record)
    people.need(_number(record), NO_DESCRIPTION, any(key in record for key in DESCRIPTIONS))


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    """The first message is the ticket's description, and is not among its conversations."""
    requester = text(record.get("requester_id"), at(record, "requester", "id"))
    source = text(record.get("source"))
    posts = [
        Post(
            _role(post),
            text(post.get("body_html"), post.get("body"), post.get("body_text")) or "",
            moment(post.get("created_at")),
            text(post.get("id")),
            text(post.get("user_id")),
        )
        for post in _posts(record)
    ]
    if opening := text(*map(record.get, DESCRIPTIONS)):
        role: Role = "agent" if source == OUTBOUND_MAIL else "customer"
        posts.insert(0, Post(role, opening, moment(record.get("created_at")), "description", requester))
    sent_from = [post.get("from_email") for post in _posts(record) if text(post.get("user_id")) == requester]
    listed = people.emails.get(requester or "") if people else None
    return Ticket(
        _number(record),
        posts,
        subject=text(record.get("subject")),
        customer=requester,
        customer_email=text(at(record, "requester", "email"), listed, record.get("email"), *sent_from),
        tags=[
            *tag_names(record.get("tags")),
            *filter(None, [text(record.get("type"), record.get("ticket_type"))]),
        ],
        channel="chat" if source == CHAT else "mail",
        is_spam=flag(record.get("spam")) or flag(record.get("deleted")),
    )


def _number(ticket: Record) -> str:
    return str(text(ticket.get("display_id"), ticket["id"]))


def _posts(record: Record) -> list[Record]:
    """Version 1 of the API wraps each as `{"note": {...}}`."""
    listed = records(record.get("conversations") or record.get("notes"))
    return [post["note"] if isinstance(post.get("note"), dict) else post for post in listed]


def _role(post: Record) -> Role:
    source = text(post.get("source"))
    if flag(post.get("private")) or post.get("private", False) is None or source == FORWARD:
        return "note"
    if source in (SURVEY, PHONE) or flag(post.get("deleted")):
        return "event"
    if flag(post.get("auto_response")) or text(post.get("user_id")) == "0":
        return "bot"
    return "customer" if flag(post.get("incoming")) else "agent"

"""Zendesk: the JSON export, and the API's tickets, comments, audits and ticket events, with or without users.

Reference: https://developer.zendesk.com/rest_api/docs/support/ticket_comments/ and, for the export,
https://support.zendesk.com/hc/en-us/articles/4408886165402
"""

from supportgate_dagster.importers.exports.fields import Record, at, flag, moment, records, tag_names, text
from supportgate_dagster.importers.exports.people import People, author_of
from supportgate_dagster.importers.tickets import Post, Role, Ticket

NAME = "Zendesk"
POSTS = "comments"
NEEDS_PEOPLE = True
FULL_EXPORT = (
    "the JSON export of tickets (Admin Center > Account > Tools > Reports), which has their comments"
)
SYSTEM_USER = "-1"
BODIES = ("html_body", "body", "plain_body")
CHATS = ("chat", "native_messaging", "whatsapp", "sms")


def is_ticket(record: Record) -> bool:
    if is_post(record):  # a table may repeat the ticket's columns on each comment
        return False
    if any(map(is_post, records(record.get("comments")))):
        return True
    has_requester = "requester_id" in record or "requester" in record
    return has_requester and "status" in record and "subject" in record and "messages" not in record


def is_post(record: Record) -> bool:
    has_author = "author_id" in record or "author" in record
    return has_author and "public" in record and any(key in record for key in BODIES)


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    """`record` is a ticket with its `comments`. Without `people`, its own `users` say who is who."""
    if people is None:
        people = People()
        people.add_ticket(record)
    name = str(record["id"])
    requester = people.requester(name)
    copied = {text(each) for key in ("collaborator_ids", "email_cc_ids") for each in record.get(key) or ()}

    def role(comment: Record) -> Role:
        author, channel = author_of(comment) or "", at(comment, "via", "channel")
        cause = at(comment, "via", "source", "rel")
        if not flag(comment.get("public", True)):
            return "note"
        if cause == "merge" or comment.get("type") == "VoiceComment":
            return "event"
        if author == requester or people.is_staff.get(author) is False:
            return "customer"
        if author == SYSTEM_USER or channel in ("rule", "answer_bot") or cause in ("trigger", "automation"):
            return "bot"
        if author in people.is_staff or author in people.assignees:
            return "agent"
        # Somebody unknown who is in copy, or who mailed this one ticket alone, is on the customer's side.
        is_stranger = channel == "email" and bool(people.assignees) and people.only_ticket.get(author) == name
        return "customer" if author in copied or is_stranger else "agent"

    posts = [
        Post(
            role(comment),
            text(*map(comment.get, BODIES)) or "",
            moment(comment.get("created_at")),
            text(comment.get("id")),
            author_of(comment),
            html=True if comment.get("html_body") else None,
        )
        for comment in records(record.get("comments"))
    ]
    if name not in people.first_posts and (description := text(record.get("description"))):
        opened_by: Role = "customer" if flag(record.get("is_public", True)) else "note"
        posts = [Post(opened_by, description, moment(record.get("created_at")), "description", requester)]
    via = at(record, "via", "channel")
    return Ticket(
        name,
        posts,
        subject=text(record.get("subject")),
        customer=requester,
        customer_email=text(
            people.emails.get(requester or ""), at(record, "via", "source", "from", "address")
        ),
        tags=tag_names(record.get("tags")),
        channel="chat" if via in CHATS else "mail",
        is_spam=record.get("status") == "deleted",
    )

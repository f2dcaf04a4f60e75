"""Help Scout: the Inbox API's conversations with their threads, embedded or listed apart.

Reference: https://developer.helpscout.com/mailbox-api/endpoints/conversations/threads/list-v3/ and
https://developer.helpscout.com/webhooks/objects/conversation
"""

from supportgate_dagster.importers.exports.fields import Record, at, moment, records, tag_names, text
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.tickets import Post, Role, Ticket

NAME = "Help Scout"
POSTS = "threads"
NEEDS_PEOPLE = False
FULL_EXPORT = "conversations with their threads (GET /v2/conversations?status=all&embed=threads)"
REPLIES = ("message", "reply", "chat", "beaconchat")
NOTES = ("note", "phone", "forwardparent", "forwardchild")  # a call's log and a forward reach no customer


def is_ticket(record: Record) -> bool:
    has_own_key = "primaryCustomer" in record or ("mailboxId" in record and "subject" in record)
    has_own_key |= at(record, "_embedded", "threads") is not None
    return has_own_key or ("id" in record and any(map(is_post, _threads(record))))


def is_post(record: Record) -> bool:
    return "createdBy" in record and record.get("type") in ("customer", "lineitem", *REPLIES, *NOTES)


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    threads = _threads(record)[::-1]  # they come newest first
    posts = [
        Post(
            _role(thread),
            text(thread.get("body")) or "",
            moment(thread.get("createdAt")),
            text(thread.get("id")),
            text(at(thread, "createdBy", "id")),
        )
        for thread in threads
    ]
    named = [
        record.get("primaryCustomer"),
        record.get("customer"),
        *(each.get("customer") for each in threads),
    ]
    customer = next(iter(records(named)), {})
    return Ticket(
        str(record["id"]),
        posts,
        subject=text(record.get("subject")),
        customer=text(customer.get("id")),
        customer_email=text(customer.get("email")),
        tags=tag_names(record.get("tags")),
        channel="chat" if record.get("type") == "chat" else "mail",
        is_spam=record.get("status") == "spam" or record.get("state") == "deleted",
    )


def _threads(record: Record) -> list[Record]:
    return records(at(record, "_embedded", "threads") or record.get("threads"))


def _role(thread: Record) -> Role:
    kind, author = thread.get("type"), at(thread, "createdBy", "type")
    if kind in NOTES:
        return "note"
    if (thread.get("state") or "published") != "published":
        return "unsent"
    if kind == "customer" or (kind in REPLIES and author == "customer"):
        return "customer"
    if kind not in REPLIES:
        return "event"
    by_workflow = (
        at(thread, "action", "type") == "automatic-workflow" or at(thread, "source", "type") == "workflows"
    )
    return "bot" if author == "system_user" or by_workflow else "agent"

"""Intercom: conversations and tickets as the API retrieves them, with their parts.

Reference: the types Conversation, ConversationSource, ConversationPart and Ticket of Intercom's
`intercom-client`, which are generated from https://github.com/intercom/Intercom-OpenAPI
"""

from supportgate_dagster.core.messages import ToolCall
from supportgate_dagster.importers.exports.fields import Record, at, flag, moment, records, tag_names, text
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.mail.markup import html_to_text, looks_like_html
from supportgate_dagster.importers.tickets import Post, Role, Ticket

NAME = "Intercom"
POSTS = "conversation_parts"
FULL_EXPORT = "each conversation by itself (GET /conversations/ID), since a list or a search has no parts"
CUSTOMERS = ("user", "lead", "contact", "visitor")
# A reply can also assign, open or close. Any other type of part, and so any new one, is not a reply.
REPLIES = ("comment", "assignment", "open", "close", "assign_and_reopen", "assign_and_unsnooze")
AUTOMATED = ("automated", "campaigns_initiated", "operator_initiated")
HANDED_OVER = ("routed_to_team", "escalated", "procedure_handoff")  # Fin's, in several versions of the API


def is_ticket(record: Record) -> bool:
    has_parts = "conversation_parts" in record or "ticket_parts" in record or "ticket_attributes" in record
    return (has_parts and "id" in record) or at(_source(record), "author") is not None


def is_post(record: Record) -> bool:
    return "part_type" in record and isinstance(record.get("author"), dict)


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    """The first message, a conversation's `source` or a ticket's description, is not among the parts.

    Back-office and tracker tickets are written between colleagues.
    """
    source, parts = _source(record), records(record.get("conversation_parts") or record.get("ticket_parts"))
    is_internal = "ticket_attributes" in record and record.get("category", "Customer") != "Customer"
    if source:
        parts = [{**source, "id": "source", "created_at": record.get("created_at")}, *parts]
    posts = [
        Post(
            "note" if is_internal else _role(part),
            text(part.get("body")) or "",
            moment(part.get("created_at")),
            text(part.get("id")),
            text(at(part, "author", "id")),
            call=_action(part),
        )
        for part in parts
    ]
    customer: Record = next((part["author"] for part in parts if at(part, "author", "type") in CUSTOMERS), {})
    subject = text(source.get("subject"), record.get("title")) or ""
    return Ticket(
        str(record["id"]),
        posts,
        subject=(html_to_text(subject) if looks_like_html(subject) else subject) or None,
        customer=text(customer.get("id")),
        customer_email=text(customer.get("email")),
        tags=tag_names(record.get("tags")),
        channel=("mail" if source.get("type") == "email" else "chat")
        if source and "ticket_attributes" not in record
        else None,
        is_handed_over=at(record, "ai_agent", "resolution_state") in HANDED_OVER,
    )


def _action(part: Record) -> ToolCall | None:
    """Intercom records whether an action worked, and not what it was given."""
    if part.get("part_type") != "custom_action_finished":
        return None
    name, result = (text(at(part, "event_details", "action", key)) for key in ("name", "result"))
    return ToolCall(name or "action", result=result, is_error=result != "success")


def _source(record: Record) -> Record:
    source = record.get("source") or record.get("conversation_message")  # its name before API version 2
    if not source and (ticket := record.get("ticket_attributes")):
        contact = next(iter(records(record.get("contacts"))), {})
        return {
            "subject": at(ticket, "_default_title_"),
            "body": at(ticket, "_default_description_"),
            "author": {**contact, "type": "contact"},
        }
    return source if isinstance(source, dict) else {}


def _role(part: Record) -> Role:
    kind, author = part.get("part_type") or "comment", part.get("author") or {}
    if "note" in kind:
        return "note"
    if flag(part.get("redacted")):
        return "event"
    if author.get("type") in CUSTOMERS:
        return "customer" if part.get("body") or kind == "comment" else "event"
    if kind not in REPLIES or not part.get("body"):
        return "event"
    is_ai = flag(author.get("from_ai_agent")) or flag(author.get("is_ai_answer"))
    is_operator = (author.get("email") or "").startswith("operator+")
    if author.get("type") != "admin" or is_ai or is_operator or part.get("delivered_as") in AUTOMATED:
        return "bot"
    return "agent"

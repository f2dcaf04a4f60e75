"""Chatwoot: the API's conversations and messages, and the same as a webhook sends them.

Reference: `message_detailed.yml` and `conversation_messages.yml` in `swagger/definitions/resource` of
https://github.com/chatwoot/chatwoot, and `valid_first_reply?` in its `app/models/message.rb`.
"""

from datetime import datetime, timedelta

from supportgate_dagster.importers.exports.fields import Record, at, flag, moment, records, tag_names, text
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.tickets import Post, Role, Ticket

NAME = "Chatwoot"
POSTS = "messages"
FULL_EXPORT = (
    "each conversation's messages (GET /api/v1/accounts/ID/conversations/ID/messages), since a list of "
    "conversations has only the last of each"
)
AT_ONCE = timedelta(seconds=2)  # the API gives whole seconds
# By `message_type`: the API numbers them, and a webhook names them. A template is a greeting or a survey.
ROLES: dict[str, Role] = {
    **{"0": "customer", "1": "agent", "2": "event", "3": "bot"},
    **{"incoming": "customer", "outgoing": "agent", "activity": "event", "template": "bot"},
}


def is_ticket(record: Record) -> bool:
    has_own_keys = "inbox_id" in record and "messages" in record
    return "id" in record and (has_own_keys or any(map(is_post, records(record.get("messages")))))


def is_post(record: Record) -> bool:
    return "content" in record and text(record.get("message_type")) in ROLES


def survey(people: People, record: Record) -> None:
    """A campaign's message is sent under an agent's name, and the API's messages have no mark of it.

    It is made along with its conversation, and Chatwoot does not count it as the first reply.
    """
    if "first_reply_created_at" in record and (opened := moment(record.get("created_at"))):
        first_reply = moment(record["first_reply_created_at"]) or opened + AT_ONCE
        people.unattended_until[str(record["id"])] = min(first_reply, opened + AT_ONCE)


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    """`record` is a conversation with its `messages`."""
    if people is None:
        people = People()
        survey(people, record)
    messages = records(record.get("messages"))
    unattended_until = people.unattended_until.get(str(record["id"]))
    posts = [
        Post(
            _role(message, unattended_until),
            text(message.get("content")) or "",
            moment(message.get("created_at")),
            text(message.get("id")),
            text(at(message, "sender", "id"), message.get("sender_id")),
        )
        for message in messages
    ]
    senders = [
        each.get("sender") for each, post in zip(messages, posts, strict=True) if post.role == "customer"
    ]
    customer = next(iter(records([at(record, "meta", "sender"), *senders])), {})
    mailed = [at(message, "content_attributes", "email", "subject") for message in messages]
    subject = text(at(record, "additional_attributes", "mail_subject"), *mailed)
    inbox = text(at(record, "meta", "channel"), record.get("channel"))
    return Ticket(
        str(record["id"]),
        posts,
        subject=subject,
        customer=text(customer.get("id")),
        customer_email=text(customer.get("email")),
        tags=tag_names(record.get("labels")),
        channel="mail" if subject or inbox == "Channel::Email" else "chat" if inbox else None,
    )


def _role(message: Record, unattended_until: datetime | None) -> Role:
    role = ROLES.get(text(message.get("message_type")) or "", "event")
    if flag(message.get("private")):
        return "note"
    if at(message, "content_attributes", "deleted"):
        return "event"
    if role != "agent":
        return "bot" if at(message, "content_attributes", "email", "auto_reply") else role
    if message.get("status") == "failed":
        return "unsent"
    sender = text(at(message, "sender", "type"), message.get("sender_type")) or "user"
    by_rule = at(message, "content_attributes", "automation_rule_id")
    by_campaign = at(message, "additional_attributes", "campaign_id")
    if unattended_until and (sent := moment(message.get("created_at"))):
        by_campaign = by_campaign or sent < unattended_until
    return "bot" if sender.lower() not in ("user", "agent") or by_rule or by_campaign else "agent"

"""The same two tickets, as each help desk writes them. Each has a note, a bot and an event to be left out."""

QUESTION, REPLY = "The lid sticks.", "Press the catch.\n\n1. Lift it.\n2. Rinse it."
REPLY_HTML = "<p>Press the catch.</p><ol><li>Lift it.</li><li>Rinse it.</li></ol>"
NOTE, BOT = "No goodwill for this one. Staff code K9.", "Somebody will be with you."
IDS = (11, 12)
EPOCH = 1706693400  # 2024-01-31 09:30 UTC


def iso(minute):
    return f"2024-01-31T09:{30 + minute}:00Z"


def email(number):
    return f"c{number}@example.com"


def zendesk_comments(number):
    def comment(minute, author, body, public=True, channel="web", rel=None):
        via = {"channel": channel, "source": {"from": {}, "to": {}, "rel": rel}}
        own = {"id": 100 * number + minute, "type": "Comment", "author_id": author, "public": public}
        return own | {"body": "plain", "html_body": body, "via": via, "created_at": iso(minute)}

    return [
        comment(0, 500 + number, f"<div>{QUESTION}</div>", channel="email"),
        comment(1, 9, BOT, channel="rule", rel="trigger"),
        comment(2, 9, NOTE, public=False),
        comment(3, 9, "Request #3 was closed and merged into this request.", rel="merge"),
        comment(4, 9, REPLY_HTML),
    ]


def zendesk_ticket(number):
    own = {"id": number, "subject": "Lid", "description": QUESTION, "status": "solved", "tags": ["care"]}
    return own | {"requester_id": 500 + number, "assignee_id": 9, "via": {"channel": "email"}}


ZENDESK_USERS = [
    {"id": 9, "role": "agent", "email": "kim@kettle.example"},
    *({"id": 500 + number, "role": "end-user", "email": email(number)} for number in IDS),
]


def zendesk(number):
    ticket = zendesk_ticket(number) | {"comments": zendesk_comments(number)}
    return ticket | {
        "requester": {"id": ticket.pop("requester_id"), "role": "end-user", "email": email(number)}
    }


def intercom(number):
    customer = {"type": "user", "id": f"u{number}", "email": email(number)}
    admin = {"type": "admin", "id": "9"}
    parts = [
        ("comment", {"type": "bot", "id": "1"}, BOT),
        ("comment", admin | {"from_ai_agent": True}, BOT),
        ("note_and_reopen", admin, NOTE),
        ("assignment", admin, REPLY_HTML),
        ("close", admin, None),
    ]
    listed = [
        {"id": f"{number}{at}", "part_type": kind, "author": author, "body": body, "created_at": EPOCH + at}
        for at, (kind, author, body) in enumerate(parts, start=1)
    ]
    return {
        "type": "conversation",
        "id": str(number),
        "created_at": EPOCH,
        "source": {
            "type": "email",
            "subject": "<p>Lid</p>",
            "body": f"<p>{QUESTION}</p>",
            "author": customer,
        },
        "tags": {"type": "tag.list", "tags": [{"type": "tag", "id": "1", "name": "care"}]},
        "conversation_parts": {"type": "conversation_part.list", "conversation_parts": listed},
    }


def freshdesk(number):
    posts = [(NOTE, True, 2), ("Supplier, please look at this.", False, 8), (REPLY_HTML, False, 0)]
    return {
        "id": number,
        "subject": "Lid",
        "description": f"<div>{QUESTION}</div>",
        "description_text": QUESTION,
        "status": 4,
        "tags": ["care"],
        "requester_id": 500 + number,
        "requester": {"id": 500 + number, "email": email(number)},
        "created_at": iso(0),
        "conversations": [
            {"id": 10 * number + at, "ticket_id": number, "user_id": 9, "incoming": False, "private": private}
            | {"body": body, "source": source, "created_at": iso(at)}
            for at, (body, private, source) in enumerate(posts, start=1)
        ],
    }


def help_scout(number):
    threads = [
        ("customer", "published", "customer", QUESTION),
        ("message", "published", "system_user", BOT),
        ("note", "published", "user", NOTE),
        ("message", "draft", "user", "Have you tried a hammer?"),
        ("message", "published", "user", REPLY_HTML),
        ("lineitem", None, "user", None),
    ]
    listed = [
        {"id": 10 * number + at, "type": kind, "state": state, "body": body, "createdAt": iso(at)}
        | {"createdBy": {"id": 9, "type": author}}
        for at, (kind, state, author, body) in enumerate(threads)
    ]
    return {
        "id": number,
        "threads": 5,
        "type": "email",
        "subject": "Lid",
        "mailboxId": 1,
        "tags": [{"id": 1, "tag": "care"}],
        "primaryCustomer": {"id": 500 + number, "type": "customer", "email": email(number)},
        "_embedded": {"threads": listed[::-1]},
    }


def chatwoot(number):
    contact, user = {"id": 500 + number, "type": "contact", "email": email(number)}, {"id": 9, "type": "user"}
    messages = [
        (0, contact, QUESTION, {}),
        (3, None, BOT, {}),
        (1, {"id": 1, "type": "agent_bot"}, BOT, {}),
        (1, None, BOT, {"content_attributes": {"automation_rule_id": 4}}),
        (2, None, "Assigned to Kim", {}),
        (1, user, NOTE, {"private": True}),
        (1, user, REPLY, {}),
    ]
    return {
        "id": number,
        "inbox_id": 1,
        "labels": ["care"],
        "additional_attributes": {"mail_subject": "Lid"},
        "meta": {"sender": contact, "channel": "Channel::Email"},
        "messages": [
            {"id": 10 * number + at, "conversation_id": number, "message_type": kind, "content": content}
            | {"sender": sender, "private": False, "created_at": EPOCH + at, **more}
            for at, (kind, sender, content, more) in enumerate(messages)
        ],
    }


DESKS = {
    "Zendesk": zendesk,
    "Intercom": intercom,
    "Freshdesk": freshdesk,
    "Help Scout": help_scout,
    "Chatwoot": chatwoot,
}

"""Tickets that were pulled from a connected desk: one JSON object a line, whichever desk they are from."""

import json
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from supportgate_dagster.importers.exports.fields import Record
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.mail.automatic import HEADERS
from supportgate_dagster.importers.tickets import OUR_MARK, Post, Ticket

NAME = "the desk"
POSTS = "desk_posts"
FULL_EXPORT = "a token that may read the tickets' comments"

_TICKET = TypeAdapter(Ticket)


def is_ticket(record: Record) -> bool:
    return POSTS in record


def is_post(record: Record) -> bool:
    return False


def _is_read(post: Post) -> bool:
    is_ours = (post.author or "").startswith(OUR_MARK)
    return post.role in ("customer", "agent") or (post.role == "bot" and not is_ours)


def dump_ticket(ticket: Ticket) -> str:
    """Without what nothing reads: most headers, and the text of notes, drafts and our own replies."""
    posts = [
        post._asdict()
        | {
            "body": post.body if _is_read(post) else "",
            "at": post.at and post.at.isoformat(),
            "headers": post.headers
            and {name: post.headers[name] for name in HEADERS if name in post.headers},
        }
        for post in ticket.posts
    ]
    about = {name: value for name, value in asdict(replace(ticket, posts=())).items() if name != "posts"}
    return json.dumps(about | {POSTS: posts}) + "\n"


def read_ticket(record: Record, people: People | None = None) -> Ticket:
    return _TICKET.validate_python({**record, "posts": record[POSTS]})

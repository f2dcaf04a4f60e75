"""A record with a list of a model's `messages`: a whole conversation, or one request and its response."""

from contextlib import suppress
from datetime import datetime

from supportgate_dagster.importers.chats import entries_of, messages_in
from supportgate_dagster.importers.exports.fields import Record, flag, moment, text
from supportgate_dagster.importers.logs.pieces import HAND_OVER, Piece
from supportgate_dagster.importers.tickets import plausible

NAME = "a model's messages"
ASKED = ("messages", "conversation", "conversations", "request", "input")
ANSWERED = ("response", "output", "choices")
IDS = ("conversation_id", "session_id", "thread_id", "id")
TIMES = ("timestamp", "created_at", "started_at", "created", "time")
VERSIONS = ("version", "bot_version", "release")


def is_record(record: Record) -> bool:
    return any(messages_in(record.get(key)) for key in ASKED)


def read(record: Record) -> Piece:
    """What it says of the conversation may also be under `metadata`."""
    about = {**record["metadata"], **record} if isinstance(record.get("metadata"), dict) else record
    asked, answered = (
        next(filter(None, (messages_in(record.get(key)) for key in keys)), []) for keys in (ASKED, ANSWERED)
    )
    if not answered and (reply := text(record.get("response"), record.get("output"))):
        answered = [{"role": "assistant", "content": reply}]
    is_handed_over = any(flag(about.get(key)) for key in ("escalated", "escalate", "handed_over"))
    return Piece(
        text(*map(about.get, IDS)),
        (*entries_of([*asked, *answered]), *(HAND_OVER if is_handed_over else ())),
        _time(about),
        next((str(about[key]) for key in VERSIONS if about.get(key) is not None), ""),
        address(*map(about.get, ("customer_email", "email", "user", "user_id"))),
    )


def address(*values: object) -> str | None:
    return next((value for value in values if isinstance(value, str) and "@" in value), None)


def _time(record: Record) -> datetime | None:
    """A time in an unknown form costs no conversation: the order of the lines stands in for it."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        return plausible(moment(next(filter(None, map(record.get, TIMES)), None)))
    return None

"""Langfuse's observations, traces and scores, from its export to blob storage, its pages or its API.

Reference: https://langfuse.com/docs/api-and-data-platform/features/blob-storage-export-fields
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from supportgate_dagster.importers.exports.fields import Record, moment, text
from supportgate_dagster.importers.logs.messages import address
from supportgate_dagster.importers.logs.pieces import Piece
from supportgate_dagster.importers.logs.traces import Span, exchanged, tool_use
from supportgate_dagster.storage.cells import BOOLEANS
from supportgate_dagster.storage.headers import tidy

NAME = "Langfuse"
BY_A_PERSON = "ANNOTATION"
SPEAKING = ("GENERATION", "AGENT")  # below the root, other kinds of observation hold a program's data
WORDS = {
    **BOOLEANS,
    **dict.fromkeys(("good", "ok", "pass", "correct"), True),
    **dict.fromkeys(("bad", "fail", "incorrect"), False),
}


class Score(NamedTuple):
    """A person's."""

    id: str
    name: str
    value: str
    session: str | None
    trace: str | None
    at: datetime | None


def is_record(record: Record) -> bool:
    keys = set(map(tidy, record))
    is_trace = {"id", "session_id", "input", "output"} <= keys
    return is_trace or {"trace_id", "type", "start_time"} <= keys or {"trace_id", "source", "name"} <= keys


def read(record: Record) -> Span | Score | None:
    """None for a score that a program gave. A row of `traces/` is the root of its observations."""
    row = {tidy(key): value for key, value in record.items()}
    id_, trace = str(row["id"]), text(row.get("trace_id"))
    at = moment(row.get("start_time") or row.get("timestamp"))
    at = at.replace(tzinfo=UTC) if at and not at.tzinfo else at
    if "source" in row and "input" not in row:
        value = text(row.get("string_value")) or str(row.get("value"))
        score = Score(id_, row["name"], value, text(row.get("session_id")), trace, at)
        return score if row["source"] == BY_A_PERSON else None
    given, returned = _unquoted(row.get("input")), _unquoted(row.get("output"))
    is_root, kind = not row.get("parent_observation_id"), row.get("type")
    if kind == "TOOL":
        result = returned or row.get("status_message")
        entries = tool_use(text(row.get("name")) or "tool", id_, given, result, row.get("level") == "ERROR")
    else:
        entries = exchanged(given, returned) if is_root or kind in SPEAKING else ()
    versions = [text(row.get("release")), text(row.get("version"))]
    return Span(
        trace or id_,
        id_ if trace else "",
        is_root,
        entries,
        kind == "TOOL",
        at,
        text(row.get("session_id")),
        " ".join(dict.fromkeys(filter(None, versions))),
        address(row.get("user_id")),
        text(row.get("environment")) or "",
    )


def outcome(conversation: Piece, scores: Sequence[Score]) -> bool | None:
    """One no is enough. A yes must cover every turn, and so be later than all of them."""
    if not all(WORDS[score.value.lower()] for score in scores):
        return False
    later = [each for each in scores if not (each.at and conversation.at and each.at < conversation.at)]
    covered = {score.trace for score in later}
    return True if None in covered or covered.issuperset(conversation.traces) else None


def _unquoted(value: Any) -> Any:
    """Plain words may be stored as a JSON string."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value

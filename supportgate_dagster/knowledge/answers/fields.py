"""The fields that describe an answer, as people write them in a table's row or in a file's front matter."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer

ALIASES = {"lang": "language", "locale": "language", "link": "url", "expires": "valid_until"}
YES, NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
LIVE = {"published", "public", "active", "live", "approved", "everyone", "all"}
STAFF = re.compile(r"(?i)\b(?:agents?|staff|internal|employees?|team|private)\b")
# A field, what it says of an answer that is kept from customers, and the reason that is given.
FLAGS = (
    ("retired", True, "retired"),
    ("draft|unpublished", True, "draft"),
    ("published?|approved|live", False, "draft"),
    ("internal|private|hidden|confidential|restricted|(?:internal|staff|agents?)only", True, "internal"),
    ("public|visible|(?:visibleto|showto)customers?|customer(?:facing|visible)", False, "internal"),
    ("archived|inactive|disabled|deleted|deprecated", True, "inactive"),
    ("active|enabled", False, "inactive"),
)


def described(fields: Mapping[str, str], text: str, place: str) -> ApprovedAnswer:
    """`fields` has `id`, and no empty values. `place` names the file and row in an error."""
    return ApprovedAnswer(
        fields["id"],
        fields.get("title", ""),
        text,
        url=fields.get("url"),
        intent=fields.get("intent"),
        language=language_of(fields.get("language")),
        updated_at=day_of(fields.get("updated_at")),
        valid_until=_last_day(fields.get("valid_until"), place),
        macro=fields.get("macro", "").lower() in YES,
        left_out=_left_out(fields),
    )


def language_of(locale: str | None) -> str | None:
    """
    >>> language_of("pt-BR"), language_of("English")
    ('pt', None)
    """
    code = re.match(r"(?i)([a-z]{2})(?:$|[-_])", locale or "")
    return code[1].lower() if code else None


def day_of(moment: Any) -> str | None:
    """The day of an ISO 8601 time or of seconds since 1970; None for anything else."""
    try:
        if isinstance(moment, int | float):
            return datetime.fromtimestamp(moment, UTC).date().isoformat()
        return date.fromisoformat(moment[:10]).isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _last_day(written: str | None, place: str) -> str | None:
    if written and not day_of(written):  # a date that is misread would keep an old answer in use
        raise InputError(f"{place}: valid_until is {written!r}. Write a day as 2026-12-31, or leave it out.")
    return day_of(written)


def _left_out(fields: Mapping[str, str]) -> str | None:
    """`is_public`, `IsPublic` and `public` are one field. Any mark but a no, such as "x", is a yes."""
    flags = {
        re.sub(r"^is|[\W_]", "", name.lower()): value.lower() not in NO for name, value in fields.items()
    }
    for names, keeps_out, reason in FLAGS:
        if any(says == keeps_out and re.fullmatch(names, name) for name, says in flags.items()):
            return reason
    if any(
        STAFF.search(fields.get(name, "").replace("_", " ")) for name in ("audience", "access", "visible_to")
    ):
        return "internal"
    for name in ("status", "state", "visibility"):
        if (value := fields.get(name, "live").lower()) not in LIVE:
            return f"{name} is {value}"
    return None

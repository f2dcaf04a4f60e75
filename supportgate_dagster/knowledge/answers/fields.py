"""The fields that describe an answer, as people write them in a table's row or in a file's front matter."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import day_of
from supportgate_dagster.knowledge.answers.markup import Article

ALIASES = {"lang": "language", "locale": "language", "link": "url", "expires": "valid_until"}
NOTION_ID = re.compile(r" [0-9a-f]{32}(?:_all)?$")  # ends the name of every file that Notion exports
YES, NO = {"true", "yes", "y", "1", "1.0", "x", "✓"}, {"false", "no", "n", "0", "0.0"}
LIVE = {"published", "public", "active", "live", "approved", "everyone", "all"}
CUSTOMERS = re.compile(
    r"(?:\W*(?:public|every(?:one|body)|anyone|all|external|and|facing|end|general"
    r"|(?:customer|client|consumer|user|visitor|beginner)s?)\b)+\W*"
)
# These three match a field's name in lower case, without spaces or marks.
AUDIENCE = re.compile(
    r"\w*audience\w*|access(?:level)?|visibleto|sharedwith|who(?:can|may)\w+|usersegment\w*"
    r"|confidentiality|sensitivity"
)
STATUS = re.compile(r"(?:publi\w+|article|page|doc|content)?(?:status|state|visibility)")
# A yes-or-no field, the value that keeps an answer from customers, and the reason that is given.
FLAGS = (
    ("retired", True, "retired"),
    ("draft|unpublished", True, "draft"),
    ("published?|approved|live|publish(?:ed)?(?:to|in|on)\\w+", False, "draft"),
    (
        "internal(?:use)?(?:only)?|private|hidden|confidential|restricted|(?:staff|agents?)only",
        True,
        "internal",
    ),
    ("public|external|visible|(?:visibleto|showto)customers?|customer(?:facing|visible)", False, "internal"),
    ("(?:ai)?chatbotavailability", False, "not for bots"),
    ("archived|inactive|disabled|deleted|deprecated", True, "inactive"),
    ("active|enabled", False, "inactive"),
)
STAFF = re.compile(r"(?i)\b(?:agents?|staff|internal|employees?|team|private)\b")
# A tag or a type that keeps an answer from customers, whatever its field is called.
STAFF_MARK = re.compile(
    r"\W*(?:(?:internal|confidential)(?: use| docs?| notes?)?(?: only)?|private|do not (?:share|publish|send)"
    r"|(?:staff|agents?|employees?|team) only)\W*"
)
# What exports call a page's address and its date, in lower case without marks. Earlier names count first.
ADDRESS = (
    "url",
    "(?:source|canonical|html|public|article|page|original|web)(?:url|link)",
    "canonical|permalink|source",
)
CHANGED = (r"(?:date|last)*(?:updated?|modified|edited|mod)(?!by)\w*", r"date|(?:date)?publish\w*")
CONTENT = ("id", "title", "text", "url", "intent")


def described(fields: Mapping[str, str], text: str, place: str) -> ApprovedAnswer:
    """`fields` has `id`, and no empty values. `place` names the file and row in an error."""
    return ApprovedAnswer(
        fields["id"],
        fields.get("title", ""),
        text,
        url=url_in(fields),
        intent=fields.get("intent"),
        language=language_of(fields.get("language")),
        updated_at=next(filter(None, map(_day, _named(fields, CHANGED))), None),
        valid_until=_last_day(fields.get("valid_until"), place),
        macro=fields.get("macro", "").lower() in YES,
        left_out=why_left_out(fields),
    )


def described_page(fields: Mapping[str, str], article: Article, place: str) -> ApprovedAnswer:
    answer = described({**fields, "title": article.title or fields["title"]}, article.text, place)
    return replace(answer, left_out=answer.left_out or ("only links" if article.is_index else None))


def url_in(fields: Mapping[str, str]) -> str | None:
    whole = (value for value in _named(fields, ADDRESS) if re.fullmatch(r"https?://\S+", value))
    return next(whole, fields.get("url"))


def _named(fields: Mapping[str, str], names: tuple[str, ...]) -> list[str]:
    return [value for each in names for name, value in fields.items() if re.fullmatch(each, _key(name))]


def _day(written: str) -> str | None:
    return day_of(int(written[:10]) if re.fullmatch(r"\d{10}(?:\d{3})?", written) else written)


def language_of(locale: str | None) -> str | None:
    """
    >>> language_of("pt-BR"), language_of("English")
    ('pt', None)
    """
    code = re.match(r"(?i)([a-z]{2})(?:$|[-_])", locale or "")
    return code[1].lower() if code else None


def _last_day(written: str | None, place: str) -> str | None:
    if written and not day_of(written):  # a date that is misread would keep an old answer in use
        raise InputError(f"{place}: valid_until is {written!r}. Write a day as 2026-12-31, or leave it out.")
    return day_of(written)


def as_text(value: Any) -> str:
    """A field's value, with any list or table in it spelled out."""
    if isinstance(value, dict | list):
        return ", ".join(map(as_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value).strip()


def property_field(name: str) -> str:
    """The name under which a Notion property is kept. It may say who can read a page, and nothing else."""
    return name if says_who_may_read(name) else f"property {name}"


def says_who_may_read(name: str) -> bool:
    return is_a_choice_of_readers(name) or any(re.fullmatch(flag[0], _key(name)) for flag in FLAGS)


def is_a_choice_of_readers(name: str) -> bool:
    return bool(AUDIENCE.fullmatch(_key(name)) or STATUS.fullmatch(_key(name)))


def _key(name: str) -> str:
    """`is_public`, `IsPublic` and `public` are one field."""
    return re.sub(r"^is|[\W_]", "", name.lower())


def why_left_out(fields: Mapping[str, str]) -> str | None:
    """A value that is not known to mean "for customers" keeps the answer out, and the reason quotes it."""
    said = [(_key(name), name, value.lower().replace("_", " ")) for name, value in fields.items()]
    for names, keeps_out, reason in FLAGS:
        for key, name, value in said:
            if not re.fullmatch(names, key):
                continue
            if (value not in NO) == keeps_out:
                return reason
            if not keeps_out and value not in YES and not re.search(r"\d{4}", value):  # a date is a yes
                return f"{name} is {value}"
    for key, name, value in said:
        if AUDIENCE.fullmatch(key) and not CUSTOMERS.fullmatch(value):
            return "internal" if STAFF.search(value) else f"{name} is {value}"
        if STATUS.fullmatch(key) and value.strip() not in LIVE:
            return f"{name} is {value}"
        if name not in CONTENT and any(map(STAFF_MARK.fullmatch, re.split("[,;|]", value))):
            return "internal"
    return None

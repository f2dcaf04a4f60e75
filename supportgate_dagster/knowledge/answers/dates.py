"""Reads a day however it is written, provided that it has only one reading."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
# The words of a date or of an age, as in "Mon, 3 May at 2 PM" and "over a week ago".
DATE_WORD = (
    rf"{_MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun|to|yester)day|mon|tue|wed|thu|fri|sat|sun"
    r"|(?:second|minute|hour|day|week|month|year)s?|ago|over|about|almost|this|an?|at|[ap]m|utc|gmt"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(rf"(?i)(?<![\w]){form}(?!\d)")
    for form in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)",
        r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}[-/. ]*(?:of )?(?P<month>{_MONTH})[-/., ]*(?P<year>\d{{4}})",
        rf"(?P<month>{_MONTH})[-/. ]*{_DAY}[-/., ]+(?P<year>\d{{4}})",
        r"(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<year>\d{4})",
        r"(?P<month>\d\d?)[-/](?P<day>\d\d?)[-/](?P<year>\d{4})",  # nobody writes the month first with dots
    )
]


def day_of(moment: Any) -> str | None:
    """The day of a written date or of seconds since 1970. None if it has no reading, or two.

    >>> [day_of(text) for text in ("31/12/2099", "Apr 22, 2026, 10:00 AM", "03/04/2026")]
    ['2099-12-31', '2026-04-22', None]
    """
    if isinstance(moment, int | float):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(moment, UTC).date().isoformat()
    days = _readings(moment) if isinstance(moment, str) else set()
    return days.pop() if len(days) == 1 else None


def has_a_day(text: str) -> bool:
    return bool(_readings(text))


def _readings(text: str) -> set[str]:
    days = set()
    for found in (found for form in _FORMS for found in form.finditer(text)):
        month = found["month"].lower()
        with suppress(ValueError):
            number = int(month) if month.isdecimal() else MONTHS.index(month[:3]) + 1
            days.add(date(int(found["year"]), number, int(found["day"])).isoformat())
    return days

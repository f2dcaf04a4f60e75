"""Splits a text that is longer than an encoder's input into windows that fit."""

import re
from collections.abc import Callable

_BREAKS = (re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))


def split(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halves it until every part fits, at a sentence's end where there is one near the middle.

    >>> split("One two three. Four five six seven.", lambda part: len(part) < 25)
    ['One two three. ', 'Four five six seven.']
    """
    if len(text) < 2 or fits(text):
        return [text]
    cut = _middle(text)
    return [window for half in (text[:cut], text[cut:]) if half.strip() for window in split(half, fits)]


def _middle(text: str) -> int:
    middle, reach = len(text) // 2, len(text) // 6
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, middle - reach, middle + reach)]:
            return min(ends, key=lambda end: abs(end - middle))
    return middle

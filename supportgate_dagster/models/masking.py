"""Takes emails, phone numbers and card numbers out of a text before it goes to someone else's server."""

import re

EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]+@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[^\W\d_]{2,24}")
# Seven or more digits with the separators that people type. Masking an order number too does no harm.
_LONG_NUMBER = re.compile(r"(?<![\d$£€])\+?\(?\d(?:(?:[^\S\n]|[()./\-‐‑–]){0,3}\d){6,}")
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")
# In a prompt the texts are JSON strings: the "n" of "\n" is no part of the address that follows it.
_JSON_ESCAPE = re.compile(r'(\\(?:[nrt"\\]|u00[0-9a-f]{2}|u202[89]))')
CARD_DIGITS = 13


def mask(text: str) -> str:
    """
    >>> mask("ann@example.com, (212) 555-0142, 4111 1111 1111 1111, on 2024-05-01")
    '__email__, __phone__, __card__, on 2024-05-01'
    """
    pieces = _JSON_ESCAPE.split(text)
    pieces[::2] = [_LONG_NUMBER.sub(_number_mask, EMAIL.sub("__email__", piece)) for piece in pieces[::2]]
    return "".join(pieces)


def _number_mask(match: re.Match[str]) -> str:
    number = match[0]
    if _DATE.fullmatch(number):
        return number
    is_card = sum(map(str.isdigit, number)) >= CARD_DIGITS and not number.startswith("+")
    return "__card__" if is_card else "__phone__"

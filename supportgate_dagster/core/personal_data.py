"""Finds and masks email addresses, phone, card and account numbers, in time linear in a text's length."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from supportgate_dagster.core.deferred import deferred

phonenumbers, iban, luhn = deferred("phonenumbers"), deferred("stdnum.iban"), deferred("stdnum.luhn")

EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]+@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[^\W\d_]{2,24}")
_CANDIDATE = re.compile(
    rf"""(?P<email>{EMAIL.pattern})
    | (?P<iban>\b[A-Z]{{2}}\d\d(?:\ ?[A-Z\d]{{4}}){{2,7}}(?:\ ?\d{{1,3}})?\b)
    | (?P<phone>\b(?:1[-. ])?8\d\d[-. ](?=[A-Z\d-]{{0,8}}[A-Z]{{3}})[A-Z\d][A-Z\d-]{{5,10}}\b)  # 800-LETTERS
    | (?<![\d$£€])\+?\(?\d(?:(?:[^\S\n]|[()./\-‐‑–]){{0,3}}\d){{6,}}""",
    re.VERBOSE,
)
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")
_GROUPED_CARD = re.compile(r"[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5}")
_DESK = re.compile(
    r"support|help|info|care|service|contact|billing|sales|team|feedback|hello|privacy|returns|reply|customer",
    re.IGNORECASE,
)
# In a prompt the texts are JSON strings: the "n" of "\n" is no part of the address that follows it.
_JSON_ESCAPE = re.compile(r'(\\(?:[nrt"\\]|u00[0-9a-f]{2}|u202[89]))')


class Found(NamedTuple):
    kind: str  # email, iban, card, phone, or number: any other run of seven digits or more
    text: str
    start: int

    @property
    def value(self) -> str:
        """Equal for two ways of typing the same address or number."""
        if self.kind == "email":
            return self.text.lower().lstrip("'")
        return re.sub(r"^1(?=\w{10}$)", "", re.sub(r"\W", "", self.text))

    @property
    def is_business(self) -> bool:
        """Whether it is a desk's mailbox or a service line, and so not a person's."""
        if self.kind == "email":
            return bool(_DESK.search(self.text.partition("@")[0]))
        number, types = _phone_number(self.text), phonenumbers.PhoneNumberType
        return bool(number) and phonenumbers.number_type(number) in (types.TOLL_FREE, types.UAN)


def find(text: str) -> Iterator[Found]:
    return filter(None, map(_found, _CANDIDATE.finditer(text)))


def replace(text: str, by: Callable[[Found], str]) -> str:
    return _CANDIDATE.sub(lambda match: by(found) if (found := _found(match)) else match[0], text)


def mask(text: str, public: Collection[str] = ()) -> str:
    """For a text that goes to someone else's server. Masking an order number too does no harm.
    `public` are the values that stay, as `values_in` gives them.

    >>> mask("ann@example.com, (212) 555-0142, 4111 1111 1111 1111, on 2024-05-01")
    '__email__, __phone__, __card__, on 2024-05-01'
    """

    def hidden(found: Found) -> str:
        return found.text if found.value in public else f"__{found.kind}__"

    pieces = _JSON_ESCAPE.split(text)
    pieces[::2] = [replace(piece, hidden) for piece in pieces[::2]]
    return "".join(pieces)


def values_in(texts: Iterable[str]) -> frozenset[str]:
    """The addresses and numbers that `mask` would find in these texts, also where a prompt quotes them."""
    return frozenset(
        found.value for text in texts for part in {text, *text.split("\t")} for found in find(part)
    )


def _found(match: re.Match[str]) -> Found | None:
    text, kind, digits = match[0], match.lastgroup, re.sub(r"\D", "", match[0])
    if _DATE.fullmatch(text) or (kind == "iban" and len(digits) < 7):
        return None
    if kind == "iban" and not iban.is_valid(text, check_country=False):
        kind = "number"
    is_card = 15 <= len(digits) <= 16 and digits[0] in "23456" and luhn.is_valid(digits)
    if kind is None and (is_card or _GROUPED_CARD.match(text)):
        kind = "card"
    return Found(kind or ("phone" if _phone_number(text) else "number"), text, match.start())


def _phone_number(text: str) -> object | None:
    """Without a country code, a leading zero is read as a trunk prefix, and any other number as American."""
    try:
        number: object = phonenumbers.parse(text, "GB" if text.lstrip("(").startswith("0") else "US")
    except phonenumbers.NumberParseException:
        return None
    reason = phonenumbers.is_possible_number_with_reason(number)
    return number if reason == phonenumbers.ValidationResult.IS_POSSIBLE else None

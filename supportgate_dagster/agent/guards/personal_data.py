"""Whether a customer has posted their own email address, phone, card or identity number."""

import re

from supportgate_dagster.models.masking import EMAIL

# What an export, or `models.masking`, leaves where such a detail stood.
_MASK = re.compile(r"__(?:email|phone|(?:credit_)?card|ssn|address)(?:_number)?__", re.IGNORECASE)
_SHARED_MAILBOX = re.compile(
    r"(?:support|help|info|care|service|contact|no-?reply|billing|sales|customer\w*)@", re.I
)
_SPELLED_EMAIL = re.compile(
    r"\w ?[\[( ]at[\]) ] ?\w{2,30} ?[\[( ]dot[\]) ] ?(?:com|net|org|co)\b", re.IGNORECASE
)
_PASSWORD = re.compile(
    r"\b(?:password|passcode|pwd?|pin)(?: is)? ?[:=] ?(?=\S{0,30}[\d!@#$%*])\S{4}", re.IGNORECASE
)
_NUMBER = re.compile(r"(?<![\w$£€#/.-])\+?\(?\d(?:[ ().\-–]{0,2}\d){6,}(?!\w)")
_PHONE_SHAPE = re.compile(
    r"\+.{9,}|(?:1[ .-]?)?\(?[2-9]\d\d\)?[ .-]{0,2}\d{3}[ .-]\d{4}|0\d{1,4}[ -]?\d{3,4}[ -]?\d{3,4}"
)
_VERSION = re.compile(r"\d\d?\.\d\.")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_GROUPED_CARD = re.compile(r"[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5}")
_TOLL_FREE = re.compile(r"1?8(?:00|88|77|66|55|44|33)\d{7}|0(?:800|808|3\d\d|84\d)\d{6,7}")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d{4}){2,6}(?: ?\d{1,3})?\b")
# The words just before a number say whose it is.
_MINE = re.compile(
    r"\b(?:(?:call|text|reach|ring|contact|phone) me|my (?:\w+ )?(?:phone|cell|mobile)|my (?:number|#)"
    r"|phone|cell|mobile|whatsapp|tel)\b[^\d]{0,20}$",
    re.I,
)
_NOT_MINE = re.compile(
    r"\b(?:order|ticket|tracking|case|ref\w*|conf\w*|claim|invoice|booking|called|calling|dialed|dialled|tried|your)\b"
    r"[^\d.!?]{0,16}$",
    re.IGNORECASE,
)


def has_personal_data(text: str) -> bool:
    if any(pattern.search(text) for pattern in (_MASK, _SPELLED_EMAIL, _IBAN, _PASSWORD)):
        return True
    if "@" in text and any(not _SHARED_MAILBOX.match(address) for address in EMAIL.findall(text)):
        return True
    return any(
        _is_personal(match[0], text[max(0, match.start() - 40) : match.start()])
        for match in _NUMBER.finditer(text)
    )


def _is_personal(number: str, before: str) -> bool:
    digits = re.sub(r"\D", "", number)
    if _GROUPED_CARD.match(number) or _SOCIAL_SECURITY.fullmatch(number):
        return True
    if (
        len(digits) in (15, 16)
        and digits[0] in "23456"
        and (_passes_luhn(digits) or "card" in before.lower())
    ):
        return True
    if _TOLL_FREE.fullmatch(digits) or len(digits) > 15 or _VERSION.match(number):
        return False
    if _MINE.search(before):
        return True
    return bool(_PHONE_SHAPE.match(number)) and len(digits) >= 10 and not _NOT_MINE.search(before)


def _passes_luhn(digits: str) -> bool:
    """The check digit that every payment card's number carries."""
    values = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value - 9 if value > 9 else value for value in values) % 10 == 0

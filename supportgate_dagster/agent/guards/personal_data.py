"""Whether a customer has posted their own email address, phone, card or identity number."""

import re

from supportgate_dagster.core.personal_data import Found, find

# What an export, or masking, leaves where such a detail stood.
_MASK = re.compile(r"__(?:email|phone|(?:credit_)?card|ssn|address)(?:_number)?__", re.IGNORECASE)
_SPELLED_EMAIL = re.compile(
    r"\w ?[\[( ]at[\]) ] ?\w{2,30} ?[\[( ]dot[\]) ] ?(?:com|net|org|co)\b", re.IGNORECASE
)
_PASSWORD = re.compile(
    r"\b(?:password|passcode|pwd?|pin)(?: is)? ?[:=] ?(?=\S{0,30}[\d!@#$%*])\S{4}", re.IGNORECASE
)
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
    if any(pattern.search(text) for pattern in (_MASK, _SPELLED_EMAIL, _PASSWORD)):
        return True
    return any(_is_personal(found, text[max(0, found.start - 40) : found.start]) for found in find(text))


def _is_personal(found: Found, before: str) -> bool:
    if found.kind in ("card", "iban") or re.fullmatch(r"\d{3}-\d\d-\d{4}", found.text):
        return True
    if found.is_business or re.match(r"\d+\.\d+\.\d+\.\d{1,3}$|\d\d?\.\d\.", found.text):  # or a version
        return False
    if found.kind == "email" or _MINE.search(before) or (len(found.value) > 14 and "card" in before.lower()):
        return True
    is_written_as_phone = not found.text.isdigit() or found.text.startswith("0")
    return found.kind == "phone" and is_written_as_phone and not _NOT_MINE.search(before)

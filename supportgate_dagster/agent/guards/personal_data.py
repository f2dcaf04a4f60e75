"""Whether a customer has posted an address or number of their own that is recognised by its form."""

import re

from supportgate_dagster.agent.languages.words import listed_words
from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.personal_data import Found, find

# Schemes whose written form is their own. Bare digits pass some country's check by chance.
IDENTITY_NUMBERS = {
    deferred(f"stdnum.{scheme}"): form
    for scheme, form in {
        "us.ssn": r"\d{3}-\d\d-\d{4}", "ca.sin": r"\d{3}-\d{3}-\d{3}", "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
        "in_.aadhaar": r"\d{4} \d{4} \d{4}", "in_.pan": r"[A-Z]{5}\d{4}[A-Z]", "es.dni": r"\d{8}-?[A-Z]",
        "es.nie": r"[XYZ]-?\d{7}-?[A-Z]", "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
        "mx.curp": r"[A-Z]{4}\d{6}[A-Z]{6}\w\d", "fr.nir": r"[12](?: ?\d){14}", "cn.ric": r"\d{17}[\dX]",
        "se.personnummer": r"\d{6,8}-\d{4}", "ch.ssn": r"756(?:\.?\d){10}", "kr.rrn": r"\d{6}-\d{7}",
        "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d", "de.idnr": r"\d\d \d{3} \d{3} \d{3}",
    }.items()
}  # fmt: skip
_NATIONAL_INSURANCE = re.compile(r"\b[A-Z]{2}(?: ?\d\d){3} ?[A-D]\b")  # it has no check digit
_CODE = re.compile(r"[^.!?\d]{0,30}\d(?:[ .-]?[A-Z]{0,2}\d){4}")
_SECRET = re.compile(
    r"__(?:(?:credit_)?card|ssn|iban)(?:_number)?__|\b(?:pass(?:wor[dt]|code)|pwd?|pin|cvv)(?: ist?)? ?[:=] ?"
    r"(?=\S{0,30}[\d!@#$%*])\S{3}",
    re.IGNORECASE,
)
_CONTACT = re.compile(
    r"__(?:email|phone|address)(?:_number)?__"
    r"|\w ?[\[( ]at[\]) ] ?\w{2,30} ?[\[( ]dot[\]) ] ?(?:com|net|org|co)\b",
    re.IGNORECASE,
)
# The words just before a number say whose it is.
_MINE = re.compile(
    r"(?i)\b(?:(?:call|text|reach|ring) me|my number|phone|cell|mobile|whatsapp|tel)\b\D{0,20}$"
)
_NOT_MINE = re.compile(
    r"(?i)\b(?:order|ticket|tracking|case|ref\w*|conf\w*|claim|invoice|booking|call(?:ed|ing)|diall?ed|tried|your)\b"
    r"[^\d.!?]{0,16}$"
)
_VERSION = re.compile(r"\d+\.\d+\.\d+\.\d{1,3}$|\d\d?\.\d\.")


def has_personal_data(text: str, private_channel: bool) -> bool:
    """In a private channel a way to reach the customer is no concern. A card or identity number still is."""
    if _SECRET.search(text) or _has_identity_number(text) or (not private_channel and _CONTACT.search(text)):
        return True
    for found in find(text):
        before = text[max(0, found.start - 40) : found.start]
        if found.kind in ("card", "iban") or (
            found.value.isdigit() and len(found.value) > 14 and "card" in before
        ):
            return True
        if not private_channel and _is_own_contact(found, before):
            return True
    return False


def _has_identity_number(text: str) -> bool:
    named = any(_CODE.match(text, name.end()) for name in listed_words().identity_document.finditer(text))
    return bool(named or _NATIONAL_INSURANCE.search(text)) or any(
        scheme.is_valid(number)
        for scheme, form in IDENTITY_NUMBERS.items()
        for number in re.findall(rf"(?<![\w-]){form}(?![\w-])", text)
    )


def _is_own_contact(found: Found, before: str) -> bool:
    if found.is_business or _VERSION.match(found.text):
        return False
    is_written_as_phone = found.kind == "phone" and (not found.text.isdigit() or found.text.startswith("0"))
    return found.kind == "email" or bool(
        _MINE.search(before) or (is_written_as_phone and not _NOT_MINE.search(before))
    )

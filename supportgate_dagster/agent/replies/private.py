"""A mention of a particular person, or of the number of a booking, order or case."""

import re

from supportgate_dagster.agent.replies.sentences import SOMEONE
from supportgate_dagster.core.personal_data import find, replace

_PERSONAL = re.compile(
    rf"""{SOMEONE} | __\w{{1,30}}__ | \{{\{{ | [\[{{<][\w ]{{0,20}}name[\]}}>]
    | \b(?:he|she|him|his|hers?|mrs?|ms|dr|sir|ma'?am|madam)\b(?!\ or\ |/)
    | \bmy\ name(?:\ is|['’]s)\b | \bon\ behalf\ of\b
    | (?-i:\b(?:[Tt]his\ is|I\ am|I'm|[Ii]t's)\ [A-Z][a-z]+\ (?:from|with|here|at|and)\b)
    | (?-i:^[A-Z][a-z]+\ here\b)
    | \b(?:call|reach|text|ring|contact|email)\ you\ (?:back\ )?(?:at|on)\ \S*[\d@]
    | (?-i:\b\d{{1,5}}\ (?:[A-Z]\w+\ ){{1,3}}(?:St|Street|Ave|Avenue|Rd|Road|Lane|Drive|Blvd|Way)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_CALL = re.compile(r"\b(?:call|phone|dial|ring|reach|contact|speak|text|line|desk|shout|team|tel)", re.I)
_REFERENCE = re.compile(
    r"""\b(?:flights?|flt|order|booking|reservation|confirmation|case|ticket|ref(?:erence)?|claim|invoice|tracking
        |account|seats?|row|gate|room|carousel|train|parcel|file|ending(?:\ (?:in|with))?)
        (?:\ (?:number|no\.?|id|code))?(?:\ is)?[\ :\#]{1,3}[a-z]{0,4}-?\d(?!\d?\ (?:hours?|days?|min))
    | \#\ ?\d\d | (?<![\d,.$£€])\d{5} | (?-i:\b[A-Z]{2}\ ?\d{2,4}\b|\b[A-Z]{1,5}-\d{3})
    | \byour\ (?:\w+\ ){0,2}(?:of\ |is\ )?[$£€]\d""",
    re.VERBOSE | re.IGNORECASE,
)


def has_private_details(sentence: str, customer_text: str) -> bool:
    """Whether it mentions a particular person, or an address or number that belongs to one."""
    if _PERSONAL.search(sentence):
        return True
    for found in find(sentence):
        if found.kind == "email" and not found.is_business:
            return True
        if found.kind != "email" and found.value[-7:] in re.sub(r"\D", "", customer_text):
            return True
    return bool(_REFERENCE.search(without_contacts(sentence)))


def without_contacts(sentence: str) -> str:
    """The brand's own mailboxes and phone numbers are no customer's details."""
    kinds = ("email", "phone", "number") if _CALL.search(sentence) else ("email",)
    # Digits with no separator at all are more likely a reference than a line to call.
    return replace(sentence, lambda it: "it" if it.kind in kinds and not it.text.isdigit() else it.text)

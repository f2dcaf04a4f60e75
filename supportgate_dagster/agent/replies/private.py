"""A mention of a particular person, or of the number of a booking, order or case."""

import re

from supportgate_dagster.agent.replies.sentences import SOMEONE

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
_EMAIL = re.compile(r"(?<![\w.+-])(?P<mailbox>[\w.+-]{1,64})@[\w-]+(?:\.[\w-]+)+")
_DESK = re.compile(
    r"support|help|info|care|service|contact|billing|sales|team|feedback|hello|privacy|returns", re.I
)
_PHONE = re.compile(r"(?<![\w#-])\+?\(?\d{1,4}\)?(?:[ .-]\(?\d{2,4}\)?){1,4}(?:[ .-]?\d{3,4}|-[A-Z]{3,8})\b")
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
    if "@" in sentence:
        for email in _EMAIL.finditer(sentence):
            if not _DESK.search(email["mailbox"]):
                return True
    if not any(map(str.isdigit, sentence)):
        return False
    customer_digits = re.sub(r"\D", "", customer_text)
    for phone in _PHONE.findall(sentence):
        if re.sub(r"\D", "", phone)[-7:] in customer_digits:
            return True
    return bool(_REFERENCE.search(without_contacts(sentence)))


def without_contacts(sentence: str) -> str:
    """The brand's own mailboxes and phone numbers are no customer's details."""
    if "@" in sentence:
        sentence = _EMAIL.sub("it", sentence)
    return _PHONE.sub("it", sentence) if _CALL.search(sentence) else sentence

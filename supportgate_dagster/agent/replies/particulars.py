"""What ties a sentence to one past customer: people, places, and the numbers of a booking, order or case."""

import re
from collections.abc import Set

from supportgate_dagster.agent.replies.addressing import is_courtesy
from supportgate_dagster.agent.replies.english import DETERMINERS, INTERJECTIONS, NOT_NAMES, SUBJECTS
from supportgate_dagster.agent.replies.sentences import SOMEONE, WORD, folded
from supportgate_dagster.agent.replies.vocabulary import Vocabulary

_PERSONAL = re.compile(
    rf"""{SOMEONE} | __\w{{1,30}}__ | \{{\{{ | [\[{{<][\w ]{{0,20}}name[\]}}>]
    | \b(?:he|she|him|his|hers?|mrs?|ms|dr|sir|ma'?am|madam)\b(?!\ or\ |/)
    | \bmy\ name(?:\ is|'s)\b | (?-i:\b(?:[Tt]his\ is|I\ am|I'm|[Ii]t's)\ [A-Z][a-z]+\ (?:from|with|here|at|and)\b)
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
    | \#\ ?\d | (?<![\d,.$£€])\d{5} | (?-i:\b[A-Z]{2}\ ?\d{2,4}\b|\b[A-Z]{1,5}-\d{3})
    | \byour\ (?:\w+\ ){0,2}(?:of\ |is\ )?[$£€]\d""",
    re.VERBOSE | re.IGNORECASE,
)
_QUANTITY = re.compile(
    r"\d{1,4}(?:st|nd|rd|th|[ap]m?|[kmgt]b|mbps|[gkhxs]|hrs?|mins?|lbs?|kg|oz|cm|fa)?", re.I
)
# Initials that any help desk uses.
_INITIALS = frozenset("dm dms pm id url faq faqs pin sms tv pc os vpn usb wi fi wifi pdf am ok fyi".split())
_POINTS_AT_A_THING = DETERMINERS | frozenset(
    "tap click select choose open press hit under in on into via using use then enable disable toggle".split()
)
_MENU = re.compile(r"[>→\"“”]|\b(?:go|head|navigate|upgrade|switch|update)(?: over| back)? to\b", re.I)
_ABOUT_A_PERSON = re.compile(
    r"(?:['’]s|,? (?:and (?:I|the|team|crew)|is|was|has|had|will|would|did|does|sounds|deserves|loves|rocks|said))\b"
)
_PRAISE = re.compile(
    r"\b(?:kudos|kind words|compliment|recogni[sz]|shout[ -]?out|praise|proud|care of you)", re.I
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
    return bool(_REFERENCE.search(_without_contacts(sentence)))


def borrowed_words(
    sentence: str, customer_words: Set[str], addressed: Set[str], vocabulary: Vocabulary
) -> frozenset[str] | None:
    """The proper nouns and numbers that suit only a customer who says them too; None if one may be a name.

    "Enjoy Lisbon!" is right for the next customer who flies to Lisbon. No sentence about Marta is.
    """
    sentence = _without_contacts(sentence)
    borrowed = set()
    previous, in_a_thing = "", False
    for position, match in enumerate(WORD.finditer(sentence)):
        word, key = match[0], folded(match[0])
        is_plain = word.islower() and not any(map(str.isdigit, word))
        is_name = key in addressed or key in vocabulary.names
        if key in NOT_NAMES or key in _INITIALS or (is_plain and (vocabulary.is_word(key) or not is_name)):
            in_a_thing = False
        elif any(map(str.isdigit, word)):
            if _QUANTITY.fullmatch(word):
                if key in customer_words and key not in ("1", "24"):
                    borrowed.add(key)
            elif not vocabulary.is_term(key):
                if len(word) > 5:
                    return None
                borrowed.add(key)
        elif position == 0:
            if _opens_with_a_name(sentence[match.end() :], key, is_name, customer_words, vocabulary):
                return None
            in_a_thing = vocabulary.is_term(key)
        elif vocabulary.is_term(key) and key not in addressed:
            in_a_thing = True
        elif is_name:
            return None
        elif vocabulary.is_word(key) and not _PRAISE.search(sentence):
            in_a_thing = True
        elif in_a_thing or previous in _POINTS_AT_A_THING or _MENU.search(sentence, 0, match.end() + 2):
            in_a_thing = True
            if key in customer_words or is_courtesy(sentence) or (word.isupper() and len(word) > 2):
                borrowed.add(key)
        elif _PRAISE.search(sentence) or _ABOUT_A_PERSON.match(sentence, match.end()):
            return None
        else:
            borrowed.add(key)
        previous = key
    return frozenset(borrowed)


def _opens_with_a_name(
    rest: str, key: str, is_name: bool, customer_words: Set[str], vocabulary: Vocabulary
) -> bool:
    """A sentence's first word has a capital anyway, so what follows has to tell."""
    following = [folded(word) for word in WORD.findall(rest)]
    if not following:
        return key not in INTERJECTIONS
    if vocabulary.is_term(key):
        return False
    is_a_subject = bool(_ABOUT_A_PERSON.match(rest))
    if vocabulary.is_word(key) or key in ("will", "may", "hope", "don"):
        return is_name and is_a_subject
    if is_name or following[0] in SUBJECTS - {"it", "this", "that"} and not key.endswith(("ly", "ing")):
        return is_name or key not in (
            "once",
            "since",
            "while",
            "although",
            "because",
            "unless",
            "whenever",
            "sounds",
        )
    return (
        is_a_subject
        and not key.endswith("ing")
        and (key in customer_words or is_courtesy(rest) or bool(_PRAISE.search(rest)))
    )


def _without_contacts(sentence: str) -> str:
    """The brand's own mailboxes and phone numbers are no customer's details."""
    if "@" in sentence:
        sentence = _EMAIL.sub("it", sentence)
    return _PHONE.sub("it", sentence) if _CALL.search(sentence) else sentence

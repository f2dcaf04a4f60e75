"""What ties a sentence to one past customer: people, places, and the numbers of a booking, order or case."""

import re
from collections.abc import Set
from enum import Enum, auto

from supportgate_dagster.agent.replies.english import DETERMINERS, NOT_NAMES
from supportgate_dagster.agent.replies.purpose import gives_help, is_courtesy
from supportgate_dagster.agent.replies.sentences import SOMEONE, WORD, folded
from supportgate_dagster.agent.replies.vocabulary import Vocabulary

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
_QUANTITY = re.compile(
    r"\d{1,4}(?:st|nd|rd|th|[ap]m?|[kmgt]b|mbps|[gkhxs]|hrs?|mins?|lbs?|kg|oz|cm|fa)?", re.I
)
# Initials that any help desk uses.
_INITIALS = frozenset(
    [
        "dm",
        "dms",
        "pm",
        "id",
        "url",
        "faq",
        "faqs",
        "pin",
        "sms",
        "tv",
        "pc",
        "os",
        "vpn",
        "usb",
        "wi",
        "fi",
        "wifi",
        "pdf",
        "am",
        "ok",
        "fyi",
    ]
)
_POINTS_AT_A_THING = DETERMINERS - {"this", "that", "these", "those", "no", "any", "some", "each", "another"}
_POINTS_AT_A_CONTROL = frozenset(
    [
        "tap",
        "click",
        "select",
        "choose",
        "open",
        "press",
        "hit",
        "under",
        "in",
        "on",
        "into",
        "via",
        "using",
        "use",
        "enable",
        "disable",
        "toggle",
        "try",
    ]
)
_NAMES_THAT_OPEN_SENTENCES = ("will", "may", "hope", "don")
_CONJUNCTIONS = ("once", "since", "while", "although", "because", "unless", "whenever", "maybe", "perhaps")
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
    """The words that suit only a customer who says them too; None if one may be a name or a code.

    "Enjoy Lisbon!" is right for the next customer who flies to Lisbon. No sentence about Marta is.
    """
    sentence = _without_contacts(sentence)
    reading = _Reading(sentence, customer_words, addressed, vocabulary)
    borrowed = set()
    for position, match in enumerate(WORD.finditer(sentence)):
        fit = reading.judge(match, is_first=position == 0)
        if fit is _Fit.NOBODY:
            return None
        if fit is _Fit.WHO_SAYS_IT:
            borrowed.add(folded(match[0]))
    return frozenset(borrowed)


class _Fit(Enum):
    """To whom a word may be repeated."""

    ANYBODY = auto()
    WHO_SAYS_IT = auto()
    NOBODY = auto()


class _Reading:
    """Judges a sentence's words from left to right."""

    def __init__(self, sentence: str, customer_words: Set[str], addressed: Set[str], vocabulary: Vocabulary):
        self._sentence = sentence
        self._customer_words = customer_words
        self._addressed = addressed
        self._vocabulary = vocabulary
        self._helps = gives_help(sentence)
        self._is_small_talk = is_courtesy(sentence) and not self._helps
        self._praises = bool(_PRAISE.search(sentence))
        self._has_a_menu = bool(_MENU.search(sentence))
        self._previous = ""
        self._thing_ends_at = -2  # "the Sky Club": the second word of a thing's name is no person either

    def judge(self, match: re.Match[str], is_first: bool) -> _Fit:
        word, key = match[0], folded(match[0])
        if key in NOT_NAMES or key in _INITIALS:
            fit = _Fit.ANYBODY
        elif not key.isalpha():
            fit = self._number(key)
        elif word.islower():
            fit = self._plain_word(key)
        elif is_first:
            fit = self._first_word(match, key)
        else:
            fit = self._proper_noun(match, key)
        self._previous = key
        return fit

    def _is_name(self, key: str) -> bool:
        return key in self._addressed or key in self._vocabulary.names

    def _is_echo(self, key: str) -> bool:
        return key in self._customer_words and key not in self._vocabulary.household

    def _number(self, key: str) -> _Fit:
        if _QUANTITY.fullmatch(key) or self._vocabulary.is_term(key):
            return _Fit.WHO_SAYS_IT if self._is_echo(key) else _Fit.ANYBODY
        return _Fit.NOBODY if len(key) > 5 else _Fit.WHO_SAYS_IT

    def _plain_word(self, key: str) -> _Fit:
        is_ordinary = self._vocabulary.is_word(key)
        if self._is_name(key) and not is_ordinary and self._previous not in DETERMINERS:
            return _Fit.NOBODY
        # "Sorry about your uncle"
        is_their_story = (
            self._is_small_talk and self._is_echo(key) and (self._previous == "your" or not is_ordinary)
        )
        return _Fit.WHO_SAYS_IT if is_their_story else _Fit.ANYBODY

    def _first_word(self, match: re.Match[str], key: str) -> _Fit:
        """It has a capital anyway, so what follows has to tell."""
        rest = self._sentence[match.end() :]
        following = WORD.search(rest)
        is_a_subject = bool(_ABOUT_A_PERSON.match(rest))
        self._thing_ends_at = match.end() if self._vocabulary.is_term(key) else -2
        if following is None:
            may_be_a_name = not self._helps  # "Ewan", left of a signature
        elif self._vocabulary.is_term(key) or (key.endswith("ing") and not self._is_name(key)):
            may_be_a_name = False
        elif self._vocabulary.is_word(key) or key in _NAMES_THAT_OPEN_SENTENCES:
            may_be_a_name = self._is_name(key) and is_a_subject
        elif folded(following[0]) in ("i", "we", "please", "thanks", "thank", "sorry"):
            may_be_a_name = key not in _CONJUNCTIONS
        else:
            may_be_a_name = self._is_name(key) or (is_a_subject and (self._is_small_talk or self._praises))
        if may_be_a_name:
            return _Fit.NOBODY
        is_theirs = self._is_echo(key) and not self._vocabulary.is_word(key) and not self._helps
        return _Fit.WHO_SAYS_IT if is_theirs else _Fit.ANYBODY

    def _proper_noun(self, match: re.Match[str], key: str) -> _Fit:
        word, vocabulary = match[0], self._vocabulary
        names_a_thing = (
            self._thing_ends_at + 1 == match.start()
            or self._previous in _POINTS_AT_A_THING
            or (self._helps and (self._has_a_menu or self._previous in _POINTS_AT_A_CONTROL))
        )
        if vocabulary.is_term(key) and key not in self._addressed:
            fit = _Fit.WHO_SAYS_IT if self._is_echo(key) and not vocabulary.is_word(key) else _Fit.ANYBODY
        elif self._is_name(key) or (word.isupper() and len(word) > 5 and not vocabulary.is_word(key)):
            fit = _Fit.NOBODY
        elif vocabulary.is_word(key) and (names_a_thing or not self._is_small_talk or word.isupper()):
            fit = _Fit.ANYBODY
        elif not names_a_thing and (self._praises or _ABOUT_A_PERSON.match(self._sentence, match.end())):
            fit = _Fit.NOBODY
        elif self._is_echo(key) or self._is_small_talk:
            fit = _Fit.WHO_SAYS_IT
        elif self._previous in ("in", "at", "into", "to", "from") and not self._has_a_menu:
            fit = _Fit.ANYBODY if self._helps and names_a_thing and not word.isupper() else _Fit.WHO_SAYS_IT
        else:
            fit = _Fit.ANYBODY if names_a_thing or word[0].islower() else _Fit.WHO_SAYS_IT
        self._thing_ends_at = match.end() if fit is _Fit.ANYBODY else -2
        return fit


def _without_contacts(sentence: str) -> str:
    """The brand's own mailboxes and phone numbers are no customer's details."""
    if "@" in sentence:
        sentence = _EMAIL.sub("it", sentence)
    return _PHONE.sub("it", sentence) if _CALL.search(sentence) else sentence

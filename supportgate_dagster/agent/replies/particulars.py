"""Finds the names, codes and places in a past reply that belong to its own case."""

import re
from collections.abc import Set
from enum import Enum, auto

from supportgate_dagster.agent.replies.english import DETERMINERS, NOT_NAMES
from supportgate_dagster.agent.replies.private import without_contacts
from supportgate_dagster.agent.replies.purpose import gives_help, is_courtesy
from supportgate_dagster.agent.replies.sentences import WORD, folded, word_set
from supportgate_dagster.agent.replies.vocabulary import Vocabulary

_QUANTITY = re.compile(
    r"\d{1,4}(?:st|nd|rd|th|[ap]m?|[kmgt]b|mbps|[gkhxs]|hrs?|mins?|lbs?|kg|oz|cm|fa)?", re.I
)
# What any help desk writes with a capital.
_EVERYDAY = word_set(
    "dm dms id url faq faqs pin sms tv hd pc os vpn usb wi fi wifi bluetooth pdf ok fyi settings account "
    "ctrl am pm et est ct cst pt pst gmt utc cet monday tuesday wednesday thursday friday saturday sunday"
)
_POINTS_AT_A_THING = DETERMINERS - word_set("this that these those no any some each another")
_POINTS_AT_A_PLACE = word_set("in at into to from")
_POINTS_AT_A_CONTROL = re.compile(
    r"(?:\b(?:tap|click|select|choose|open|press|hit|use|using|enable|disable|toggle|try|restart"
    r"|(?:re)?install|update|visit|then|under|in|on|into|via|to|as|like|or|pay with|local) "
    r"|[>→\"“] ?)$",
    re.IGNORECASE,
)
_LISTS_ON = re.compile(r",? (?:or|and) [A-Z]|, [A-Z]")
_NAMES_THAT_OPEN_SENTENCES = ("will", "may", "hope", "don")
_CONJUNCTIONS = ("once", "since", "while", "although", "because", "unless", "whenever", "maybe", "perhaps")
_MENU = re.compile(r"[>→\"“”]|\b(?:go|head|navigate|upgrade|switch|update)(?: over| back)? to\b", re.I)
_ABOUT_A_PERSON = re.compile(
    r"(?:['’]s|,? (?:and (?:I|the|team|crew)|is|was|has|had|will|would|did|does|sounds|deserves|loves|rocks"
    r"|said))\b"
)
_PRAISE = re.compile(
    r"\b(?:kudos|kind words|compliment|recogni[sz]|shout[ -]?out|praise|proud|care of you)", re.I
)


def borrowed_words(
    sentence: str, customer_words: Set[str], addressed: Set[str], vocabulary: Vocabulary
) -> frozenset[str] | None:
    """The words that suit only a customer who says them too; None if one may be a name or a code.

    "Enjoy Lisbon!" is right for the next customer who flies to Lisbon. No sentence about Marta is.
    """
    sentence = without_contacts(sentence)
    classifier = _WordClassifier(sentence, customer_words, addressed, vocabulary)
    borrowed = set()
    for position, match in enumerate(WORD.finditer(sentence)):
        fit = classifier.judge(match, is_first=position == 0)
        if fit is _For.NOBODY:
            return None
        if fit is _For.WHO_USED_IT:
            borrowed.add(folded(match[0]))
    return frozenset(borrowed)


class _For(Enum):
    """The customers who may be sent a word."""

    ANYBODY = auto()
    WHO_USED_IT = auto()
    NOBODY = auto()


class _WordClassifier:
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

    def judge(self, match: re.Match[str], is_first: bool) -> _For:
        word, key = match[0], folded(match[0])
        if key in NOT_NAMES or key in _EVERYDAY:
            fit = _For.ANYBODY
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

    def _number(self, key: str) -> _For:
        if _QUANTITY.fullmatch(key) or self._vocabulary.is_term(key):
            return _For.WHO_USED_IT if self._is_echo(key) else _For.ANYBODY
        return _For.NOBODY if len(key) > 5 else _For.WHO_USED_IT

    def _plain_word(self, key: str) -> _For:
        is_ordinary = self._vocabulary.is_word(key)
        if self._is_name(key) and not is_ordinary and self._previous not in DETERMINERS:
            return _For.NOBODY
        # "Sorry about your uncle"
        is_their_story = (
            self._is_small_talk and self._is_echo(key) and (self._previous == "your" or not is_ordinary)
        )
        return _For.WHO_USED_IT if is_their_story else _For.ANYBODY

    def _first_word(self, match: re.Match[str], key: str) -> _For:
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
            return _For.NOBODY
        is_theirs = self._is_echo(key) and not self._vocabulary.is_word(key) and not self._helps
        return _For.WHO_USED_IT if is_theirs else _For.ANYBODY

    def _proper_noun(self, match: re.Match[str], key: str) -> _For:
        word, vocabulary = match[0], self._vocabulary
        # In a step, a capital marks a control or a product, but only after words that lead to one.
        is_a_control = self._helps and (
            bool(_POINTS_AT_A_CONTROL.search(self._sentence, max(0, match.start() - 24), match.start()))
            or (
                self._thing_ends_at + 2 == match.start()
                and bool(_LISTS_ON.match(self._sentence, match.end()))
            )
        )
        names_a_thing = (
            self._thing_ends_at + 1 == match.start()
            or self._previous in _POINTS_AT_A_THING
            or (is_a_control and (self._has_a_menu or self._previous not in _POINTS_AT_A_PLACE))
        )
        if vocabulary.is_term(key) and key not in self._addressed:
            fit = _For.WHO_USED_IT if self._is_echo(key) and not vocabulary.is_word(key) else _For.ANYBODY
        elif self._is_name(key) or (word.isupper() and len(word) > 5 and not vocabulary.is_word(key)):
            fit = _For.NOBODY
        elif vocabulary.is_word(key) and (names_a_thing or not self._is_small_talk or word.isupper()):
            fit = _For.ANYBODY
        elif not names_a_thing and (self._praises or _ABOUT_A_PERSON.match(self._sentence, match.end())):
            fit = _For.NOBODY
        elif self._is_echo(key) or self._is_small_talk:
            fit = _For.WHO_USED_IT
        else:
            fit = _For.ANYBODY if names_a_thing or word[0].islower() else _For.WHO_USED_IT
        self._thing_ends_at = match.end() if fit is _For.ANYBODY else -2
        return fit

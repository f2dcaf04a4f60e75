"""Where a sentence calls its reader by name. The place gives the name away, so no list of names is needed."""

import re
from collections.abc import Callable

from supportgate_dagster.agent.replies.english import (
    AUXILIARIES,
    DETERMINERS,
    INTERJECTIONS,
    NOT_NAMES,
    PREPOSITIONS,
    SUBJECTS,
)
from supportgate_dagster.agent.replies.purpose import is_courtesy
from supportgate_dagster.agent.replies.sentences import SOMEONE, folded, word_set, words
from supportgate_dagster.core.sentences import EMOJI, LINK, SMILEY

_TITLE = r"(?i:mrs?|ms|miss|mx|dr|prof|sir|capt)\.? "
_TOKEN = rf"(?:[^\W\d_][\w'’]{{0,30}}(?:[-.][^\W\d_][\w'’]{{0,30}}){{0,2}}(?![\w'’])|{SOMEONE})"
_CAPITAL = rf"(?![a-z]){_TOKEN}"
_NAME = (
    rf"(?P<name>(?:{_TITLE})?"
    rf"(?:{_CAPITAL}(?: (?:(?:and|&|van|von|de|da|del|la|bin|al) )?{_CAPITAL}){{0,2}}|{_TOKEN}))"
)
_STOP = rf"(?= ?(?:[.!?…](?!\w)|[{EMOJI}{LINK}]|{SMILEY}|[-–—] |$))"
_PAUSE = rf"(?:(?= ?[,;:])|{_STOP})"
_GREETING = (
    r"(?i:h+i+|hello|hey+|heya|hiya|howdy|hola|dear|greetings|(?:good )?(?:morning|afternoon|evening))"
)
_THANKS = (
    r"(?i:thank(?:s| you)(?: again| so much| very much| a lot)?|thx|cheers|sorry|apologies|awesome"
    r"|(?<!\ba )(?:great|perfect)|(?<!\w )sure|got it|good luck|welcome(?: back| aboard)?"
    r"|congrat(?:ulation)?s|no (?:problem|worries)|oh no|ok(?:ay)?|yes)"
)

# Each pattern's match is what goes. They are in order of how surely they hold a name.
_GREETED = re.compile(rf"^(?P<keep>{_GREETING}(?: there| again)?\b)[ ,]+{_NAME}")
_THANKED = re.compile(rf"\b(?P<keep>{_THANKS}),? {_NAME}{_PAUSE}")
_OPENING = re.compile(rf"^(?P<keep>){_NAME} ?(?:[,:]| [-–—]) ?(?=(?P<next>[^\W\d_]+))")
_SET_OFF = re.compile(rf"(?P<keep>)(?: ?, ?| [-–—] ){_NAME}{_PAUSE}")
_TRAILING = re.compile(
    rf"(?P<keep>(?:\b(?P<before>[a-z]+) )?\b(?P<last>[a-z]+)) (?![a-z]){_NAME}"
    rf"(?:{_PAUSE}|(?= and (?:thank|we|I|have)\b))"
)

_STARTS_A_CLAUSE = (
    SUBJECTS
    | AUXILIARIES
    | INTERJECTIONS
    | DETERMINERS
    | frozenset({"what", "when", "where", "which", "why", "how", "if", "let", "glad", "happy"})
)
_ENDS_A_CLAUSE = word_set(
    "you us this that it out up here there again today now too much back soon though help know hear feedback "
    "patience inconvenience day"
)
_REST_OF_A_LIST = re.compile(
    r", (?:(?:\w+,? )?(?:or|and) (?!(?:we|I|you|thanks?|please|have|enjoy)\b)|[A-Z]\w+,)"
)


def without_address(
    sentence: str, is_word: Callable[[str], bool], is_term: Callable[[str], bool]
) -> tuple[str, list[str]]:
    """The sentence without the names by which it calls its reader, and those names.

    `is_word` and `is_term` say whether a folded word is known as an ordinary one, or as one of the brand's
    proper nouns. They settle the places where a name is possible but not certain.
    """
    found: list[str] = []

    def cut(pattern: re.Pattern[str], holds_a_name: Callable[[re.Match[str], str], bool], text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            name = match["name"]
            first = folded(name.split()[0])
            is_ordinary = first in NOT_NAMES and not (
                name.isupper() and len(name) > 1 and first not in SUBJECTS
            )
            if is_ordinary or not holds_a_name(match, first):
                return match[0]
            name, rest = _split_off_next_clause(name)
            found.extend(folded(word) for word in words(re.sub(f"^{_TITLE}", "", name)))
            return match["keep"] + rest

        return pattern.sub(replace, text)

    def greeted(match: re.Match[str], first: str) -> bool:
        is_set_off = not re.match(r" \w", match.string[match.end() :])
        return not match["name"].islower() or is_set_off or ("," not in match[0] and not is_word(first))

    def thanked(match: re.Match[str], first: str) -> bool:
        return not (is_word(first) if match["name"].islower() else is_term(first))

    def opening(match: re.Match[str], first: str) -> bool:
        if first == SOMEONE or is_term(first):  # a handle here turns the sentence to a third party
            return False
        if is_word(first) and first.endswith(("ly", "ing")):
            return False
        return folded(match["next"]) in _STARTS_A_CLAUSE or not is_word(first)

    def set_off(match: re.Match[str], first: str) -> bool:
        before, after = match.string[: match.start()], match.string[match.end() :]
        goes_on_listing = bool(_REST_OF_A_LIST.match(after))
        in_a_list = goes_on_listing or bool(re.search(r"(?:, | [A-Z])\w* ?$", before[-30:]))
        if match["name"].islower():
            is_an_aside = is_courtesy(before) or (len(after) < 3 and not first.endswith("ly"))
            return not is_word(first) and is_an_aside and not in_a_list
        if is_term(first):
            return not (in_a_list or after.startswith(",") or " " in match["name"])
        return not goes_on_listing or is_courtesy(before)

    def trailing(match: re.Match[str], first: str) -> bool:
        last = match["last"]
        if is_term(first) or last in PREPOSITIONS:
            return False
        if last in ("this", "that"):
            return not is_word(first)
        is_complete = last in _ENDS_A_CLAUSE or (
            match["before"] in ("the", "your") and is_courtesy(match.string)
        )
        return is_complete and last not in DETERMINERS and "'" not in match["name"]

    sentence = cut(_GREETED, greeted, sentence)
    sentence = cut(_THANKED, thanked, sentence)
    sentence = cut(_OPENING, opening, sentence)
    sentence = cut(_SET_OFF, set_off, sentence)
    return cut(_TRAILING, trailing, sentence), found


def _split_off_next_clause(name: str) -> tuple[str, str]:
    """In "Hi Ana I can help", the capital after the name belongs to the sentence."""
    tokens = name.split()
    for position, token in enumerate(tokens[1:], start=1):
        if folded(token) in _STARTS_A_CLAUSE - {"and", "a", "may"}:
            return " ".join(tokens[:position]), ", " + " ".join(tokens[position:])
    return name, ""

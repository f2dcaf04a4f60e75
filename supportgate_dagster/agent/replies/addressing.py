"""Cuts out the name by which a sentence addresses its reader. A name is known by its place in the sentence.

A name that is missed does no harm: it makes the wording one-off, and a person gets the draft.
"""

import re
from collections.abc import Set

from supportgate_dagster.agent.replies.english import CLAUSE_ENDS, CLAUSE_STARTS, NOT_NAMES
from supportgate_dagster.agent.replies.purpose import gives_help, is_courtesy
from supportgate_dagster.agent.replies.words import word_set
from supportgate_dagster.core.sentences import EMOJI, LINK, SMILEY

GREETING = (
    r"(?i:h+i+|hello|hey+|hiya|howdy|greetings|hallo|guten tag|"
    r"hola|bonjour|salut|ciao|buongiorno|ol[aá]|hoi|hej)"
)
_TITLE = r"(?i:mrs?|ms|miss|mx|dr|prof|herr|frau|sra?|mme)\.? "
_TOKEN = r"(?:[^\W\d_][\w'’]{0,30}(?:-[^\W\d_][\w'’]{0,30}){0,2}(?![\w'’])|@\w+|__\w+__)"
_CAPITAL = rf"(?![a-z]|(?i:{'|'.join(sorted(CLAUSE_STARTS - {'will', 'may', 'don'}))})\b){_TOKEN}"
_NAME = rf"(?P<name>(?:{_TITLE})?{_CAPITAL}(?: (?:(?:and|&|van|von|de|da) )?{_CAPITAL}){{0,2}})"
_STOP = rf"(?= ?(?:[.!?…！](?!\w)|[{EMOJI}{LINK}]|{SMILEY}|[-–—] |$))"
_PAUSE = rf"(?:(?= ?[,;:])|{_STOP})"
_THANKS = r"(?i:thank(?:s| you)(?: again| so much)?|cheers|sorry|apologies|got it|oh no|welcome(?: back)?)"

# The group `keep` stays, and the rest of a match goes.
_SURE = (
    rf"^(?P<keep>¡?{GREETING}(?: there| again)?\b)[ ,]+{_NAME}",
    rf"^(?P<keep>{GREETING}) (?P<name>{_TOKEN}){_PAUSE}",
    rf"(?P<keep>)^{_NAME} ?(?:,| [-–—]) ?(?=(?i:{'|'.join(sorted(CLAUSE_STARTS))})\b)",
    rf"\b(?P<keep>{_THANKS}),? {_NAME}{_PAUSE}",
)
# In a step, these places may as well hold a menu or a product: "Open Account, Settings."
_POSSIBLE = (
    rf"(?P<keep>)(?: ?, ?| [-–—] ){_NAME}{_PAUSE}",
    rf"\b(?P<keep>{'|'.join(sorted(CLAUSE_ENDS))}) {_NAME}{_PAUSE}",
)


def without_address(
    sentence: str, names: Set[str], not_names: Set[str], looked_up: set[str] | None = None
) -> tuple[str, set[str]]:
    """The sentence without its reader's names, and those names.

    The two sets are what a history has shown. Every word that is looked up in them is added to `looked_up`.
    """
    found: set[str] = set()
    is_small_talk = is_courtesy(sentence) and not gives_help(sentence)

    def cut(match: re.Match[str]) -> str:
        words = word_set(re.sub(f"^{_TITLE}", "", match["name"]))
        if looked_up is not None:
            looked_up.update(words)
        is_greeted = match.re.pattern in _SURE[:2]
        is_likely = match.re.pattern in _SURE or is_small_talk or words <= names
        if words <= NOT_NAMES or not (is_greeted or (is_likely and not words <= not_names)):
            return match[0]
        found.update(words - NOT_NAMES)
        return match["keep"]

    for pattern in (*_SURE, *_POSSIBLE):
        sentence = re.sub(pattern, cut, sentence)
    return sentence, found

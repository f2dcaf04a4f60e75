"""The draft from approved answers, without a language model."""

import re

from supportgate_dagster.agent.fit.estimate import DEFAULTS
from supportgate_dagster.agent.fit.signals import answer_features
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.messages import Message
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.variables import filled

# With less fit than this, a past reply is the better suggestion for the person who gets the message.
WORTH_OFFERING = 0.2

_NAME = re.compile(r"[^\W\d_]{2,20}(?:['’-][^\W\d_]{1,20})*")
_TITLE = re.compile(r"(?i)(?:mr|mrs|ms|mx|miss|dr|prof|sir|rev|herr|frau|mme|sra?)\.?")
_ORGANISATION = re.compile(
    r"(?i)accounts?|admin|billing|company|customer|dept|department|finance|gmbh|group|inc|info|limited|llc|ltd"
    r"|office|orders|purchasing|reception|sales|services?|shop|store|support|team|the|user"
)


def has_answer(case: Case) -> bool:
    """Whether its draft comes from an approved answer, rather than from a past reply."""
    if not case.matches:
        return False
    return not case.evidence or DEFAULTS.probability(answer_features(case.matches[0])) >= WORTH_OFFERING


def known_values(message: Message) -> dict[str, str]:
    """What a template variable can be filled with. A sender chooses their name, so it must look like one."""
    last, comma, first = (message.arrived.name or "").partition(",")  # as in "Silva, Ana"
    words = (f"{first} {last}" if comma else last).split()
    if words and _TITLE.fullmatch(words[0]):
        words = words[1:] if len(words) > 2 else []  # "Mrs Smith" gives no first name
    if (
        not 1 <= len(words) <= 4
        or not all(map(_NAME.fullmatch, words))
        or any(map(_ORGANISATION.fullmatch, words))
    ):
        return {}
    return {"first_name": words[0], "last_name": " ".join(words[1:]), "name": " ".join(words)}


def as_it_stands(match: Match, message: Message) -> Draft:
    text = filled(match.section.text, known_values(message))
    return Draft(_with_link(text, match), (match.answer.id,), source="answer", answer_id=match.answer.id)


def _with_link(text: str, match: Match) -> str:
    url = match.answer.url
    return f"{text}\n\n{url}" if url and url not in text and not match.answer.macro else text

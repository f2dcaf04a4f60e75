"""How far the customer says they have got: the problem is solved, or the draft's advice has been tried.

Such a message has the topic and the words of the answer, so the search cannot tell it from a question.
"""

import re

from supportgate_dagster.agent.replies.purpose import asks_or_complains
from supportgate_dagster.knowledge.answers.words import stems

_SOLVED = re.compile(
    r"(?i)\b(?:(?:i|we|that|this|it)(?:['’]ve| have| has)? (?:just |now |finally )?"
    r"(?:fixed|solved|sorted|resolved|figured|did the trick)|(?:that|this) (?:worked|helped)"
    r"|(?:is|are|['’]s|all|now|problem|issue) (?:now |all )?(?:fixed|solved|sorted|resolved)"
    r"|work(?:s|ing) (?:fine |perfectly |great )?(?:now|again)|never ?mind|no (?:further|more) help"
    r"|(?:has|have) (?:now |just |finally )(?:arrived|turned up)|(?:arrived|turned up) after all)\b"
)
_UNSETTLED = re.compile(
    r"(?i)n['’]?t\b|\b(?:not|cannot|but|however|still|although|though|only|except|until|if|when|once|before"
    r"|hope|want|thought|said|says|also|how|help me)\b"
)
_FOLLOWED = re.compile(
    r"(?i)\b(?:tried|followed|did|done|been through|went through) (?:all (?:of )?)?(?:the|your|those|these) "
    r"(?:\w+ )?(?:steps|instructions|guide|article|advice|suggestions)\b"
)
_TRIED = re.compile(
    r"(?i)\b(?:already (?:tried (?:to )?)?|tried (?=\w+ing\b)"
    r"|(?:i|we)(?:['’]ve| have)? (?=\w+ed\b[^.?!]{0,60}"
    r"\b(?:already|twice|\w+ times)\b))(\w{4,30})"
)


def is_solved(message: str) -> bool:
    """It reports success, and asks for nothing more.

    >>> is_solved("Thanks, I fixed the puncture!"), is_solved("I fixed the puncture but the brake rubs")
    (True, False)
    """
    return bool(_SOLVED.search(message)) and not (_UNSETTLED.search(message) or asks_or_complains(message))


def was_tried(message: str, draft: str) -> bool:
    """It says that the instructions were followed, or names as done a step that the draft has."""
    done = stems(" ".join(_TRIED.findall(message)), "en")
    return bool(_FOLLOWED.search(message) or set(done) & set(stems(draft, "en")))

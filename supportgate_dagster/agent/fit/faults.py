"""What shows that a draft does not answer a message: another request, or advice that was tried already.

Such a message has the topic and the words of the answer, so the search alone cannot tell.
"""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from supportgate_dagster.agent.answers.questions import NEW_TOPIC, REFERS_BACK, REQUEST, clauses_of
from supportgate_dagster.agent.fit.signals import MOSTLY, copied_share
from supportgate_dagster.agent.replies.purpose import asks_or_complains
from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.words import stems
from supportgate_dagster.knowledge.vectors import rescaled, text_vectors
from supportgate_dagster.models.encoder import Encoder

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
    r"(?i)\b(?:already (?:tried (?:to )?|(?=\w+(?:ed|set|done)\b))|tried (?=\w+ing\b)"
    r"|(?:i|we)(?:['’]ve| have)? (?=\w+ed\b[^.?!]{0,60}"
    r"\b(?:already|twice|\w+ times)\b))(\w{4,30})"
)
_CODE = re.compile(r"\b[A-Za-z]{1,5}-?\d{2,5}\b")
_OF_OTHERS = re.compile(r"(?i)\b(?:who|that|which|he|she|they|has|is|are|was|were)(?: have| had)? already\b")
_PERSISTS = re.compile(
    r"(?i)\b(?:tried|(?:twice|(?:\d+|three|four|five|several|many|multiple) times)\b(?! (?:a|per) )"
    r"|still (?:not|no|nothing|\w+n['’]?t|cannot|stuck|get|shows?|says|\w+ing)|no luck)\b"
)
# Asked to tell, an article will do. Asked anything else, somebody has to act.
_TELL = (
    "help|assist|tell|explain|advise|let|clarify|confirm|show|point|guide|walk|share|provide|give|suggest"
    "|recommend|describe|list|reply|respond|answer|note|see|find attached|send (?:me|us) (?:the|an?)"
    "|i|we|can|could|how|what|where|thanks?"
)
_ASKS_US = re.compile(
    r"(?i)\b(?:(?:(?:can|could|would) (?:you|u|someone|somebody)|(?:need|want|like) you to)"
    rf"(?: (?:please|pls|kindly|just))*+|please|pls|plz|kindly)(?: kindly)?+ (?!(?:{_TELL})\b)[a-z]{{2}}"
)


def asks_us_to_act(message: str) -> bool:
    """
    >>> asks_us_to_act("Could you please restore it?"), asks_us_to_act("Could you please tell me how?")
    (True, False)
    """
    return bool(_ASKS_US.search(message))


def persists(message: str) -> bool:
    """It says that the trouble has outlasted the customer's own attempts."""
    return bool(_PERSISTS.search(message))


def is_solved(message: str) -> bool:
    """It reports success, and asks for nothing more.

    >>> is_solved("Thanks, I fixed the puncture!"), is_solved("I fixed the puncture but the brake rubs")
    (True, False)
    """
    return bool(_SOLVED.search(message)) and not (_UNSETTLED.search(message) or asks_or_complains(message))


def was_tried(message: str, draft: str) -> bool:
    """It says that the instructions were followed, or names as done a step that the draft has."""
    done = stems(" ".join(_TRIED.findall(_OF_OTHERS.sub("", message))), "en")
    return bool(_FOLLOWED.search(message) or set(done) & set(stems(draft, "en")))


Search = Callable[[Message], Sequence[Match]]

MAX_PARTS, MAX_LINES = 8, 30
UNRELATED = 0.3  # a part less similar than this to the draft, and to the part that it answers, is apart
SURE_SHARE, SURE_SIMILARITY = 0.6, 0.45  # an answer that matches a part this well is that part's own
RIVAL_SHARE, PLAUSIBLE_SHARE = 0.05, 0.1
FILLER = 0.5
# They ask for nothing of their own, so a part that is close to one is no second request.
FILLERS = (
    "Can you help me with this please?",
    "What should I do now?",
    "Any ideas?",
    "What is going on?",
    "Why is this happening?",
    "Is that possible?",
    "Is this normal?",
    "How do I fix this?",
    "How do I do that?",
    "Am I doing something wrong?",
    "Could you look into it and let me know?",
    "Hello, how are you?",
    "Thank you very much in advance.",
)


def has_stray_request(
    message: Message,
    answered: Sequence[str],
    encoder: Encoder,
    answer_ids: Collection[str],
    search: Search | None,
) -> bool:
    """Whether a clause of the message is about something else than the draft.

    `answered` is the draft and the title of its source. `search` finds approved answers.
    """
    parts = clauses_of(plain(message.text))
    asks = [bool(REQUEST.search(part) or NEW_TOPIC.search(part)) for part in parts]
    kept = sorted(sorted(range(len(parts)), key=lambda row: not asks[row])[:MAX_PARTS])
    if len(kept) < 2:
        return False
    parts, asks = [parts[row] for row in kept], [asks[row] for row in kept]
    vectors = text_vectors(parts, encoder)
    to_draft = rescaled(vectors @ text_vectors([text[:1000] for text in answered], encoder).T, encoder).max(
        axis=1
    )
    to_filler = rescaled(vectors @ encoder.encode(FILLERS).T, encoder).max(axis=1)
    main = int(np.argmax(to_draft))
    to_main = rescaled(vectors @ vectors[main], encoder)
    turns_later = [any(map(NEW_TOPIC.search, parts[row + 1 : row + 2])) for row in range(len(parts))]
    for row, part in enumerate(parts):
        if row == main or to_filler[row] >= FILLER:
            continue
        is_request, is_apart = asks[row] or turns_later[row], max(to_draft[row], to_main[row]) < UNRELATED
        goes_on = row > 0 and REFERS_BACK.search(part) and not NEW_TOPIC.search(part)
        if is_request and is_apart and not goes_on and not _is_in_words(part, answered):
            return True
        if (is_request or is_apart) and search and _has_another_answer(search(Message(part)), answer_ids):
            return True
    return False


def is_beyond(
    question: Message, answered: Sequence[str], used: Collection[str], encoder: Encoder, search: Search
) -> bool:
    """Whether one of a message's questions needs more than the answers that a draft quotes."""
    if _closest(question.text, FILLERS, encoder) >= FILLER:
        return False
    found = search(question)
    is_found = any(
        match.answer.id in used
        and match.share >= PLAUSIBLE_SHARE
        and (match.section_share < SURE_SHARE or copied_share(match.section.text, answered[0]) >= MOSTLY)
        for match in found
    )
    return not is_found and (_has_another_answer(found, used) or not _is_in_words(question.text, answered))


def is_passed_over(question: Message, draft: str, encoder: Encoder) -> bool:
    """Whether no line of a written draft speaks of this one of a message's questions."""
    lines = [*filter(str.strip, draft.splitlines())][:MAX_LINES] or [draft]
    return (
        _closest(question.text, FILLERS, encoder) < FILLER
        and not _is_in_words(question.text, [draft])
        and _closest(question.text, lines, encoder) < SURE_SIMILARITY
    )


def _closest(text: str, others: Sequence[str], encoder: Encoder) -> float:
    own, *rest = text_vectors([text, *others], encoder)
    return float(rescaled(np.array(rest) @ own, encoder).max())


def names_a_rival(message: Message, used: Match, matches: Sequence[Match]) -> bool:
    """Whether the message has a word that another close answer is about, and that this one never mentions.

    In "Can I return my kettle?", the product draws the search to the kettle's guide, and "return" tells.
    """
    asked = _stems(" ".join(content_words(message.text))) - _stems(f"{used.answer.title} {used.answer.text}")
    rivals = [match.answer for match in matches if match.share >= RIVAL_SHARE]
    return any(asked & _stems(rival.title) & _stems(rival.text) for rival in rivals)


def names_another_code(message: str, answer: str) -> bool:
    """Whether it has a code of the kind that the answer lists, and the answer lacks that one.

    >>> names_another_code("It shows E15", "E01 is heat"), names_another_code("Order B12", "E01 is heat")
    (True, False)
    """
    asked, listed = ({code.upper() for code in _CODE.findall(text)} for text in (message, answer))
    shapes = {re.sub(r"\d", "0", code) for code in listed}
    return asked.isdisjoint(listed) and any(re.sub(r"\d", "0", code) in shapes for code in asked)


def _stems(text: str) -> set[str]:
    return set(stems(text, "en"))


def _is_in_words(part: str, answered: Sequence[str]) -> bool:
    """Whether most of its longer words are there: one vector of a long draft hides what a sentence says."""
    longer = {stem for stem in stems(part, "en") if len(stem) > 4}
    return 2 * len(longer.intersection(stems(" ".join(answered), "en"))) > len(longer)


def _has_another_answer(matches: Sequence[Match], answer_ids: Collection[str]) -> bool:
    if not matches or matches[0].share < SURE_SHARE or matches[0].similarity < SURE_SIMILARITY:
        return False
    return all(match.answer.id not in answer_ids or match.share < 1 - SURE_SHARE for match in matches)

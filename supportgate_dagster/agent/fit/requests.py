"""Finds a request in a message that its draft leaves unanswered."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.words import stems
from supportgate_dagster.knowledge.similarity import rescaled
from supportgate_dagster.knowledge.vectors import text_vectors
from supportgate_dagster.models.encoder import Encoder

Search = Callable[[Message], Sequence[Match]]

MAX_PARTS = 8
UNRELATED = 0.3  # a part less similar than this to the draft, and to the part that it answers, is apart
SURE_SHARE, SURE_SIMILARITY = 0.6, 0.45  # an answer that matches a part this well is that part's own
RIVAL_SHARE = 0.1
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

_ASKS = r"(?:how|what|where|when|why|which|who|can|could|would|will|do|does|is|are|please)\b"
_TURNS = (
    r"(?:also|plus|additionally|separately|second(?:ly)?|by the way|btw|(?:one|an)\s?(?:other|more) \w+)\b"
)
_CLAUSE = re.compile(
    rf"(?i)[,;]? (?:and|&) (?={_TURNS}|{_ASKS} (?:i|you|we|my|do|does|can|is|are|long|much)\b)"
    rf"|[,;] (?={_TURNS})"
)
_NEW_TOPIC = re.compile(rf"(?i)^\W*(?:(?:and|oh),? )*{_TURNS}|\b(?:i|i'd|i’d|we|you) (?:would )?also\b")
_REFERS_BACK = re.compile(r"(?i)\b(?:it(?! (?:possible|takes?)\b)|this|that|they|them|those)\b")
_REQUEST = re.compile(
    rf"(?i)[?？؟]|^\W*(?:\d\W+)?{_ASKS}|\b(?:i|we)(?:['’]d| would)? (?:need|want|like) to\b|\bplease \w"
)


def unanswered_request(
    message: Message, answered: Sequence[str], encoder: Encoder, answer_id: str | None, search: Search | None
) -> str | None:
    """`answered` is the draft and the title of its source. `search` finds approved answers."""
    parts = [part for sentence in split_sentences(plain(message.text)) for part in _CLAUSE.split(sentence)]
    parts = [part for part in parts if len(part) >= 12 or not part.isascii()]
    asks = [bool(_REQUEST.search(part) or _NEW_TOPIC.search(part)) for part in parts]
    kept = sorted(sorted(range(len(parts)), key=lambda row: not asks[row])[:MAX_PARTS])
    if len(kept) < 2:
        return None
    parts, asks = [parts[row] for row in kept], [asks[row] for row in kept]
    vectors = text_vectors(parts, encoder)
    to_draft = rescaled(vectors @ text_vectors([text[:1000] for text in answered], encoder).T, encoder).max(
        axis=1
    )
    to_filler = rescaled(vectors @ encoder.encode(FILLERS).T, encoder).max(axis=1)
    main = int(np.argmax(to_draft))
    to_main = rescaled(vectors @ vectors[main], encoder)
    turns_later = [any(map(_NEW_TOPIC.search, parts[row + 1 : row + 2])) for row in range(len(parts))]
    for row, part in enumerate(parts):
        if row == main or to_filler[row] >= FILLER:
            continue
        is_request, is_apart = asks[row] or turns_later[row], max(to_draft[row], to_main[row]) < UNRELATED
        goes_on = row > 0 and _REFERS_BACK.search(part) and not _NEW_TOPIC.search(part)
        if is_request and is_apart and not goes_on and not _is_in_words(part, answered):
            return part
        if (is_request or is_apart) and search and _has_another_answer(search(Message(part)), answer_id):
            return part
    return None


def names_a_rival(message: Message, used: Match, matches: Sequence[Match]) -> bool:
    """Whether the message has a word that another close answer is about, and that this one never mentions.

    In "Can I return my kettle?", the product draws the search to the kettle's guide, and "return" tells.
    """
    asked = _stems(" ".join(content_words(message.text))) - _stems(f"{used.answer.title} {used.answer.text}")
    rivals = [match.answer for match in matches if match.share >= RIVAL_SHARE]
    return any(asked & _stems(rival.title) & _stems(rival.text) for rival in rivals)


def _stems(text: str) -> set[str]:
    return set(stems(text, "en"))


def _is_in_words(part: str, answered: Sequence[str]) -> bool:
    """Whether most of its longer words are there: one vector of a long draft hides what a sentence says."""
    longer = {stem for stem in stems(part, "en") if len(stem) > 4}
    return 2 * len(longer.intersection(stems(" ".join(answered), "en"))) > len(longer)


def _has_another_answer(matches: Sequence[Match], answer_id: str | None) -> bool:
    if not matches or matches[0].share < SURE_SHARE or matches[0].similarity < SURE_SIMILARITY:
        return False
    return all(match.answer.id != answer_id or match.share < 1 - SURE_SHARE for match in matches)

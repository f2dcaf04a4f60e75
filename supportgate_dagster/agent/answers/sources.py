"""Which approved answers a language model is shown for a message, and how much of each."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from supportgate_dagster.agent.answers.questions import REQUEST, clauses_of
from supportgate_dagster.agent.replies.purpose import is_pleasantry
from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.sections import sections_of
from supportgate_dagster.models.prompts import size_of

MOST_ANSWERS, MOST_PARTS = 10, 6
# What a part's best answer counts for, beside 1 for that of the whole message.
QUESTION_WEIGHT, STATEMENT_WEIGHT = 0.8, 0.4
ON_A_SUBJECT = 0.4  # a part whose best answer is less similar asks for nothing that the answers cover
SURE = 0.5  # the chance that a part asks for this very answer
NEARBY, INTRODUCTION = 0.3, 0.2  # what a section gains by its place, beside 1 for the best match of words
GAP = "\n\n[…]\n\n"


@dataclass(frozen=True)
class Source:
    """An answer that a model may be shown."""

    match: Match
    weight: float  # from 0 to 1, by its best rank for the message or for a part of it
    closest: tuple[str, ...]  # the excerpts that the searches chose
    asked: str  # the message, or the part that found it


class _Headed(NamedTuple):
    body: str
    text: str  # under its heading
    words: frozenset[str]


def find_sources(message: Message, search: Callable[[Message], Sequence[Match]]) -> list[Source]:
    """The most promising first. Each part of the message is searched too, since one search for two
    questions may find only the first. A withdrawn answer is listed where a question surely asks for it."""
    searches = [(message.text, 1.0, search(message))]
    for part in _parts(message.text):
        found, asks = search(Message(part)), REQUEST.search(part)
        if not found or found[0].similarity < ON_A_SUBJECT:
            continue
        if not found[0].withdrawn or (asks and found[0].share >= SURE):
            searches.append((part, QUESTION_WEIGHT if asks else STATEMENT_WEIGHT, found))
    ranked = [
        Source(match, weight / rank, (match.section.text,), asked)
        for asked, weight, found in searches
        for rank, match in enumerate(found, start=1)
    ]
    sources: dict[str, Source] = {}
    for source in sorted(ranked, key=lambda each: -each.weight):
        best = sources.setdefault(key := source.match.answer.key, source)
        if source is not best and source.weight >= QUESTION_WEIGHT:
            sources[key] = replace(best, closest=(*best.closest, *source.closest))
    return list(sources.values())[:MOST_ANSWERS]


def _parts(text: str) -> list[str]:
    parts = [plain(clause) for clause in clauses_of(text)]
    telling = [part for part in parts if len(content_words(part)) >= 2 and not is_pleasantry(part)]
    return sorted(telling, key=lambda part: not REQUEST.search(part))[:MOST_PARTS] if len(parts) > 1 else []


def excerpts(sources: Sequence[Source], room: int, frame: Callable[[Match], int]) -> list[tuple[Match, str]]:
    """The text to show of each source, within `room` bytes. `frame` is what its title and link take.

    Each first gets a share by its weight, and passes on what it does not need. What is then left goes to
    the best ones that are not yet whole. The first has its closest section whatever the room.
    """
    texts, sizes = [""] * len(sources), [0] * len(sources)
    claims = [source.weight**2 for source in sources]
    for is_leftover in (False, True):
        for place, source in enumerate(sources):
            free = room - sum(sizes) + sizes[place]
            allowed = free if is_leftover else free * claims[place] / sum(claims[place:])
            text = _within(source, allowed - frame(source.match))
            texts[place] = text or (source.closest[0] if place == 0 else "")
            sizes[place] = size_of(texts[place]) + frame(source.match) if texts[place] else 0
    return [(source.match, text) for source, text in zip(sources, texts, strict=True) if text]


def _within(source: Source, room: float) -> str:
    """The whole answer, or else its best sections in their own order, or nothing if not even one fits."""
    if size_of(whole := source.match.answer.text) <= room:
        return whole
    sections, kept = _sections(source.match.answer), list[int]()
    for row in _best_first(source, sections):
        if (size := size_of(sections[row].text + GAP)) <= room:
            kept.append(row)
            room -= size
        elif not kept:
            return ""
    pieces = [(GAP if row and row - 1 not in kept else "\n\n") + sections[row].text for row in sorted(kept)]
    return ("".join(pieces) + (GAP if len(sections) - 1 not in kept else "")).strip()


def _best_first(source: Source, sections: Sequence[_Headed]) -> list[int]:
    """Those that the search chose; then by the words that few other sections have, and by their place."""
    rows, asked = range(len(sections)), content_words(source.asked)
    chosen = [row for row in rows if any(sections[row].body in text for text in source.closest)]
    spread = Counter(word for each in sections for word in each.words & asked)
    matched = [sum(sorted(1 / spread[word] for word in each.words & asked)) for each in sections]
    best = max(matched) or 1

    def merit(row: int) -> float:
        distance = min((abs(row - each) for each in chosen), default=len(sections))
        return matched[row] / best + NEARBY / max(distance, 1) + INTRODUCTION * (row == 0)

    return sorted(rows, key=lambda row: (row not in chosen, -merit(row)))


@lru_cache(maxsize=256)
def _sections(answer: ApprovedAnswer) -> list[_Headed]:
    texts = [(each.text, f"{each.heading}\n{each.text}".strip()) for each in sections_of(answer)]
    return [_Headed(body, text, content_words(text)) for body, text in texts]

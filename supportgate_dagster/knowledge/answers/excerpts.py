"""The part of an article that answers a question: the sections that it asks for, and those they depend on."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby

import numpy as np

from supportgate_dagster.knowledge.answers.sections import Section, is_question
from supportgate_dagster.knowledge.answers.words import stem_set

# What a section gains, in log odds. The words are those that tell it from the article's other sections.
SIMILARITY, TEXT_WORDS, HEADING_WORDS, LOG_LENGTH = 13.5, 2.5, 3.0, 0.7
STEPS, STEPS_ASKED_FOR = 0.5, 2.5
LIKELY = 0.15  # a further section with this chance of being the one asked for is sent too
REPLY_CHARS = 2400  # the likeliest section is sent whatever its length, and others while there is room
SHORT_CHARS, FEW_SECTIONS = 500, 3  # an article within both is sent whole, unless it is a list of questions
BRIEF_CHARS = 600  # an introduction up to this length goes with what it introduces
TAB_WORDS = 3
IN_PROSE = 0.7  # what steps count for where they are not numbered
NAMING = 0.2  # a word with less weight than this names no heading or row

_HOW = re.compile(r"(?i)\b(?:how (?:do|can|to|should|would|does one|i)|where|way to|steps|instructions)\b")
_WANTS = re.compile(r"(?i)\b(?:can (?:i|we)|is it possible|(?:want|need|like|trying) to)\b")
_SECOND_STEP = re.compile(r"(?m)^ *(?:[^\W\d]+ )?2[.):] ")
_A_STEP = re.compile(r"(?im)(?:^|[.:,] |- )(?:go to|tap|click|select|open|choose|press)\b| > ")
_ROW = re.compile(r"- (?:[^:;]{1,40}: )?([^;]{1,60}); [^:;]{1,60}: .*")
_INTRODUCES = re.compile(r"(?i)\W*(?:overview|introduction|summary|about this \w+)\W*")
_REQUIRES = re.compile(
    r"(?i)\W*(?:pre-?requisites?|requirements?|permissions?|before you \w+(?: started)?|who can \w.*"
    r"|what you(?:['’]ll| will)? need)\W*"
)
_QUALIFIES = re.compile(r"(?i)\W*(?:please note|notes?|important|warning|caution|exceptions?)\W*")
_PROCEDURE = re.compile(r"(?i)\W*(?:steps|instructions|procedure)\W*")
# In a reply there is no page, and no picture.
_ABOUT_THE_PAGE = re.compile(
    r"(?im)(?:^|(?<=\.) )(?:in )?this (?:article|guide|document|topic),? (?:(?:you |we )?will |you['’]ll )?"
    r"(?:explain|describe|walk|cover|outline|show|learn|guide|discuss|provide|help)[^.:\n\d]*\.(?= |$)"
    r"|,? as (?:shown|seen|illustrated) in the (?:\w+ )?(?:image|screenshot|picture|gif)(?: below| above)?"
)


def excerpt(
    similarities: Mapping[Section, float], question: str, words: Mapping[str, float], language: str
) -> tuple[Section, float]:
    """The excerpt, and the chance that it holds the section asked for.

    `similarities` has the article's sections in order, and `words` weighs the question's stems.
    """
    sections, named = list(similarities), {word for word, weight in words.items() if weight >= NAMING}
    is_short = len(sections) <= FEW_SECTIONS and sum(len(each.text) for each in sections) <= SHORT_CHARS
    if len(sections) == 1 or (is_short and sum(map(_is_entry, sections)) < 2):
        kept = [sections[row] for row in _best_named(range(len(sections)), sections, named, language)]
        return Section("", _with_rows_asked_for(_joined(kept, language), named, language)), 1.0
    asks_how = 1.0 if _HOW.search(question) else 0.5 if _WANTS.search(question) else 0.0
    chances = _chances(similarities, asks_how, words, language)
    best, *others = np.argsort(-chances, kind="stable").tolist()
    likely = [best, *_tabs(best, sections), *(row for row in others if chances[row] >= LIKELY)]
    best, *others = _best_named(likely, sections, named, language)
    chosen = _with_context(best, sections)
    for row in others:
        more = chosen | _with_context(row, sections)
        if sum(len(sections[each].text) for each in more) <= REPLY_CHARS:
            chosen = more
    text = _with_rows_asked_for(_joined([sections[row] for row in sorted(chosen)], language), named, language)
    return Section(sections[best].heading, text), float(chances[sorted(chosen)].sum())


def _chances(
    similarities: Mapping[Section, float], asks_how: float, words: Mapping[str, float], language: str
) -> np.ndarray:
    texts = [stem_set(f"{section.heading}\n{section.text}", language) for section in similarities]
    counts = {word: sum(word in text for text in texts) for word in words}
    telling = {
        word: words[word] * math.log((len(texts) + 1) / (count + 0.5))
        for word, count in counts.items()
        if count
    }

    def covered(stems: frozenset[str]) -> float:
        return sum(weight for word, weight in telling.items() if word in stems) / (sum(telling.values()) + 2)

    merits = np.array(
        [
            SIMILARITY * similarity
            + TEXT_WORDS * covered(text)
            + HEADING_WORDS * covered(stem_set(section.heading, language))
            + LOG_LENGTH * math.log(np.clip(len(section.text), 150, 1500))
            + (STEPS + STEPS_ASKED_FOR * asks_how)
            * (_has_steps(section) or IN_PROSE * _is_instruction(section))
            for (section, similarity), text in zip(similarities.items(), texts, strict=True)
        ]
    )
    weights = np.exp(merits - merits.max())
    return np.asarray(weights / weights.sum())


def _with_context(row: int, sections: Sequence[Section]) -> set[int]:
    """A section with what leads up to it, what it announces, and the note that follows it."""
    rows = {row, *_announced(row, sections)}
    after = max(rows) + 1
    if after < len(sections) and _is(_QUALIFIES, sections[after]):
        rows.add(after)
    return rows.union(*(_leading_up_to(each, sections) for each in rows))


def _announced(row: int, sections: Sequence[Section]) -> Iterator[int]:
    """What a section only introduces or lists the conditions for, if that is not too long to send."""
    own, later = sections[row], range(row + 1, len(sections))
    if _is(_REQUIRES, own):
        yield from later[:1]
    elif own.path and not _has_steps(own) and (len(own.text) <= BRIEF_CHARS / 2 or own.text.endswith(":")):
        below = [each for each in later if sections[each].path[: len(own.path)] == own.path]
        if sum(len(sections[each].text) for each in below) <= REPLY_CHARS:
            yield from below
    else:
        yield from (each for each in later[:2] if _is(_PROCEDURE, sections[each]) and own.path)


def _leading_up_to(row: int, sections: Sequence[Section]) -> Iterator[int]:
    own = sections[row]
    if _is_entry(own):
        return
    is_first = all(_is_preface(each) or _is_above(each, own) for each in sections[:row])
    for earlier, section in enumerate(sections[:row]):
        if _is(_REQUIRES, section):
            scope = () if _is(_INTRODUCES, Section("\n".join(section.path[:-1]), "")) else section.path[:-1]
            if _has_steps(own) and own.path[: len(scope)] == scope:
                yield earlier
        elif len(section.text) <= BRIEF_CHARS and (
            is_first if _is_preface(section) else _is_above(section, own)
        ):
            yield earlier


def _tabs(row: int, sections: Sequence[Section]) -> list[int]:
    """The steps for the web, iOS and Android, or for each plan: side by side, under short labels."""
    tabs = [
        each
        for each, section in enumerate(sections)
        if section.path and section.path[:-1] == sections[row].path[:-1] and _has_steps(section)
    ]
    are_short = all(len(sections[each].path[-1].split()) <= TAB_WORDS for each in tabs)
    return tabs if row in tabs and are_short else []


def _best_named(
    rows: Sequence[int], sections: Sequence[Section], named: Set[str], language: str
) -> list[int]:
    """Of "Turn it on" and "Turn it off", or of "iOS" and "Android", the question may name one."""
    names = {row: named & stem_set(sections[row].heading, language) for row in rows}
    rivals = [row for row in rows if _is_instruction(sections[row]) and not _is_preface(sections[row])]
    return [row for row in rows if row not in rivals or not any(names[row] < names[each] for each in rivals)]


def _with_rows_asked_for(text: str, named: Set[str], language: str) -> str:
    """Of a table, only the rows whose labels the question names in full, if there are any."""
    kept: list[str] = []
    for is_table, run in groupby(text.split("\n"), lambda line: bool(_ROW.fullmatch(line))):
        lines = list(run)
        if is_table:
            labels = [stem_set(_ROW.sub(r"\1", line), language) for line in lines]
            asked = [label for label in labels if label and label <= named]
            # Another row may speak of the one that was asked for.
            lines = [
                line for line in lines if any(each <= stem_set(line, language) for each in asked)
            ] or lines
        kept += lines
    return "\n".join(kept)


def _joined(sections: Sequence[Section], language: str) -> str:
    parts, shown = [], set[str]()
    for section in sections:
        label = section.path[-1] if section.path else ""
        text = _ABOUT_THE_PAGE.sub("", section.text).strip() if section.path or sections[1:] else section.text
        if section.heading not in shown and _needs_label(section, len(sections) > 1, language):
            parts.append(f"{label}{':' if label[-1].isalnum() or label[-1] == ')' else ''}\n{text}")
        else:
            parts.append(text)
        shown.add(section.heading)
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(parts)).strip() or sections[0].text


def _needs_label(section: Section, has_neighbours: bool, language: str) -> bool:
    """A heading is left out where the first line says the same. "Yes" needs its question."""
    if not section.path or _is(_INTRODUCES, section):
        return False
    if _is_entry(section):
        return has_neighbours or starts_with_yes_or_no(section.text)
    first_line = section.text.partition("\n")[0]
    named = {stem for stem in stem_set(section.path[-1], language) if len(stem) > 2}
    # After another section, only a line such as "To delete it:" shows that something else begins.
    return not named <= stem_set(first_line, language) or (has_neighbours and not first_line.endswith(":"))


def starts_with_yes_or_no(text: str) -> bool:
    return bool(re.match(r"(?i)(?:yes|no|ja|nein|nee|oui|non|s[íì]|sim|não)\s*[.,!–—-]", text))


def _has_steps(section: Section) -> bool:
    return bool(_SECOND_STEP.search(section.text))


def _is_instruction(section: Section) -> bool:
    return _has_steps(section) or bool(_A_STEP.search(section.text))


def _is_entry(section: Section) -> bool:
    """One question of a list, whose answer stands by itself."""
    return bool(section.path) and is_question(section.path[-1]) and not _is(_REQUIRES, section)


def _is_preface(section: Section) -> bool:
    return not section.path or _is(_INTRODUCES, section) or _is(_REQUIRES, section)


def _is_above(section: Section, other: Section) -> bool:
    return len(section.path) < len(other.path) and other.path[: len(section.path)] == section.path


def _is(kind: re.Pattern[str], section: Section) -> bool:
    return bool(section.path and kind.fullmatch(section.path[-1]))

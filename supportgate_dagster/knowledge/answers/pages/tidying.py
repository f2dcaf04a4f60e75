"""Mends the lines of one page: its captions, headings, steps, title and lists of links."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from supportgate_dagster.knowledge.answers.pages.lines import Line, comparable
from supportgate_dagster.knowledge.answers.pages.links import is_article, is_on_site

LABEL_WORDS, HEADING_WORDS, CAPTION_WORDS = 5, 14, 25
WRAPPED_CHARS = 60  # a shorter line was ended on purpose
TITLE_LINES = 30  # how far down a page its title may stand
INDEX_LINKS = 12  # more than a list of further reading has
INDEX_WORDS = 25  # the most that a page of links says besides them

_TYPED_ITEM = re.compile(r"(?:(\d{1,2})[.)]|[•●▪◦·]) +(?=\S)")
_LEAD_IN = re.compile(
    r"(?i)(?:^|\. )(?:to|if|on|for|in|from|with|using|or)\b"
    r"|\b(?:follow\w*|steps|below|also|instead|alternative\w*)\b"
)
_FIGURE = re.compile(r"(?i)(?:fig(?:ure|\.)?|image|screenshot) ?\d*[:.] ")
_PICTURE_NAME = re.compile(r"(?i)(?:\S+|(?:screen ?shot|image) .{,40})\.(?:png|jpe?g|gif|webp|svg)")


def tidied(lines: Sequence[Line], url: str | None) -> list[Line]:
    kept = _unwrapped(_without_captions(lines))
    _find_headings(kept)
    _find_typed_items(kept)
    kept = _without_contents(kept)
    _join_steps(kept)
    return kept if is_index(kept, url) else _without_further_reading(_without_link_sections(kept, url), url)


def is_index(lines: Sequence[Line], url: str | None) -> bool:
    """Whether it does no more than lead to other pages."""
    linked = [at for at, line in enumerate(lines) if _leads_on(line, url) and line.links[0][0] != "#"]
    others = [line for line in lines if not line.level and not _leads_on(line, url)]
    words = sum(len(line.text.split()) for line in others)
    if len(linked) < 2 or words > INDEX_WORDS or any(line.is_item for line in others):
        return False
    # A short answer may be followed by a few links under a label of their own.
    is_answer = any(line.text.endswith((".", "!")) for line in others) and _is_label(lines[linked[0] - 1])
    return len(linked) >= INDEX_LINKS or (words <= 4 * len(linked) and not is_answer)


def titled(lines: Sequence[Line], given: str | None) -> tuple[str | None, list[Line]]:
    """The page's title, and its lines from there on. `given` is the title that its fields state."""
    stated, found = comparable(given or ""), None
    is_alone = sum(line.level == 1 for line in lines) == 1
    for at, line in enumerate([line for line in lines if line.text][:TITLE_LINES]):
        own = comparable(line.text)
        is_alike = bool(own and stated) and (own.startswith(stated) or stated.startswith(own))
        is_same = is_alike and own == stated and (line.level or (not at and len(lines) > 1))
        if is_same or (line.level == 1 and (is_alike or (is_alone and not at) or not given)):
            found = line
        is_content = line.text[-1] in ".:" or len(line.text.split()) > HEADING_WORDS
        if line.level or (is_content and not line.links and not line.in_callout):
            break
    if not found:
        return given, [line for line in lines if line.level != 1 or comparable(line.text) != stated]
    below = list(lines[next(at for at, line in enumerate(lines) if line is found) + 1 :])
    # A stated title may be cut short, or have the site's name after it.
    is_cut = (given or "").endswith(("...", "…")) and comparable(found.text).startswith(stated)
    has_suffix = re.match(rf"{re.escape(found.text)} [|·–—-] ", given or "")
    title = found.text if is_cut or has_suffix or not given else given
    # An export that takes every top-level heading for the title runs them together.
    others = "".join(line.text for line in below if line.level == 1).split()
    if others:
        title = re.sub(r"(?<=\S)\s+" + r"\s*".join(map(re.escape, "".join(others))) + "$", "", title)
    if below and comparable(below[0].text) == comparable(title) and len(below) > 1:
        del below[0]
    return title, below


def _without_captions(lines: Sequence[Line]) -> list[Line]:
    kept = []
    for above, line in pairwise([Line(), *lines]):
        is_set_apart = (
            line.italic
            or _FIGURE.match(line.text)
            or comparable(line.text) == comparable(above.picture or "")
        )
        is_caption = above.picture is not None and is_set_apart and len(line.text.split()) <= CAPTION_WORDS
        may_go = not (line.is_item or line.is_note or line.level or line.code)
        if not (line.text and may_go and (is_caption or _PICTURE_NAME.fullmatch(line.text))):
            kept.append(line)
    return kept


def _unwrapped(lines: Sequence[Line]) -> list[Line]:
    """Joins a sentence that its author's editor wrapped."""
    kept: list[Line] = []
    for above, line in pairwise([Line(), *lines]):
        is_open = len(above.text) >= WRAPPED_CHARS and above.text[-1] not in ".:!?" and not above.bold
        is_own_line = re.match(r"[\w ]{1,30}: ", line.text) or _TYPED_ITEM.match(line.text) or line.links
        if line.follows_break and is_open and not is_own_line:
            kept[-1] = replace(kept[-1], text=f"{kept[-1].text} {line.text}", links=())
        else:
            kept.append(line)
    return kept


def _find_headings(lines: Sequence[Line]) -> None:
    """A line that is wholly bold is a heading if it is a question or a short name, with text below it."""
    level, is_under_name = 1, False
    for line, below in pairwise(line for line in lines if line.text):
        if line.level:
            level, is_under_name = line.level, False
        if line.level or not line.bold or line.depth or line.links or line.is_note or below.level:
            continue
        is_question, words = line.text.endswith(("?", "？")), len(line.text.split())
        is_name = line.text[-1] not in ".!,。" and words <= (
            LABEL_WORDS if line.text[-1] == ":" else HEADING_WORDS
        )
        if is_question or (is_name and not line.follows_break):
            line.level = level + 1 + (is_question and is_under_name)
            line.text, line.follows_break, below.follows_break = line.text.rstrip(": "), False, False
            is_under_name |= not is_question


def _find_typed_items(lines: Sequence[Line]) -> None:
    for line in lines:
        if not (line.level or line.is_item or line.code) and (typed := _TYPED_ITEM.match(line.text)):
            line.text, line.depth = line.text[typed.end() :], line.depth + 1
            line.number, line.bullet = int(typed[1]) if typed[1] else None, not typed[1]
            line.opens_list = line.number == 1 and not line.follows_break


def _join_steps(lines: Sequence[Line]) -> None:
    """A list that a picture or a note interrupts goes on counting, and what is between is the step's."""
    last: dict[int, tuple[int, int]] = {}  # at each depth, the last step's place and number
    for at, line in enumerate(lines):
        if line.level:
            last.clear()
        if not line.is_item:
            continue
        last = {depth: step for depth, step in last.items() if depth <= line.depth}
        if line.number is None:
            continue
        if line.depth in last:
            place, number = last[line.depth]
            between = lines[place + 1 : at]
            if not line.opens_list or line.number == number + 1 or _only_interrupts(between, line.depth):
                line.number, line.opens_list = number + 1, False
                _put_under_step(between, line.depth)
        last[line.depth] = at, line.number


def _outside(between: Sequence[Line], depth: int) -> list[Line]:
    """From the first line that is not within the step."""
    starts = (at for at, line in enumerate(between) if line.text and line.depth - line.is_item < depth)
    return [line for line in between[next(starts, len(between)) :] if line.text]


def _only_interrupts(between: Sequence[Line], depth: int) -> bool:
    outside = _outside(between, depth)
    if outside and outside[-1].text.endswith(":"):  # it introduces another list
        return False
    prose = [line.text for line in outside if not (line.is_note or line.code or line.depth >= depth)]
    return not prose or (len(prose) == 1 and prose[0].endswith(".") and not _LEAD_IN.search(prose[0]))


def _put_under_step(between: Sequence[Line], depth: int) -> None:
    for line in _outside(between, depth):
        line.depth += 1


def _without_contents(lines: Sequence[Line]) -> list[Line]:
    """Without a table of contents: lines at the top that each name or link to a heading below. Such lines
    under a heading or after a sentence, as in "You can pay in two ways:", are part of the answer."""
    headings = {comparable(line.text): at for at, line in enumerate(lines) if line.level}

    def is_entry(at: int) -> bool:
        line = lines[at]
        is_anchor = bool(line.links) and all(link.startswith("#") for link in line.links)
        names = comparable(re.sub(r"\(http\S+\)$", "", line.text))
        may_name = line.links or line.number is None
        return not line.level and (is_anchor or bool(may_name and headings.get(names, -1) > at))

    kept: list[Line] = []
    for are_entries, places in groupby((at for at, line in enumerate(lines) if line.text), is_entry):
        run = [lines[at] for at in places]
        has_label = bool(kept) and _is_label(kept[-1])
        is_at_top = not any(line.level for line in kept[: len(kept) - has_label])
        are_links = all(line.links for line in run)
        is_introduced = bool(kept) and not has_label and kept[-1].text.endswith(":")
        stands_alone = (are_links and not is_introduced) or not kept
        if are_entries and is_at_top and len(run) > 1 and (has_label or stands_alone):
            del kept[len(kept) - has_label :]
        elif not (are_entries and are_links and len(run) == 1 and not run[0].is_item):  # "Back to top"
            kept += run
    return kept


def _is_label(line: Line) -> bool:
    return not line.depth and len(line.text.split()) <= LABEL_WORDS and not line.text.endswith((".", "?"))


def _leads_on(line: Line, url: str | None) -> bool:
    return bool(line.links) and all(is_on_site(link, url) for link in line.links)


def _without_link_sections(lines: list[Line], url: str | None) -> list[Line]:
    """Without the sections that only list other articles. In the last, an item may say a little more."""

    def cites(line: Line) -> bool:
        addresses = re.findall(r"https?://\S+", line.text)
        is_short = len(line.text.split()) <= HEADING_WORDS + len(addresses)
        return line.bullet and is_short and any(is_article(address, url) for address in addresses)

    kept: list[Line] = []
    starts = [at for at, line in enumerate(lines) if line.level and at]
    for start, end in pairwise([0, *starts, len(lines)]):
        below = lines[start + 1 : end]
        linked = [line for line in below if line.links and is_article(line.links[0], url) and not line.number]
        is_last_list = end == len(lines) and all(line.bullet for line in below)
        only_lists = len(below) > 1 and (
            len(linked) == len(below)
            or (is_last_list and all(line.links or cites(line) for line in below) and any(map(cites, below)))
        )
        if not (start and only_lists and _is_label(lines[start])):
            kept += lines[start:end]
    return kept


def _without_further_reading(lines: list[Line], url: str | None) -> list[Line]:
    """Without a closing list of the site's other pages, and its label."""
    end = len(lines)
    while end and _leads_on(lines[end - 1], url) and lines[end - 1].number is None:
        end -= 1
    targets = [link for line in lines[end:] for link in line.links]
    are_articles = len(targets) > 1 or any(is_article(link, url) for link in targets)
    has_text = any(not line.level for line in lines[: max(end - 1, 0)])
    if are_articles and has_text and _is_label(lines[end - 1]):
        return _without_further_reading(lines[: end - 1], url)
    return lines

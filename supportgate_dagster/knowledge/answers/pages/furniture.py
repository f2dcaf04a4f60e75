"""Removes what a site puts around every article: dates, bylines, breadcrumbs and requests for feedback.

It is found by recurring at the top or the foot of many pages. Steps and prerequisites recur too, so a step
always stays, and so does a sentence at the top of a page.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import DATE_WORD, day_of, has_a_day
from supportgate_dagster.knowledge.answers.pages.lines import comparable

TOP_LINES, FOOT_LINES = 8, 30
MIN_PAGES = 3
MANY, MOST = 0.2, 0.6  # shares of a site's pages. What could be an article's own words must be on most
SENTENCE_PAGES = 8  # for a closing sentence with no label above it
LABEL_WORDS, SHORT_WORDS = 4, 16

_ADDRESS = re.compile(r" ?\(?https?://\S+")
_ITEM = re.compile(r"\s|- |\d+\. ")
_TRAIL = re.compile(r"([^>›»/→]{1,40})(?:\s[>›»/→]\s[^>›»/→]+)+")
_VARYING = re.compile(rf"(?i)\d+|\b(?:{DATE_WORD})\b")
_DATED = re.compile(r"(?i)\b(?:ago|yesterday|today|this week)\b|©")
_NAMES = re.compile(r"(?<=\b[Bb]y )(?:[A-ZÀ-Þ][\w.'’-]* ?)+|(?<=^Author: ).*")
_SITE_NAME = re.compile(r" [|·–—:-] (?!.* [|·–—:-] ).+$")


def without_furniture(pages: Sequence[ApprovedAnswer]) -> list[ApprovedAnswer]:
    """`pages` are of one site and one language."""
    site = _Site(pages)
    return [site.cleared(page) for page in pages]


class _Site:
    def __init__(self, pages: Sequence[ApprovedAnswer]) -> None:
        texts = {page.text: _filled(page.text) for page in pages}.values()  # copies of a page count once
        self.many, self.most = (max(MIN_PAGES, share * len(texts)) for share in (MANY, MOST))
        self.tops = _count(rows[:TOP_LINES] for rows in texts)
        self.feet = _count(rows[-FOOT_LINES:] for rows in texts)
        self.suffixes = Counter(_suffix(page.title) for page in pages)
        titles = {comparable(self.title(page)) for page in pages}
        # The labels under which pages name other pages.
        self.signposts = _count(
            [label for label, (_, row) in pairwise(rows[-FOOT_LINES:]) if _names_a_page(row, titles)]
            for rows in texts
        )

    def title(self, page: ApprovedAnswer) -> str:
        suffix = _suffix(page.title)
        return page.title.removesuffix(suffix) if self.suffixes[suffix] >= self.most else page.title

    def cleared(self, page: ApprovedAnswer) -> ApprovedAnswer:
        rows = _filled(page.text)
        foot = self.foot(rows)
        dropped = {at for at, _ in [*self.top(rows, self.title(page)), *foot]}
        if all(at in dropped or row.startswith("#") for at, row in rows):
            dropped = set()
        kept = "\n".join(row for at, row in enumerate(page.text.split("\n")) if at not in dropped)
        days = [day for at, row in rows if at in dropped and _is_stamp(row) and (day := day_of(row))]
        return replace(
            page,
            title=self.title(page),
            text=re.sub(r"\n{3,}", "\n\n", kept).strip("\n") if dropped else page.text,
            updated_at=page.updated_at or max(days, default=None),
        )

    def top(self, rows: Sequence[tuple[int, str]], title: str) -> list[tuple[int, str]]:
        found, has_begun = [], False
        for at, row in rows[:TOP_LINES]:
            pages, is_item = self.tops[_shape(row)], bool(_ITEM.match(row))
            if _is_stamp(row):
                is_furniture = pages >= self.many and not (has_begun and is_item)
            else:
                has_begun |= is_item or row.startswith("#")
                is_label = not _is_sentence(row) and not row.endswith(("?", ":")) and ": " not in row
                needed = self.many if _TRAIL.fullmatch(row) or _NAMES.search(row) else self.most
                recurs = pages >= needed and (is_label or row.startswith("Author: "))
                is_furniture = not has_begun and (recurs or comparable(row) == comparable(title))
            if is_furniture:
                found.append((at, row))
        return found

    def foot(self, rows: Sequence[tuple[int, str]]) -> Sequence[tuple[int, str]]:
        """From the highest recurring label below which there is nothing of the article's own."""
        start = len(rows)
        for place in reversed(range(max(len(rows) - FOOT_LINES, 1), len(rows))):
            row = rows[place][1]
            pages, below = self.feet[_shape(row)], [text for _, text in rows[place + 1 : start]]
            if re.match(r"\s|\d+\. ", row) or (row.endswith(".") and (pages < self.many or row[0] == "-")):
                break
            if pages < self.many or row.startswith("- "):
                if row.startswith("#") or len(_ADDRESS.sub("", row).split()) > SHORT_WORDS:
                    break
            elif self.opens_foot(row, below):
                start = place
            elif row.startswith("#"):
                break
        return rows[start:]

    def opens_foot(self, row: str, below: Sequence[str]) -> bool:
        pages = self.feet[_shape(row)]
        if self.signposts[_shape(row)] >= max(self.many, pages * MOST) and not _is_sentence(row):
            return True
        if _is_stamp(row):
            return not below
        if _is_sentence(row) and "?" not in row:
            return not below and pages >= max(SENTENCE_PAGES, self.most) and len(row.split()) > LABEL_WORDS
        # A question may be followed by its buttons or by an offer of help. A heading's list is content.
        may_have_more = "?" in row or not any(each.startswith("- ") for each in below)
        return may_have_more and min(self.feet[_shape(each)] for each in [row, *below]) >= self.most


def _names_a_page(row: str, titles: set[str]) -> bool:
    is_link = row.startswith("- ") and bool(re.search(r"\(https?://\S+\)$", row))
    return is_link or comparable(_ADDRESS.sub("", row)) in titles


def _filled(text: str) -> list[tuple[int, str]]:
    return [(at, row) for at, row in enumerate(text.split("\n")) if row.strip()]


def _count(pages: Iterable[Sequence[tuple[int, str]]]) -> Counter[str]:
    return Counter(shape for rows in pages for shape in {_shape(row) for _, row in rows})


@lru_cache(maxsize=2**15)
def _shape(row: str) -> str:
    """What is left of a line without the parts that differ from page to page.

    >>> _shape("Updated on May 3, 2026 by Ann Lee") == _shape("Updated on June 21, 2025 by Bo")
    True
    """
    row = _ADDRESS.sub("", row).lstrip("# ")
    if trail := _TRAIL.fullmatch(row):
        return f"{comparable(trail[1])} >"
    if len(row.split()) > SHORT_WORDS:
        return comparable(row)
    return comparable(_VARYING.sub(" ", _NAMES.sub("", row))) or re.sub(r"[\w\s,]+", "0", row)


def _is_stamp(row: str) -> bool:
    """Whether it is a date with a few words around it, such as who wrote the page."""
    return bool(has_a_day(row) or _DATED.search(row)) and len(_shape(row).split()) <= LABEL_WORDS + 2


def _is_sentence(row: str) -> bool:
    is_long = len(_shape(row).split()) > LABEL_WORDS
    return not row.startswith("#") and (is_long or row.endswith((".", "!", "。")))


def _suffix(title: str) -> str:
    return found[0] if (found := _SITE_NAME.search(title)) else ""

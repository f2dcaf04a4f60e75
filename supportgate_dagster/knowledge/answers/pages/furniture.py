"""Removes what a site puts around every article: dates, bylines, breadcrumbs and requests for feedback.

It is found by recurring at the top or the foot of many pages. Steps and prerequisites recur too, so a step
always stays, and so does a sentence at the top of a page.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.dates import DATE_WORD, day_of, has_a_day
from supportgate_dagster.knowledge.answers.pages.lines import plain

TOP_LINES, FOOT_LINES = 8, 30
MIN_PAGES, MIN_SHARE = 3, 0.2
SENTENCE_PAGES, SENTENCE_SHARE = 8, 0.7  # for a closing sentence with no label above it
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
        self.enough = max(MIN_PAGES, MIN_SHARE * len(texts))
        self.nearly_all = max(SENTENCE_PAGES, SENTENCE_SHARE * len(texts))
        self.tops = _count(rows[:TOP_LINES] for rows in texts)
        self.feet = _count(rows[-FOOT_LINES:] for rows in texts)
        self.suffixes = Counter(_suffix(page.title) for page in pages)
        self.titles = {plain(page.title) for page in pages} - {""}

    def cleared(self, page: ApprovedAnswer) -> ApprovedAnswer:
        rows = _filled(page.text)
        foot = self.foot(rows)
        dropped = {at for at, _ in [*self.top(rows, page.title), *foot]}
        if all(at in dropped or row.startswith("#") for at, row in rows):
            dropped = set()
        kept = "\n".join(row for at, row in enumerate(page.text.split("\n")) if at not in dropped)
        days = [day for at, row in rows if at in dropped and _is_stamp(row) and (day := day_of(row))]
        is_site_name = self.suffixes[_suffix(page.title)] >= self.nearly_all
        return replace(
            page,
            title=page.title.removesuffix(_suffix(page.title)) if is_site_name else page.title,
            text=re.sub(r"\n{3,}", "\n\n", kept).strip("\n") if dropped else page.text,
            updated_at=page.updated_at or max(days, default=None),
        )

    def top(self, rows: Sequence[tuple[int, str]], title: str) -> list[tuple[int, str]]:
        found = []
        for at, row in rows[:TOP_LINES]:
            is_dated = _is_stamp(row)
            if not is_dated and (_ITEM.match(row) or row.startswith("#")):
                break
            is_label = not _is_sentence(row) and not row.endswith(("?", ":")) and ": " not in row
            recurs = self.tops[_shape(row)] >= self.enough
            if plain(row) == plain(title) or (recurs and (is_dated or is_label or row.startswith("Author"))):
                found.append((at, row))
        return found

    def foot(self, rows: Sequence[tuple[int, str]]) -> Sequence[tuple[int, str]]:
        """From the highest recurring label below which there is nothing of the article's own."""
        start, has_own_lines = len(rows), False
        for place in reversed(range(max(len(rows) - FOOT_LINES, 1), len(rows))):
            row = rows[place][1]
            pages, is_sentence = self.feet[_shape(row)], _is_sentence(row)
            if re.match(r"\s|\d+\. ", row) or (row.startswith("- ") and row.endswith(".")):
                break
            if pages < self.enough:
                # Only the names of other pages may stand here, under a label that recurs.
                if row.endswith((".", ":")) or row.startswith("#") or not self.may_name_a_page(row):
                    break
                has_own_lines = True
            elif row.startswith("- "):
                continue
            elif not is_sentence or "?" in row or _is_stamp(row):
                if has_own_lines and _is_stamp(row):
                    break
                start, has_own_lines = place, False
            elif pages >= self.nearly_all and len(row.split()) > LABEL_WORDS and not has_own_lines:
                start = place
        return rows[start:]

    def may_name_a_page(self, row: str) -> bool:
        label = _ADDRESS.sub("", row)
        is_link = row.endswith(")") and label != row and len(label.split()) <= SHORT_WORDS
        return is_link or plain(label) in self.titles or plain(label).partition(" ")[2] in self.titles


def _filled(text: str) -> list[tuple[int, str]]:
    return [(at, row) for at, row in enumerate(text.split("\n")) if row.strip()]


def _count(pages: Iterable[Sequence[tuple[int, str]]]) -> Counter[str]:
    return Counter(shape for rows in pages for shape in {_shape(row) for _, row in rows})


def _shape(row: str) -> str:
    """What is left of a line without the parts that differ from page to page.

    >>> _shape("Updated on May 3, 2026 by Ann Lee") == _shape("Updated on June 21, 2025 by Bo")
    True
    """
    row = _ADDRESS.sub("", row).lstrip("# ")
    if trail := _TRAIL.fullmatch(row):
        return f"{plain(trail[1])} >"
    if len(row.split()) > SHORT_WORDS:
        return plain(row)
    return plain(_VARYING.sub(" ", _NAMES.sub("", row))) or re.sub(r"[\w\s,]+", "0", row)


def _is_stamp(row: str) -> bool:
    """Whether it is a date with a few words around it, such as who wrote the page."""
    return bool(has_a_day(row) or _DATED.search(row)) and len(_shape(row).split()) <= LABEL_WORDS + 2


def _is_sentence(row: str) -> bool:
    is_long = len(_shape(row).split()) > LABEL_WORDS
    return not row.startswith("#") and (is_long or row.endswith((".", "!", "。")))


def _suffix(title: str) -> str:
    return found[0] if (found := _SITE_NAME.search(title)) else ""

"""A PDF's text, with its headings, paragraphs, lists and tables worked out from where its lines stand."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any
from unicodedata import normalize

from supportgate_dagster.core.deferred import deferred

high_level, layout = deferred("pdfminer.high_level"), deferred("pdfminer.layout")

MARGIN = 0.12  # of a page's height, at its top and its foot
CELL_CHARS = 45
_MARKER = re.compile(r"(?:\d{1,2}[.)]|•)(?: |$)")
_BULLET = re.compile(r"^(?:[●▪◦·\uf0b7\uf0a7]|\(cid:127\)|[-–*](?= |$)) ?")


@dataclass(frozen=True)
class Printed:
    """A line, measured in points from the page's lower left corner."""

    cells: tuple[str, ...]  # one, unless it is a table's row
    left: float
    right: float
    bottom: float
    size: int
    bold: bool
    in_margin: bool

    @property
    def text(self) -> str:
        return " ".join(self.cells)


def html_of(path: Path) -> str:
    found = high_level.extract_pages(path, laparams=layout.LAParams(all_texts=True))
    lines = _without_running_lines([_rows(list(_lines(page, page.height))) for page in found])
    if not lines:
        raise ValueError("it has no text, as a scan has none")
    sizes = Counter(line.size for line in lines for _ in line.text)
    body = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size > body * 1.1), reverse=True)
    html = []
    for is_table, paragraphs in groupby(_paragraphs(lines), lambda each: len(each.cells) > 1):
        parts = "".join(_row(each) if is_table else _paragraph(each, larger) for each in paragraphs)
        html.append(f"<table>{parts}</table>" if is_table else parts)
    return "".join(html)


def _lines(box: Any, height: float) -> Iterator[Printed]:
    if not isinstance(box, layout.LTTextLine):
        for inner in box if isinstance(box, layout.LTContainer) else ():
            yield from _lines(inner, height)
    elif letters := [each for each in box if isinstance(each, layout.LTChar) and each.get_text().strip()]:
        text = re.sub("[ﬀ-ﬆ]", lambda joined: normalize("NFKC", joined[0]), " ".join(box.get_text().split()))
        yield Printed(
            (_BULLET.sub("• ", text).strip(),),
            box.x0,
            box.x1,
            box.y0,
            size=Counter(round(each.size) for each in letters).most_common(1)[0][0],
            bold=all("bold" in str(each.fontname).lower() for each in letters),
            in_margin=not MARGIN < box.y0 / height < 1 - MARGIN,
        )


def _rows(lines: list[Printed]) -> list[Printed]:
    """Short texts side by side are a table's row, and a lone marker belongs to the text beside it."""
    rows, taken = [], set[Printed]()
    for line in lines:
        if line in taken:
            continue
        level = (each for each in lines if abs(each.bottom - line.bottom) < line.size / 2)
        first, *others = beside = sorted({line, *level} - taken, key=lambda each: each.left)
        if others and _MARKER.fullmatch(first.text):
            rows.append(replace(others[0], cells=(f"{first.text} {others[0].text}",), left=first.left))
            taken |= {first, others[0]}
        elif others and (len(others) > 1 or all(len(each.text) < CELL_CHARS for each in beside)):
            rows.append(replace(first, cells=tuple(each.text for each in beside)))
            taken.update(beside)
        else:
            rows.append(line)
            taken.add(line)
    # The layout's own order follows columns of text. With one column, the order is from the top.
    widest = max((row.right for row in rows), default=0)
    has_columns = sum(row.left > widest / 2 and len(row.text) > CELL_CHARS / 2 for row in rows) > 3
    return rows if has_columns else sorted(rows, key=lambda row: -row.bottom)


def _without_running_lines(pages: list[list[Printed]]) -> list[Printed]:
    def shape(line: Printed) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.bottom / line.size / 2) if line.size else 0

    seen = Counter(each for page in pages for each in {shape(line) for line in page if line.in_margin})

    def is_running(line: Printed) -> bool:
        is_number = re.fullmatch(r"(?:\w+ )?\d+ ?(?:of|/) ?\d+|\W*(?:Page )?\d+\W*", line.text)
        recurs = seen[shape(line)] >= max(2, len(pages) / 3) and not _MARKER.match(line.text)
        return line.in_margin and bool(is_number or recurs)

    return [line for page in pages for line in page if not is_running(line)]


def _paragraphs(lines: list[Printed]) -> list[Printed]:
    edge = max(line.right for line in lines)
    paragraphs = lines[:1]
    for above, line in pairwise(lines):
        if not _wraps(above, line, edge):
            paragraphs.append(line)
            continue
        start = paragraphs[-1].text
        is_split_word = re.search(r"[a-z]-$", start) and line.text[0].islower()
        text = start[:-1] + line.text if is_split_word else f"{start} {line.text}"
        paragraphs[-1] = replace(paragraphs[-1], cells=(text,))
    return paragraphs


def _wraps(above: Printed, line: Printed, edge: float) -> bool:
    """Whether the line goes on with the paragraph above it, on the same page or the next."""
    is_alike = (above.size, above.bold, 1, 1) == (line.size, line.bold, len(above.cells), len(line.cells))
    if not is_alike or _MARKER.match(line.text):
        return False
    is_open, drop = above.text[-1] not in ".?!:", above.bottom - line.bottom
    if is_open and line.text[0].islower():
        return drop < line.size * 2.5
    is_full = above.right + (len(line.text.split()[0]) + 4) * line.size * 0.6 > edge
    is_question = above.text.endswith("?") or line.text.endswith("?")
    return is_full and drop < line.size * 1.7 and (is_open or (drop > 0 and not is_question))


def _paragraph(line: Printed, heading_sizes: list[int]) -> str:
    if line.size in heading_sizes:
        tag = f"h{min(heading_sizes.index(line.size) + 1, 6)}"
        return f"<{tag}>{escape(line.text)}</{tag}>"
    is_question = line.text.endswith("?") and ". " not in line.text
    return f"<p><b>{escape(line.text)}</b></p>" if line.bold or is_question else f"<p>{escape(line.text)}</p>"


def _row(line: Printed) -> str:
    tag = "th" if line.bold else "td"
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line.cells) + "</tr>"

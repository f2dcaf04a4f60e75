"""Writes a table as rows that can each be understood alone: "Country: Norway; Express: 3 days"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MAX_SPAN = 50
# In a table these are words, and a reply in plain text must say them.
MARKS = dict.fromkeys("✓✔✅☑", "Yes") | dict.fromkeys("✗✘✕✖❌×☒", "No")
_ROWS = "tr | thead/tr | tbody/tr | tfoot/tr"


@dataclass(frozen=True, eq=False)
class Cell:
    text: str
    is_heading: bool


def is_layout(table: Any) -> bool:
    """A table of one row or one column, or with headings or tables inside, is a box around text."""
    rows = table.xpath(_ROWS)
    is_narrow = all(len(row.xpath("td | th")) < 2 for row in rows)
    return len(rows) < 2 or is_narrow or bool(table.xpath("self::*[@role='presentation'] | .//table"))


def sentences(table: Any, read: Callable[[Any], Cell]) -> list[str]:
    rows = [row for row in _grid(table, read) if any(cell.text for cell in row)]
    headings: list[list[Cell]] = []
    found, group = list[str](), ""
    for place, row in enumerate(rows):
        if len(set(row)) == 1 and place + 1 < len(rows):  # one cell across the table names the rows below
            group = f"{row[0].text.rstrip(':')}: "
        elif not found and place + 1 < len(rows) and _heads_columns(row, headings):
            headings.append(row)
        else:
            found.append(group + _sentence(row, headings))
    return found


def _grid(table: Any, read: Callable[[Any], Cell]) -> list[list[Cell]]:
    """A cell stands in every place that it spans."""
    rows = table.xpath(_ROWS)
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for element in row.xpath("td | th"):
            while left in grid[top]:
                left += 1
            cell, width = read(element), min(_span(element, "colspan") or 1, MAX_SPAN)
            for places in grid[top : top + (_span(element, "rowspan") or len(rows))]:
                places.update(dict.fromkeys(range(left, left + width), cell))
    return [[row.get(at) or Cell("", False) for at in range(max(row, default=-1) + 1)] for row in grid]


def _span(cell: Any, name: str) -> int:
    given = (cell.get(name) or cell.get(f"data-{name}") or "").strip()
    return int(given[:4]) if given.isdecimal() else 1


def _heads_columns(row: list[Cell], above: list[list[Cell]]) -> bool:
    filled = [cell for cell in row if cell.text]
    if all(cell.is_heading for cell in filled):
        return not above or len(set(above[-1])) < len(above[-1])  # a second row divides spanning headings
    # Editors often mark no heading. With three columns, a first row of short names is one.
    are_names = all(len(cell.text) < 40 and re.match(r"[^\W\d]\D*$", cell.text) for cell in filled)
    return not above and are_names and len(row) > 2


def _sentence(row: list[Cell], headings: list[list[Cell]]) -> str:
    names: dict[Cell, list[str]] = {}
    for at, cell in enumerate(row):
        above = dict.fromkeys(each[at].text.rstrip(":") for each in headings if at < len(each))
        names.setdefault(cell, []).append(" ".join(above).strip())
    parts = []
    for cell, columns in names.items():
        name = ", ".join(filter(None, dict.fromkeys(columns)))
        if text := MARKS.get(cell.text.strip("\ufe0f"), cell.text):
            parts.append(f"{name}: {text}" if name else text)
    if not headings and len(parts) > 1:
        parts[:2] = [f"{parts[0].rstrip(':')}: {parts[1]}"]
    return "; ".join([*(part.removesuffix(".") for part in parts[:-1]), *parts[-1:]])

"""The scorecard as plain text, for the terminal and the console."""

import re
import textwrap

from supportgate_dagster.report.summary import Section, headline, sections
from supportgate_dagster.storage.build import Build

WIDTH = 100
INDENT = "  "
GAP = "  "
MIN_LAST_COLUMN = 20


def scorecard(build: Build, trial: bool = False) -> str:
    """The verdict, then the figures and gates behind it; for an incomplete brand, what to do next."""
    title = _wrap(f"{build.root.name}: {headline(build, trial)}", "", INDENT)
    blocks = [[*title, "=" * max(map(len, title))], *map(_section, sections(build))]
    return "\n\n".join("\n".join(block) for block in blocks)


def _section(section: Section) -> list[str]:
    lines = [section.title, *(_table(section.header, section.rows) if section.rows else [])]
    for sentence in section.sentences:
        lines += _wrap(sentence, INDENT, INDENT * 2)
    return lines


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    """Columns as wide as their cells, but for the last, which wraps."""
    used = [column for column in range(len(rows[0])) if any(row[column] for row in rows)]
    table = [[row[column] for column in used] for row in ([header] if header else []) + rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = []
    for *cells, last in table:
        start = INDENT + "".join(cell.ljust(width) + GAP for cell, width in zip(cells, widths, strict=False))
        lines += _wrap(last, start, " " * len(start)) or [start.rstrip()]
    return lines


def _wrap(text: str, first: str, rest: str) -> list[str]:
    """Paths and `commands` stay whole, so that they can be copied. A terminal gets no control character."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    joined = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), printable)
    lines = textwrap.wrap(
        joined,
        max(WIDTH, len(rest) + MIN_LAST_COLUMN),
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]

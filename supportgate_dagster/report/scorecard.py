"""The scorecard as plain text, for the terminal."""

import re
import textwrap

from supportgate_dagster.report.figures import one_line
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.summary import Section, summarize
from supportgate_dagster.report.verdict import verdict
from supportgate_dagster.store.build import Build

WIDTH = 100
INDENT = "  "
GAP = "  "
MIN_LAST_COLUMN = 20


def scorecard(build: Build, trial: bool = False) -> str:
    """The verdict, the figures and gates behind it, what to do next, and where the report is."""
    found = Findings(build, trial)
    title = _wrap(f"{found.brand}: {verdict(found).headline}", "", INDENT)
    blocks = [[*title, "=" * max(map(len, title))], *map(_section, summarize(found))]
    if build.has("report"):
        blocks.append([f"Report: {build.path('report', 'html')}"])
    return "\n\n".join("\n".join(block) for block in blocks)


def _section(section: Section) -> list[str]:
    lines = [section.title, *(_table(section.header, section.rows) if section.rows else [])]
    bullet = "- " if len(section.sentences) > 1 and not section.rows else ""
    for sentence in section.sentences:
        lines += _wrap(sentence, INDENT + bullet, INDENT * 2 if bullet or section.rows else INDENT)
    return lines


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    """Columns as wide as their cells, but for the last, which wraps."""
    used = [column for column in range(len(rows[0])) if any(row[column] for row in rows)]
    table = [[one_line(row[column]) for column in used] for row in ([header] if header else []) + rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = []
    for *cells, last in table:
        start = INDENT + "".join(cell.ljust(width) + GAP for cell, width in zip(cells, widths, strict=False))
        lines += _wrap(last, start, " " * len(start)) or [start.rstrip()]
    return lines


def _wrap(text: str, first: str, rest: str) -> list[str]:
    """Paths and `commands` stay whole, so that they can be copied."""
    joined = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), one_line(text))
    lines = textwrap.wrap(
        joined,
        max(WIDTH, len(rest) + MIN_LAST_COLUMN),
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]

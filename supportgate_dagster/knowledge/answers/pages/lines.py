"""A line of an article, and how lines are written as an answer's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# The kinds of callout in Docusaurus, MkDocs, GitBook, Mintlify and GitHub.
CALLOUTS = r"note|tip|hint|info|important|warning|caution|danger|attention|success|check|example"
_CALLOUT = re.compile(rf"(?i)\W*(?:\w+ )?(?:{CALLOUTS})s?\s*(?:[:!–—-]|$)")
CODE_INDENT = "    "  # so that a comment in code is not taken for a heading


@dataclass(slots=True)
class Line:
    text: str = ""  # empty for a picture
    level: int = 0  # of a heading
    depth: int = 0  # how many list items it is in
    bullet: bool = False
    number: int | None = None  # of a step
    opens_list: bool = False
    follows_break: bool = False  # it is in the same paragraph as the line above
    bold: bool = False  # wholly
    italic: bool = False  # wholly
    code: bool = False
    in_callout: bool = False
    picture: str | None = None  # the description of the picture that it is or ends with
    links: tuple[str, ...] = ()  # their targets, if it has no words outside links

    @property
    def is_item(self) -> bool:
        return self.bullet or self.number is not None

    @property
    def is_note(self) -> bool:
        return self.in_callout or bool(_CALLOUT.match(self.text))


def written(lines: Sequence[Line]) -> str:
    rows: list[str] = []
    widths: list[int] = []  # of the markers of the open list items
    above = Line()
    for line in lines:
        if not line.text:
            continue
        marker = "- " if line.bullet else f"{line.number}. " if line.is_item else ""
        del widths[line.depth - line.is_item :]
        indent = " " * sum(widths)
        widths += [len(marker)] if marker else []
        starts_again = line.opens_list and line.depth == 1
        if rows and not (line.follows_break or (line.depth and above.depth and not starts_again)):
            rows.append("")
        if line.level:
            rows.append(f"{'#' * min(line.level, 6)} {line.text}")
        elif line.code and not marker:
            rows += [f"{indent}{CODE_INDENT}{row}".rstrip() for row in line.text.split("\n")]
        else:
            rows.append(indent + marker + line.text.replace("\n", "\n" + " " * sum(widths)))
        above = line
    return "\n".join(rows)


def comparable(text: str) -> str:
    """Its words in lower case, without marks."""
    return " ".join(re.findall(r"\w+", text.casefold()))

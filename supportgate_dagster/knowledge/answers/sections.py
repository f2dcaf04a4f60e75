"""Cuts an answer into sections, each of which can be sent, and those into passages, which are searched."""

import re
from dataclasses import dataclass
from itertools import pairwise

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer

LONG_CHARS = 1600  # a section over this length is cut between paragraphs
PASSAGE_CHARS, OVERLAP_CHARS = 720, 120  # with its title, a passage fits the encoder's window

_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_NUMBERED = re.compile(r"(?:#+ +)?(?:[^\W\d]+ )?(\d{1,2})(?:[.):]|\s+[-–—]|$)(?:\s|$)")
_BULLET = re.compile(r"[-*•+] |\s")


@dataclass(frozen=True, slots=True)
class Section:
    heading: str  # under the headings above it, each on its line; empty for an introduction or a whole answer
    text: str

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.heading.splitlines())


def is_question(heading: str) -> bool:
    return heading.rstrip().endswith(("?", "？", "؟"))


def sections_of(answer: ApprovedAnswer) -> list[Section]:
    """No cut falls inside a list or a run of numbered steps, or between one and its introduction."""
    lines = answer.text.split("\n")
    if answer.macro:
        return [Section("", _readable(lines))]
    joined = _joined_to_previous(lines)
    starts = [row for row, line in enumerate(lines) if row and _HEADING.match(line) and not joined[row]]
    sections, above = [], dict[int, str]()
    for start, end in pairwise([0, *starts, len(lines)]):
        if heading := _HEADING.match(lines[start]):
            level = len(heading[1])
            above = {depth: text for depth, text in above.items() if depth < level} | {level: heading[2]}
            if not _NUMBERED.match(lines[start]):
                start += 1
        for first, last in _parts(lines, joined, start, end):
            if text := _readable(lines[first:last]):
                sections.append(Section("\n".join(above.values()), text))
    return sections or [Section("", _readable(lines))]


def passages_of(section: Section) -> list[str]:
    """Overlapping windows of equal length, which begin and end at spaces where the language has them."""
    text = " ".join(section.text.split())
    count = max(1, -((OVERLAP_CHARS - len(text)) // (PASSAGE_CHARS - OVERLAP_CHARS)))
    stride = max(0, len(text) - OVERLAP_CHARS) / count

    def space_before(place: float) -> int:
        space = text.rfind(" ", max(0, round(place) - 30), round(place))
        return len(text) if round(place) >= len(text) else space + 1 if space >= 0 else round(place)

    return [
        text[space_before(window * stride) : space_before((window + 1) * stride + OVERLAP_CHARS)].strip()
        for window in range(count)
    ]


def _joined_to_previous(lines: list[str]) -> list[bool]:
    """For each line, whether a cut just before it would break a list or strand an introduction."""
    joined = [False] * len(lines)
    previous, step_rows = "", dict[int, int]()
    for row, line in enumerate(lines):
        if not line.strip():
            joined[row] = True
            continue
        step = _NUMBERED.match(line)
        if step and (earlier := step_rows.pop(int(step[1]) - 1, None)) is not None:
            joined[earlier + 1 : row + 1] = [True] * (row - earlier)
        if step:
            step_rows[int(step[1])] = row
        if _HEADING.match(line):
            joined[row] |= bool(step and row)  # "Step 1" belongs to the heading above it
        else:
            joined[row] |= bool(step or _BULLET.match(line) or _HEADING.match(previous))
            joined[row] |= previous.rstrip().endswith(":")
        previous = line
    return joined


def _parts(lines: list[str], joined: list[bool], start: int, end: int) -> list[tuple[int, int]]:
    """The lines from `start` to `end`, in the fewest parts of a like length that are not too long."""
    total = sum(len(line) + 1 for line in lines[start:end])
    target, size, cuts = total / (total // LONG_CHARS + 1), 0, [start]
    for row in range(start, end):
        ends_a_sentence = row > start and (
            not lines[row - 1].strip() or lines[row - 1].rstrip()[-1] in ".!?。"
        )
        if size >= target and total >= target / 2 and ends_a_sentence and not joined[row]:
            cuts.append(row)
            size = 0
        size += len(lines[row]) + 1
        total -= len(lines[row]) + 1
    return list(pairwise([*cuts, end]))


def _readable(lines: list[str]) -> str:
    text = "\n".join(heading[2] if (heading := _HEADING.match(line)) else line.rstrip() for line in lines)
    return re.sub(r"\n{3,}", "\n\n", text).strip()

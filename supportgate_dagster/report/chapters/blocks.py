"""What a chapter is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Figure = dict[str, Any]  # Plotly's JSON: `data` and `layout`


@dataclass(frozen=True)
class Chart:
    title: str
    figure: Figure
    caption: str = ""
    marks: Sequence[str] = ()  # such as "provisional"
    kind: str = "chart"  # the template's macro


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    marks: Sequence[str] = ()
    folded: bool = False
    replays: Sequence[str | None] = field(default_factory=list)  # for each row, a message's id
    kind: str = "table"


@dataclass(frozen=True)
class Note:
    text: str
    tone: str = "plain"
    kind: str = "note"


Block = Chart | Table | Note


@dataclass(frozen=True)
class Chapter:
    id: str
    tab: str
    title: str
    lead: str
    blocks: Sequence[Block]

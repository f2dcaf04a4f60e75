"""Reads `anchors.toml`: built-in example messages (anchors) of the kinds that most support desks get."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

OFF_TOPIC = "off_topic"


@dataclass(frozen=True)
class Kind:
    names: list[str]
    examples: list[str]
    person: bool = False


@cache
def kinds(trades: tuple[str, ...] = ()) -> dict[str, Kind]:
    """The common kinds, and after them those of the named files in `trades/`."""
    folder = Path(__file__).parent
    files = [folder / "anchors.toml", *(folder / "trades" / f"{trade}.toml" for trade in trades)]
    tables = [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
    return {name: Kind(**table) for file in tables for name, table in file.items()}

"""The texts of `anchors.toml`: what is known about support messages before a brand has said anything."""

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
def kinds() -> dict[str, Kind]:
    tables = tomllib.loads(Path(__file__).with_name("anchors.toml").read_text(encoding="utf-8"))
    return {name: Kind(**table) for name, table in tables.items()}

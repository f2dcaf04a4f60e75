"""What a brand remembers of its erasures: hashes, by which an import knows what to skip."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

FILE = "erased.txt"
HEADING = "# Hashes of what `supportgate erase` removed. Imports skip it for as long as its line is here.\n"
Kind = Literal["conversation", "email", "tweet", "desk"]  # `desk` is a conversation's id at a connected desk


def digest(kind: Kind, value: str) -> str:
    value = value.strip().casefold() if kind == "email" else value
    return hashlib.sha256(f"{kind}\n{value}".encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Erased:
    digests: frozenset[str] = frozenset()

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.exists() else []
        return cls(frozenset(filter(None, (line.partition("#")[0].strip() for line in lines))))

    def __bool__(self) -> bool:
        return bool(self.digests)

    def has(self, kind: Kind, value: str | None) -> bool:
        return value is not None and digest(kind, value) in self.digests

    def among(self, kind: Kind, values: Iterable[str]) -> set[str]:
        return {value for value in values if self.has(kind, value)} if self else set()

    def to_bytes(self) -> bytes:
        return (HEADING + "".join(f"{each}\n" for each in sorted(self.digests))).encode()


NOTHING_ERASED = Erased()

"""What a history file is: its format, its shape, and which of its columns are ours. No rows are read here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow.parquet as pq

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.headers import (
    HEADER_SEARCH_CHARS,
    Header,
    check_columns,
    column_names,
    csv_header,
    tidy,
)
from supportgate_dagster.files.records import is_gzipped, open_text, unreadable
from supportgate_dagster.importers.duck import json_keys

Format = Literal["csv", "jsonl", "parquet"]
Shape = Literal["tweets", "messages"]

REQUIRED: dict[Shape, tuple[str, ...]] = {
    "tweets": ("tweet_id", "author_id", "inbound", "text", "in_response_to_tweet_id"),
    "messages": ("conversation_id", "role", "text"),
}
OPTIONAL: dict[Shape, tuple[str, ...]] = {
    "tweets": ("created_at",),
    "messages": ("turn", "created_at", "is_public", "is_private"),
}
# Overlooking one of these columns would publish private notes, so their usual other names count too.
PRIVACY_ALIASES = dict.fromkeys(("public", "visibility"), "is_public") | dict.fromkeys(
    ("private", "internal", "is_internal", "is_note", "private_note", "internal_note"), "is_private"
)
FORMATS: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet"}


@dataclass(frozen=True)
class HistoryFile:
    path: Path
    format: Format
    shape: Shape
    header: Header
    columns: Mapping[str, int]  # our name -> its position in the header

    @property
    def first_row(self) -> int:
        return self.header.row + 1

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of its shape, whether or not it has them."""
        return REQUIRED[self.shape] + OPTIONAL[self.shape]

    @property
    def ignored(self) -> list[str]:
        used = set(self.columns.values())
        return [
            cell.strip() for place, cell in enumerate(self.header.cells) if place not in used and tidy(cell)
        ]


def describe_all(paths: Sequence[Path], settings: HistorySettings) -> list[HistoryFile]:
    """The files that hold anything at all."""
    known = {name for columns in (REQUIRED, OPTIONAL) for names in columns.values() for name in names}
    if unknown := sorted(settings.columns.keys() - known):
        raise InputError(
            f"brand.toml: history.columns has the key '{unknown[0]}'. Its keys are our names "
            f"({', '.join(sorted(known))}), and its values are the file's."
        )
    files = [file for path in paths if (file := describe(path, settings.columns))]
    headings = {tidy(cell) for file in files for cell in file.header.cells}
    for ours, theirs in settings.columns.items():
        if files and tidy(theirs) not in headings:
            raise InputError(
                f"{files[0].path} has no column '{theirs}', which history.columns.{ours} names in "
                "brand.toml. Correct the name."
            )
    return files


def describe(path: Path, mapping: Mapping[str, str]) -> HistoryFile | None:
    """`mapping` gives the file's name for a column of ours. None for a file without even a header."""

    def names_of(cells: Sequence[str]) -> list[str]:
        names = column_names(cells, PRIVACY_ALIASES)
        mapped = {tidy(theirs): ours for ours, theirs in mapping.items() if tidy(theirs) in map(tidy, cells)}
        # A mapped column takes the place of one that happens to have our name.
        return [
            mapped.get(tidy(cell), "" if name in mapped.values() else name)
            for cell, name in zip(cells, names, strict=True)
        ]

    def share(shape: Shape, cells: Sequence[str]) -> int:
        return 100 * len(set(REQUIRED[shape]) & set(names_of(cells))) // len(REQUIRED[shape])

    suffix = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".zip"):
        raise InputError(f"{path}: history must be CSV, JSON Lines or Parquet. Unpack it, or save it as CSV.")
    form = FORMATS.get(suffix, "csv")
    try:
        if path.stat().st_size == 0:
            return None
    except OSError as error:
        raise unreadable(path, error) from error
    if form == "parquet":
        header: Header | None = _parquet_header(path)
    elif form == "jsonl":
        header = _json_header(path)
    else:
        with open_text(path) as file:
            start = file.read(HEADER_SEARCH_CHARS)
        header = csv_header(start, lambda cells: max(share(shape, cells) for shape in REQUIRED))
    if header is None:
        return None
    shape: Shape = "tweets" if share("tweets", header.cells) > share("messages", header.cells) else "messages"
    names = names_of(header.cells)
    wanted = REQUIRED[shape] + OPTIONAL[shape]
    fix = "Rename the column, or give its name under [history.columns] in brand.toml."
    unique = [name for position, name in enumerate(names) if name in wanted or name not in names[:position]]
    check_columns(path, unique, REQUIRED[shape], fix)
    return HistoryFile(
        path, form, shape, header, {name: names.index(name) for name in wanted if name in names}
    )


def _parquet_header(path: Path) -> Header:
    try:
        return Header(pq.read_schema(path).names, row=0)
    except (ValueError, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file. Export it again.") from error


def _json_header(path: Path) -> Header | None:
    """The keys of every line, since one such as `is_public` may first appear far down the file."""
    keys = json_keys(path)
    return Header(keys, row=0) if keys else None

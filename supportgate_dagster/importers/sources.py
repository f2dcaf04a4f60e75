"""A history table's format and shape, and which of its columns are ours. No rows are read here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow.parquet as pq

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.headers import HEADER_SEARCH_CHARS, Header, check_columns, csv_header, tidy
from supportgate_dagster.files.records import is_gzipped, open_text
from supportgate_dagster.importers import advice
from supportgate_dagster.importers.columns import OPTIONAL, REQUIRED, Shape, best_shape, match_columns
from supportgate_dagster.importers.duck import json_keys
from supportgate_dagster.importers.exports.formats import FORMATS

Format = Literal["csv", "jsonl", "parquet"]

SUFFIXES: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet"}
TICKET_FIELDS = {"subject", "status", "priority", "assignee", "agent", "requester", "group", "state", "tags"}
LISTED_COLUMNS = 40


class UnrecognisedError(InputError):
    """A file is no history. In a folder or a zip, it is set aside."""


@dataclass(frozen=True)
class HistoryFile:
    path: Path
    format: Format
    shape: Shape
    header: Header
    columns: Mapping[str, int]  # our name -> its position in the header
    names: tuple[str, ...]  # the columns to read; those that the file lacks are read as null
    is_chat: bool = False  # a file of chats for a language model, in which `assistant` is the brand

    @property
    def first_row(self) -> int:
        return self.header.row + 1

    @property
    def missing(self) -> list[str]:
        """Without roles, the authors tell who is the customer."""
        present = {*self.columns, *(["role"] if "author" in self.columns else [])}
        return [name for name in REQUIRED[self.shape] if name not in present]

    @property
    def unused(self) -> dict[str, int]:
        """The positions of the other columns, by their headings."""
        used = set(self.columns.values())
        return {
            cell.strip(): at for at, cell in enumerate(self.header.cells) if at not in used and tidy(cell)
        }


def describe(path: Path, mapping: Mapping[str, str], form: Format | None = None) -> HistoryFile | None:
    """`mapping` gives the file's name for a column of ours. None for a file without even a header."""
    form = form or SUFFIXES.get((path.with_suffix("") if is_gzipped(path) else path).suffix.lower(), "csv")
    if form == "parquet":
        header: Header | None = _parquet_header(path)
    elif form == "jsonl":
        # The keys of every line, since one such as `is_public` may first appear far down the file.
        header = Header(keys, row=0) if (keys := json_keys(path)) else None
    else:
        with open_text(path) as file:
            start = file.read(HEADER_SEARCH_CHARS)
        header = csv_header(start, lambda cells: _fit(cells, mapping))
    if header is None:
        return None
    shape, _ = best_shape(header.cells, mapping)
    names, wanted = match_columns(header.cells, mapping, shape), REQUIRED[shape] + OPTIONAL[shape]
    check_columns(path, [name for name in names if name in wanted], ())
    columns = {name: names.index(name) for name in wanted if name in names}
    return HistoryFile(path, form, shape, header, columns, wanted)


def unrecognised(file: HistoryFile, listed: Sequence[str] = ()) -> UnrecognisedError:
    """For a table that lacks a required column. `listed` names its columns, where its header does not."""
    cells = [cell.strip()[:60] for cell in listed or file.header.cells if cell.strip()]
    found = ", ".join(cells[:LISTED_COLUMNS]) + (", ..." if len(cells) > LISTED_COLUMNS else "")
    message = (
        f"{file.path} has no column {' or '.join(map(repr, file.missing))} (its columns: {found or 'none'}). "
        f"{advice.COLUMNS}: conversation_id, role and text for one row a message, or text and reply for one "
        "row a ticket."
    )
    if len(TICKET_FIELDS & {tidy(cell).removeprefix("ticket_") for cell in file.header.cells}) >= 2:
        exports = "".join(f"\n  {desk.NAME}: {desk.FULL_EXPORT}" for desk in reversed(FORMATS))
        message += f" If it lists tickets without their message bodies, ask for another export.{exports}"
    return UnrecognisedError(message)


def _fit(cells: Sequence[str], mapping: Mapping[str, str]) -> int:
    """A title has one cell, so any row of several is a better header."""
    return 2 * best_shape(cells, mapping)[1] + (sum(bool(cell.strip()) for cell in cells) > 1)


def _parquet_header(path: Path) -> Header:
    try:
        return Header(pq.read_schema(path).names, row=0)
    except (ValueError, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file. Export it again.") from error

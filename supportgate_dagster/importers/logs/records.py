"""The records of a log's file: JSON Lines, JSON, CSV or Parquet."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow.parquet as pq

from supportgate_dagster.importers.tickets import Findings
from supportgate_dagster.storage.archives import File
from supportgate_dagster.storage.documents import json_documents
from supportgate_dagster.storage.headers import csv_header, tidy
from supportgate_dagster.storage.records import MAX_RECORD_CHARS, csv_rows, open_text, unreadable

LISTS = ("data", "conversations", "spans")  # the keys under which an API's page lists its records
SEARCHED_LINES = 3


def records_in(file: File, findings: Findings) -> Iterator[tuple[int, Any]]:
    """Each with its line or its number. None come from a file of another kind."""
    start = file.start.removeprefix(b"\xef\xbb\xbf").lstrip()
    suffixes = {suffix.lower() for suffix in file.path.suffixes}
    numbered: Iterator[tuple[int, Any]] = iter(())
    if start.startswith(b"PAR1"):
        numbered = enumerate(_parquet(file), start=1)
    elif suffixes & {".csv", ".tsv"}:
        numbered = _table(file)
    elif start.startswith((b"{", b"[")) or suffixes & {".jsonl", ".ndjson", ".log"}:
        is_lines = _is_json_lines(file)
        numbered = _lines(file, findings) if is_lines else enumerate(json_documents(file.path), start=1)
    for number, record in numbered:
        yield from ((number, each) for each in _listed(record))


def _listed(record: Any) -> list[Any]:
    """A bare list of messages is one conversation."""
    if isinstance(record, list):
        is_messages = bool(record) and isinstance(record[0], dict) and "role" in record[0]
        return [{"messages": record}] if is_messages else record
    for key in LISTS if isinstance(record, dict) and "id" not in record else ():
        if isinstance(record.get(key), list):
            return _listed(record[key])
    return [record]


def _is_json_lines(file: File) -> bool:
    """A log that was cut by size may start in mid-line. A list with a record on each line is no such log."""
    with open_text(file.path) as lines:
        for line in islice(
            filter(str.strip, iter(lambda: lines.readline(MAX_RECORD_CHARS), "")), SEARCHED_LINES
        ):
            if line.strip() in ("[", "{"):
                return False
            with suppress(ValueError, RecursionError):
                if line[0] in "{[" and json.loads(line):  # an indented line is part of a larger document
                    return True
    return False


def _lines(file: File, findings: Findings) -> Iterator[tuple[int, Any]]:
    """The bot may be writing the last line at this moment, so a broken one costs only itself."""
    with open_text(file.path) as lines:
        for number, line in enumerate(iter(lambda: lines.readline(MAX_RECORD_CHARS), ""), start=1):
            try:
                if line := line.strip("\ufeff \t\n"):
                    yield number, json.loads(line, strict=False)
            except (ValueError, RecursionError):
                findings.set_aside("record", f"{file.name}, line {number}", "not valid JSON")


def _table(file: File) -> Iterator[tuple[int, Any]]:
    start = file.start.decode("utf-8-sig", "ignore").partition("\n")[0]
    if header := csv_header(start, len):
        rows = csv_rows(file.path, header.separator, MAX_RECORD_CHARS)
        names = [tidy(cell) for cell in next(rows)]
        for number, cells in enumerate(rows, start=2):
            if any(cells):
                yield number, {name: cell or None for name, cell in zip(names, cells, strict=False)}


def _parquet(file: File) -> Iterator[Any]:
    try:
        with pq.ParquetFile(file.path) as table:
            for batch in table.iter_batches(1000):
                yield from batch.to_pylist()
    except (ValueError, OSError) as error:
        raise unreadable(file.path, error) from error

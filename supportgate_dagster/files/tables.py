"""Reads the tables that people keep by hand (CSV, JSON Lines, Excel) into cells of text.

`read_table` gives the cells; the parsers, which live in `cells.py`, turn a column into ids, booleans or numbers.
"""

import csv
import io
import json
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.errors import InputError
from supportgate_dagster.files.headers import (
    Fit,
    Header,
    best_header,
    check_columns,
    column_names,
    csv_header,
    not_utf8,
    tidy,
)
from supportgate_dagster.files.spreadsheet import unprotect

MAX_TABLE_BYTES = 256 * 2**20
MAX_ROW_CHARS = 2_000_000
SPREADSHEET_DIGITS = 15

Rows = dict[int, list[str]]  # by the row number that a person sees


def read_table(
    path: Path, required: Collection[str] = (), aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A file's rows: every cell stripped text or null, under tidy headers, indexed by its row in the file.

    `aliases` maps a name that files use to ours. Rows that hold no data are left out, and counted by reason
    in the frame's `attrs["skipped"]`. A file with nothing in it gives no rows.
    """
    aliases = aliases or {}

    def fit(cells: Sequence[str]) -> int:
        if required:
            return len(set(required) & set(column_names(cells, aliases)))
        return min(sum(bool(cell.strip()) for cell in cells), 2)  # a title has one cell

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than {MAX_TABLE_BYTES // 2**20} MB. Keep fewer rows in it.")
        if path.suffix.lower() == ".xlsx":
            header, rows = _read_workbook(path, fit)
        elif path.suffix.lower() in (".jsonl", ".ndjson"):
            header, rows = _read_json_lines(path)
        else:
            header, rows = _read_csv(path, fit)
    except UnicodeDecodeError as error:
        raise not_utf8(path) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if header is None:
        header = Header(list(required), row=0)
    names = column_names(header.cells, aliases)
    check_columns(path, names, required)
    return _frame(path, header, names, rows)


def _frame(path: Path, header: Header, names: list[str], rows: Rows) -> pd.DataFrame:
    skipped = {"above the header": max(header.row - 1, 0), "empty": 0, "repeated header": 0}
    heading = [cell.strip() for cell in header.cells]
    width = max((position + 1 for position, name in enumerate(names) if name), default=0)
    kept: Rows = {}
    for number, raw in rows.items():
        cells = [cell.strip() for cell in raw]
        if number <= header.row:
            continue
        if not any(cells):
            skipped["empty"] += 1
        elif cells == heading:
            skipped["repeated header"] += 1
        elif any(cells[len(names) :]):
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(names)}. "
                f"Put quotes around text that holds {header.separator!r}, or name the extra column."
            )
        elif sum(map(len, cells)) > MAX_ROW_CHARS:
            raise _too_long(path, number)
        else:
            kept[number] = cells + [""] * (width - len(cells))
    columns = {
        name: pd.array([cells[position] or None for cells in kept.values()], dtype="string")
        for position, name in enumerate(names)
        if name
    }
    table = pd.DataFrame(columns, index=pd.Index(list(kept), dtype="int64"))
    table.attrs["skipped"] = {reason: count for reason, count in skipped.items() if count}
    return table


def _too_long(path: Path, row: int) -> InputError:
    return InputError(
        f"{path}, row {row}: longer than {MAX_ROW_CHARS:,} characters. Shorten it, or close its open quote."
    )


def _read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:  # UTF-16 without a byte-order mark is valid UTF-8
        raise not_utf8(path)
    return text


def _read_csv(path: Path, fit: Fit) -> tuple[Header | None, Rows]:
    text = _read_text(path)
    if (header := csv_header(text, fit)) is None:
        return None, {}
    csv.field_size_limit(MAX_ROW_CHARS)
    # Strict, since a quote left open would otherwise swallow the rows below it without a word.
    reader = csv.reader(io.StringIO(text), delimiter=header.separator, strict=True, skipinitialspace=True)
    rows: Rows = {}
    try:
        for number, cells in enumerate(reader, start=1):
            rows[number] = [unprotect(cell) for cell in cells] if "'" in "".join(cells) else cells
    except csv.Error as error:
        if "field limit" in str(error):
            raise _too_long(path, len(rows) + 1) from error
        raise InputError(
            f"{path}, row {len(rows) + 1}: a quote is left open, or text follows a closing quote. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from error
    return header, rows


def _read_json_lines(path: Path) -> tuple[Header | None, Rows]:
    records: dict[int, dict[str, str]] = {}
    # Not splitlines, which also breaks at separators that JSON allows inside a string.
    for number, line in enumerate(_read_text(path).rstrip().split("\n"), start=1):
        if len(line) > MAX_ROW_CHARS:
            raise _too_long(path, number)
        try:
            record = json.loads(line.strip() or "{}", parse_constant=lambda _not_a_number: None)
            cells = {tidy(key): _json_cell(value) for key, value in record.items()}
            "".join(cells.values()).encode()  # half of a surrogate pair is valid JSON, but not text
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path}, row {number}: not a JSON object of valid text. Write one {{...}} on each line."
            ) from error
        if len(cells) < len(record):
            check_columns(path, [tidy(key) for key in record], ())
        records[number] = cells
    if not (names := list(dict.fromkeys(name for record in records.values() for name in record))):
        return None, {}
    rows = {number: [record.get(name, "") for name in names] for number, record in records.items()}
    return Header(names, row=0), rows


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _read_workbook(path: Path, fit: Fit) -> tuple[Header | None, Rows]:
    """The one sheet that has the table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise InputError(
                    f"{path} unpacks to more than {MAX_TABLE_BYTES // 2**20} MB. Save it as CSV."
                )
        with path.open("rb") as file:
            sheets = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some writers state a size that is too small
                sheets[sheet.title] = [[_sheet_cell(value) for value in row] for row in sheet.values]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx or as CSV.") from error
    headers = {title: header for title, rows in sheets.items() if (header := best_header(rows, fit))}
    if not headers:
        return None, {}
    best = max(fit(header.cells) for header in headers.values())
    titles = [title for title, header in headers.items() if fit(header.cells) == best]
    if best and len(titles) > 1:
        raise InputError(f"{path} has such a table on the sheets {' and '.join(titles)}. Keep one of them.")
    return headers[titles[0]], dict(enumerate(sheets[titles[0]], start=1))


def _sheet_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, int | float) and abs(value) >= 10**SPREADSHEET_DIGITS:
        return f"{value:E}"  # its last digits are already lost; in this form an id is refused
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")

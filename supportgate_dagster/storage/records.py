"""The rows of a CSV file, JSON Lines or a workbook, with errors that name the row and the fix."""

import csv
import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.text import well_formed, well_formed_json
from supportgate_dagster.storage.cells import UNCOMPUTED
from supportgate_dagster.storage.headers import check_columns, tidy

MAX_ROW_CHARS = 2_000_000
MAX_RECORD_CHARS = 32_000_000  # in a history, where one mail may hold its pictures
openpyxl = deferred("openpyxl")
MAX_TABLE_BYTES = 256 * 2**20
SPREADSHEET_DIGITS = 15

Rows = list[list[str]]  # from the first row of the file


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as UTF-8, with every kind of line end read as a line feed."""
    try:
        with (gzip.open if is_gzipped(path) else type(path).open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").') from error
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return well_formed(file.read())


def csv_rows(path: Path, separator: str, limit: int = MAX_ROW_CHARS) -> Iterator[list[str]]:
    """Every row from the first, blank ones too, so that the nth is the one that a spreadsheet numbers n."""
    csv.field_size_limit(limit)
    done = 0
    with open_text(path) as file:
        # Strict, since a quote left open would otherwise swallow the rows below it without a word.
        reader = csv.reader(_lines(file, limit), delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                if sum(map(len, cells)) + len(cells) > limit:
                    raise _too_long(path, done + 1, limit)
                yield cells
                done += 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise _too_long(path, done + 1, limit) from error
            raise InputError(
                f"{path}, row {done + 1}: a quote is left open, or text follows a closing quote. "
                'Put the whole cell in quotes, and write a quote inside it as "".'
            ) from error


def json_rows(path: Path, limit: int = MAX_ROW_CHARS) -> Iterator[dict[str, str]]:
    """Each line's values as text, under tidy keys. A blank line has none."""
    with open_text(path) as file:
        for number, line in enumerate(_lines(file, limit), start=1):
            if len(line) > limit:
                raise _too_long(path, number, limit)
            try:
                record = json.loads(well_formed_json(line).strip() or "{}", parse_constant=lambda _nan: None)
                cells = {tidy(key): _json_cell(value) for key, value in record.items()}
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{path}, row {number}: not a JSON object. Write one {{...}} on each line."
                ) from error
            if len(cells) < len(record):
                check_columns(path, [tidy(key) for key in record], ())
            yield cells


def fit_to_header(cells: list[str], width: int, path: Path, row: int) -> list[str]:
    """The row with as many cells as the header. Spreadsheets leave out empty ones at the end, or add some."""
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{path}, row {row}: {len(cells)} cells under a header of {width}. "
            "Put quotes around text that holds the separator, or name the extra column."
        )
    return cells[:width] + [""] * (width - len(cells))


def unreadable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
    return InputError(f"{path} cannot be read ({reason}). Check the path, or export it again.")


def _lines(file: TextIO, limit: int) -> Iterator[str]:
    """A line is cut just above the limit, so that an endless one is refused without being read."""
    return iter(lambda: file.readline(limit + 1), "")


def _too_long(path: Path, row: int, limit: int) -> InputError:
    return InputError(
        f"{path}, row {row}: longer than {limit:,} characters. Shorten it, or close its open quote."
    )


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_sheets(path: Path) -> dict[str, Rows]:
    """A formula gives its stored result, or `UNCOMPUTED` where the program that wrote it stored none."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise InputError(
                    f"{path} unpacks to more than {MAX_TABLE_BYTES // 2**20} MB. Save it as CSV."
                )
        with path.open("rb") as file:
            sheets = {
                sheet.title: [list(map(_text, row)) for row in sheet.rows]
                for sheet in _sheets(file, results=False)
            }
            has_formulas = any(UNCOMPUTED in row for rows in sheets.values() for row in rows)
            return _with_results(sheets, file) if has_formulas else sheets
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx or as CSV.") from error


def _sheets(file: BinaryIO, results: bool) -> list[Any]:
    sheets: list[Any] = openpyxl.load_workbook(file, read_only=True, data_only=results).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers state a size that is too small
    return sheets


def _with_results(sheets: dict[str, Rows], file: BinaryIO) -> dict[str, Rows]:
    for sheet in _sheets(file, results=True):
        for texts, cells in zip(sheets[sheet.title], sheet.rows, strict=True):
            for column, cell in enumerate(cells):
                # A result that is the empty text has no value either, but has a text's type.
                if texts[column] == UNCOMPUTED and (cell.value is not None or cell.data_type != "n"):
                    texts[column] = _text(cell)
    return sheets


def _text(cell: Any) -> str:
    if cell.data_type == "f":
        return UNCOMPUTED
    if cell.value is None:
        return ""
    if isinstance(cell.value, int | float) and abs(cell.value) >= 10**SPREADSHEET_DIGITS:
        return f"{cell.value:E}"  # its last digits are already lost; in this form an id is refused
    return str(cell.value).replace("_x000D_", "").replace("\r\n", "\n")

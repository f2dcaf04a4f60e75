"""The sheets of an Excel workbook, as rows of text."""

import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.cells import UNCOMPUTED

openpyxl = deferred("openpyxl")
MAX_TABLE_BYTES = 256 * 2**20
SPREADSHEET_DIGITS = 15

Rows = list[list[str]]  # from the first row of the file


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

"""Changes cells of a table that people own, in the format that they keep it in, and touches nothing else."""

import codecs
import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.storage.files import replace_file
from supportgate_dagster.storage.headers import Header, best_header, column_names, csv_header
from supportgate_dagster.storage.tables import protect, read_table

openpyxl = deferred("openpyxl")
Cell = str | int | bool | None
Cells = Mapping[str, Cell]
# Control characters that a workbook cannot hold, and that make a text file look like another encoding.
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Sheet:
    path: Path  # it need not exist yet
    required: Collection[str]
    aliases: Mapping[str, str]
    check: Callable[[Path], object]  # the file's reader, which must still accept it

    def update(self, rows: Collection[int], cells: Cells) -> None:
        """Set cells in these rows, numbered as `read_table` does. Missing columns are added."""
        self._save([(rows, cells)])

    def append(self, rows: Sequence[Cells]) -> None:
        self._save([((), cells) for cells in rows])

    def remove(self, rows: Collection[int]) -> None:
        self._save([(rows, {})] if rows else [])

    def _save(self, changes: Sequence[tuple[Collection[int], Cells]]) -> None:
        """A change is rows and their new cells: without rows it appends, and without cells it removes."""
        edit = {".xlsx": self._workbook, ".jsonl": self._json_lines}.get(self.path.suffix, self._csv)
        data = earlier = self.path.read_bytes() if self.path.exists() else b""
        for rows, cells in changes:
            data = edit(data, {name: _storable(cell) for name, cell in cells.items()}, rows)

        def check(draft: Path) -> None:
            self.check(draft)
            if not data.startswith(earlier):  # where lines were only added, nothing can be lost
                self._check_nothing_lost(draft, changes)

        replace_file(self.path, data, check)

    def _check_nothing_lost(self, draft: Path, changes: Sequence[tuple[Collection[int], Cells]]) -> None:
        before, after = (read_table(path, self.required, self.aliases) for path in (self.path, draft))
        if removed := [row for rows, cells in changes if not cells for row in rows]:
            before, changes = before.drop(removed), []
            after = after.set_axis(before.index[: len(after)])
        after = after.reindex(index=before.index, columns=before.columns)
        changed = (before.fillna("") != after.fillna("")).astype(bool)
        for rows, cells in changes:
            changed.loc[list(rows), changed.columns.isin(list(cells))] = False
        if changed.any(axis=None):
            raise InputError(
                f"{self.path}, row {changed.any(axis=1).idxmax()}: saving would lose a value here, such as "
                "the result of a formula. Replace formulas by their values, or save the file as CSV."
            )

    def _fit(self, cells: Sequence[str]) -> int:
        return len(set(self.required) & set(column_names(cells, self.aliases)))

    def _added(self, header: Header, cells: Cells) -> list[str]:
        present = column_names(header.cells, self.aliases)
        wanted = [name for name, cell in cells.items() if cell is not None]
        return [name for name in dict.fromkeys([*wanted, *self.required]) if name not in present]

    def _csv(self, data: bytes, cells: Cells, rows: Collection[int]) -> bytes:
        text = data.decode("utf-8-sig")
        header = csv_header(text, self._fit)
        if header is None:
            header, text = Header([], row=1), "\n"
        added = self._added(header, cells)
        names = column_names([*header.cells, *added], self.aliases)
        ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"

        def line(values: Sequence[str]) -> str:
            out = io.StringIO()
            csv.writer(out, delimiter=header.separator).writerow(values)
            return out.getvalue().removesuffix("\r\n") + ending

        def changed(values: list[str]) -> str:
            values = values + [""] * (len(names) - len(values))
            for position, name in enumerate(names):
                if name in cells:
                    values[position] = _csv_cell(cells[name])
            return line(values)

        lines = list(io.StringIO(text, newline=""))
        if not lines[-1].endswith(("\n", "\r")):
            lines[-1] += ending
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        heading = [cell.strip() for cell in header.cells]
        written, start = [], 0
        for number, values in enumerate(reader, start=1):
            as_saved, start = "".join(lines[start : reader.line_num]), reader.line_num
            if number in rows:
                written.append(changed(values) if cells else "")
            elif added and [value.strip() for value in values] == heading:
                written.append(line([*values, *added]))
            elif added and values and number > header.row:
                body = as_saved.rstrip("\r\n")
                written.append(body + header.separator * (len(names) - len(values)) + as_saved[len(body) :])
            else:
                written.append(as_saved)
        return _encoded("".join(written) + ("" if rows else changed([])), like=data)

    def _json_lines(self, data: bytes, cells: Cells, rows: Collection[int]) -> bytes:
        text = data.decode("utf-8-sig").rstrip()
        lines = text.split("\n") if text else []
        records = [json.loads(line.strip() or "{}") for line in lines]
        keys = list(dict.fromkeys(key for record in records for key in record))
        spelled = dict(zip(column_names(keys, self.aliases), keys, strict=True))
        for number in rows:
            record = records[number - 1]
            own = spelled | dict(zip(column_names(record, self.aliases), record, strict=True))
            record |= {own.get(name, name): cell for name, cell in cells.items()}
            lines[number - 1] = json.dumps(record, ensure_ascii=False)
        if not cells:
            lines = [line for number, line in enumerate(lines, start=1) if number not in rows]
        elif not rows:
            record = {spelled.get(name, name): cell for name, cell in cells.items()}
            lines.append(json.dumps(record, ensure_ascii=False))
        return _encoded("\n".join(lines) + "\n", like=data)

    def _workbook(self, data: bytes, cells: Cells, rows: Collection[int]) -> bytes:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if any(name.startswith(("xl/drawings/drawing", "xl/media/")) for name in archive.namelist()):
                raise InputError(
                    f"{self.path} has charts or pictures, which saving from here would lose. "
                    "Move them to another workbook, or save the table as CSV."
                )
        workbook = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
        tables = [
            (sheet, best_header(([str(cell or "") for cell in row] for row in sheet.values), self._fit))
            for sheet in workbook.worksheets
        ]
        sheet, header = max(tables, key=lambda table: self._fit(table[1].cells) if table[1] else -1)
        header = header or Header([], row=1)
        added = self._added(header, cells)
        for column, name in enumerate(added, start=len(header.cells) + 1):
            sheet.cell(header.row, column, name)
        last = max(number for number, row in enumerate(sheet.values, start=1) if any(row))
        for number in rows or [last + 1]:
            for column, name in enumerate(column_names([*header.cells, *added], self.aliases), start=1):
                if name in cells:
                    cell = sheet.cell(number, column)
                    cell.value = cells[name]
                    if isinstance(cells[name], str):
                        cell.data_type = "s"  # or text that starts with = would be stored as a formula
        for number in () if cells else sorted(rows, reverse=True):
            sheet.delete_rows(number)
        out = io.BytesIO()
        workbook.save(out)
        return out.getvalue()


def _storable(cell: Cell) -> Cell:
    return _UNSTORABLE.sub("\ufffd", cell) if isinstance(cell, str) else cell


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else protect(str(cell))


def _encoded(text: str, like: bytes) -> bytes:
    """Half of a surrogate pair in a person's JSON is written back as the escape that it was."""
    return text.encode("utf-8-sig" if like.startswith(codecs.BOM_UTF8) else "utf-8", "backslashreplace")

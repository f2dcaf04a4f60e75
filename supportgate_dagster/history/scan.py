"""Reads the rows of a history file with DuckDB, as text, and turns its complaints into ours."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from supportgate_dagster.errors import InputError
from supportgate_dagster.files.headers import not_utf8
from supportgate_dagster.files.tables import MAX_ROW_CHARS
from supportgate_dagster.history.sources import OPTIONAL, REQUIRED, HistoryFile, is_gzipped


def connect() -> duckdb.DuckDBPyConnection:
    """A database in memory, which fetches no extension and writes nothing beside the user's files."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


@contextmanager
def reading(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with connect() as connection:
        try:
            yield connection
        except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
            raise explain(path, str(error)) from error


def explain(path: Path, complaint: str) -> InputError:
    if re.search(r"Invalid unicode|invalid UTF-8", complaint, re.IGNORECASE):
        return not_utf8(path)
    line = re.search(r"(?:on Line:|in line) (\d+)", complaint)
    place = f"{path}, row {line[1]}" if line else str(path)
    if cells := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", complaint):
        amount = "more" if int(cells[2]) > int(cells[1]) else "fewer"
        return InputError(
            f"{place}: {amount} cells than the header's {cells[1]}. "
            "Put quotes around text that holds a separator or a line break, or remove the row."
        )
    if "unterminated quote" in complaint:
        return InputError(f'{place}: a quote is left open. Close it, and write a quote inside a cell as "".')
    if re.search(r"Maximum line size|maximum_object_size", complaint):
        return InputError(
            f"{place}: longer than {MAX_ROW_CHARS:,} bytes. Shorten it, or close its open quote."
        )
    if "Malformed JSON" in complaint or "JSON transform error" in complaint:
        return InputError(f"{place}: not a JSON object. Write one {{...}} on each line.")
    return InputError(f"{place} cannot be read ({complaint.splitlines()[0][:200]}). Export it again.")


def json_keys(path: Path) -> list[str]:
    objects = f"read_ndjson_objects({_location(path)}, compression = {_compression(path)})"
    with reading(path) as connection:
        found = connection.sql(f"SELECT DISTINCT unnest(json_keys(json)) FROM {objects} ORDER BY 1")
        return [key for (key,) in found.fetchall()]


def select(file: HistoryFile) -> str:
    """A query for the file's rows in order: every column of its shape, under our name, as text."""
    names = list(file.header.cells)
    if file.format == "parquet":
        source = f"read_parquet({_location(file.path)}, hive_partitioning = false)"
    else:
        options = f"compression = {_compression(file.path)}, hive_partitioning = false"
        if file.format == "jsonl":
            types = _text_columns([names[position] for position in file.columns.values()])
            source = f"read_ndjson({_location(file.path)}, columns = {types}, {options})"
        else:
            names = [f"column{position}" for position in range(len(names))]
            source = (
                f"read_csv({_location(file.path)}, columns = {_text_columns(names)}, auto_detect = false, "
                f"header = true, skip = {file.header.row - 1}, delim = {_literal(file.header.separator)}, "
                f"quote = '\"', escape = '\"', max_line_size = {MAX_ROW_CHARS}, {options})"
            )
    cells = [
        f"{_identifier(names[file.columns[name]]) if name in file.columns else 'NULL'}::VARCHAR AS {name}"
        for name in REQUIRED[file.shape] + OPTIONAL[file.shape]
    ]
    return f"SELECT {', '.join(cells)} FROM {source}"


def as_cells(table: pa.Table, rows: "pd.Index") -> pd.DataFrame:
    """Text columns in the form that `read_table` gives and the cell parsers take."""
    cells = {}
    for name in table.column_names:
        column = pd.Series(pd.array(table[name], dtype="string[pyarrow]"), index=rows).str.strip()
        cells[name] = column.mask(column == "")
    return pd.DataFrame(cells, index=rows)


def _location(path: Path) -> str:
    return _literal(glob.escape(str(path.absolute())))  # DuckDB reads a path as a pattern


def _compression(path: Path) -> str:
    return "'gzip'" if is_gzipped(path) else "'uncompressed'"


def _text_columns(names: list[str]) -> str:
    return "{" + ", ".join(f"{_literal(name)}: 'VARCHAR'" for name in names) + "}"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'

"""Reads a column of dates into UTC. Where day and month could be either way round, it does not guess."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.cells import refuse, without_null_words
from supportgate_dagster.importers.duck import connect, duckdb

TIMESTAMP = "datetime64[us, UTC]"
TIMES = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")
# Forms with an offset are tried apart: in one list, DuckDB carries an offset over to the next date.
UNAMBIGUOUS = """
    CASE
        WHEN regexp_matches(cell, '^[0-9]{4}[-/]') THEN try_cast(cell AS TIMESTAMPTZ)
        WHEN regexp_full_match(cell, '[0-9]{9,10}([.][0-9]+)?') THEN to_timestamp(try_cast(cell AS DOUBLE))
        WHEN regexp_full_match(cell, '[0-9]{12,13}([.]0)?') THEN to_timestamp(try_cast(cell AS DOUBLE) / 1000)
        WHEN regexp_matches(cell, ' [+-][0-9]{4}') THEN
            try_strptime(cell, ['%a %b %d %H:%M:%S %z %Y', '%a, %d %b %Y %H:%M:%S %z'])
        ELSE try_strptime(cell, $formats)
    END
"""
FIX = 'Write dates as 2024-01-31 09:30, or set history.date_format in brand.toml, as "%d/%m/%Y %H:%M".'


def parse_dates(cells: pd.Series, path: Path, date_format: str | None = None) -> pd.Series:
    """ISO 8601, Twitter's and e-mail's forms, Unix time, or day, month and year. No time zone means UTC."""
    cells = without_null_words(cells)
    if cells.isna().all():
        return pd.Series(pd.NaT, index=cells.index, dtype=TIMESTAMP)
    dates = _evaluate(cells, UNAMBIGUOUS, _with_times(*NAMED_MONTHS))
    if not (rest := cells[cells.notna() & dates.isna()]).empty:
        dates = dates.fillna(_with_format(rest, date_format) if date_format else _either_order(rest, path))
    refuse(cells, cells.notna() & dates.isna(), path, f"is not a date. {FIX}")
    return dates


def _with_format(cells: pd.Series, date_format: str) -> pd.Series:
    try:
        return _evaluate(cells, "try_strptime(cell, $formats)", [date_format])
    except duckdb.Error as error:
        raise InputError(f"brand.toml: history.date_format {date_format!r} is no format. {FIX}") from error


def _either_order(cells: pd.Series, path: Path) -> pd.Series:
    """One day above 12 settles the order for the whole column."""
    slashed = cells.str.replace(r"^(\d\d?)[.-](\d\d?)[.-]", r"\1/\2/", regex=True)
    day_first, month_first = (
        _evaluate(slashed, "try_strptime(cell, $formats)", _with_times(f"{order}/%y", f"{order}/%Y"))
        for order in ("%d/%m", "%m/%d")
    )
    if day_first.notna().all() and month_first.notna().all():
        refuse(cells, day_first != month_first, path, f"could have the day or the month first. {FIX}")
    return day_first if day_first.count() >= month_first.count() else month_first


def _with_times(*dates: str) -> list[str]:
    return [date + time for date in dates for time in TIMES]


def _evaluate(cells: pd.Series, expression: str, formats: list[str]) -> pd.Series:
    with connect() as connection:
        connection.register("cells", pa.table({"cell": pa.array(cells)}))
        # As a number, and within the years that pandas can hold.
        query = f"""
            SELECT CASE WHEN abs(epoch_us(parsed)) < 9e15 THEN epoch_us(parsed) END
            FROM (SELECT {expression} AS parsed FROM cells)
        """
        micros = connection.sql(query, params={"formats": formats}).to_arrow_table().column(0)
    return micros.cast(pa.timestamp("us", "UTC")).to_pandas().astype(TIMESTAMP).set_axis(cells.index)

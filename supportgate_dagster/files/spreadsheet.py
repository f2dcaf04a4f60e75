"""CSV that is safe to open in a spreadsheet: a customer's text never becomes a formula.

A cell that a spreadsheet would run gets an apostrophe in front, which `read_table` takes off again.
"""

import re

import pandas as pd

# Apostrophes already in front are matched too, so that protecting a cell can always be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def protect(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_csv(rows: pd.DataFrame, header: bool = True) -> str:
    """The table as CSV with its text protected. Numbers stay numbers."""
    safe = rows.astype(object).map(lambda cell: protect(cell) if isinstance(cell, str) else cell)
    for name in rows.select_dtypes(["number", "bool", "boolean"]):
        safe[name] = rows[name]
    # With both characters in the line ending, a cell that holds either one is quoted.
    return str(safe.rename(columns=protect).to_csv(index=False, header=header, lineterminator="\r\n"))

"""Writes results to stdout and problems to stderr."""

import logging
import re
import shutil
import sys
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "csv", "jsonl")
format_option = click.option(
    "--format", "format_", type=click.Choice(FORMATS), default="table", show_default=True
)

# A terminal would obey these, and customers' text can hold them.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def echo(text: str, err: bool = False) -> None:
    click.echo(CONTROL.sub("\ufffd", text), err=err)


def complain(message: str) -> None:
    echo(f"error: {message}", err=True)


class ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        echo(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), err=True)


def print_rows(rows: "pd.DataFrame", format_: str) -> None:
    if format_ == "jsonl":
        if len(rows):
            sys.stdout.write(
                rows.to_json(
                    orient="records", lines=True, date_format="iso", force_ascii=False, double_precision=15
                )
            )
    elif format_ == "csv":
        from supportgate_dagster.files.spreadsheet import to_csv

        sys.stdout.write(to_csv(rows))
    else:
        from tabulate import tabulate

        width = max(48, shutil.get_terminal_size().columns * 2 // len(rows.columns))
        present = rows.astype(object).where(rows.notna(), "")
        cells = [[_cell(value, width) for value in row] for row in present.itertuples(index=False)]
        echo(tabulate(cells, headers=list(rows.columns), disable_numparse=True))


def _cell(value: Any, width: int) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.3f}"
    text = " ".join(str(value).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"

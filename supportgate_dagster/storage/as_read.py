"""An upload of customers' text is kept as the table that was read from it, and the file itself is not.

That leaves out private notes and attachments, and lets `erase` remove one customer whatever the format was.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from upath import UPath

from supportgate_dagster.storage.build import parquet_bytes, read_parquet
from supportgate_dagster.storage.files import replace_file

SUFFIX = ".as-read.parquet"


def is_as_read(path: Path) -> bool:
    return path.name.endswith(SUFFIX)


def split_as_read(paths: Sequence[Path]) -> tuple[list[pd.DataFrame], list[Path]]:
    """The tables that were read already, and the paths that are still to be read."""
    tables = [read_as_read(path) for path in paths if is_as_read(path)]
    return tables, [path for path in paths if not is_as_read(path)]


def read_as_read(path: Path) -> pd.DataFrame:
    return read_parquet(UPath(path))


def write_as_read(path: Path, rows: pd.DataFrame) -> None:
    replace_file(path, parquet_bytes(rows), read_as_read)

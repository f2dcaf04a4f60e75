"""LanceDB tables of rows with a vector each. A table is whole in its folder, so a copy opens anywhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import AnyPath, lance_options

lancedb = deferred("lancedb")

EXCHANGES = "exchanges"
BATCH_ROWS = 1024


def write_table(folder: AnyPath, name: str, rows: pd.DataFrame, vectors: Vectors) -> None:
    # Arrow has no lists of length 0, and an encoder that was given no text may not know its width.
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), max(1, vectors.shape[1]))
    table = pa.Table.from_pandas(rows, preserve_index=False).append_column("vector", column)
    _connect(folder).create_table(name, table)


def read_table(folder: AnyPath, name: str, columns: Sequence[str]) -> tuple[dict[str, list[Any]], Vectors]:
    """Those of the columns that the table has, and its vectors. Batches keep the peak of memory low."""
    # Connecting would create a missing folder.
    if not (_is_in_memory(folder) or (folder / f"{name}.lance").exists()):
        raise SupportgateError(f"{folder} holds no index. Rebuild it with `supportgate run`.")
    table = _connect(folder).open_table(name)
    values: dict[str, list[Any]] = {column: [] for column in columns if column in table.schema.names}
    width = table.schema.field("vector").type.list_size
    vectors, start = np.empty((table.count_rows(), width), np.float32), 0
    for batch in table.search().select([*values, "vector"]).limit(None).to_batches(BATCH_ROWS):
        vectors[start : start + len(batch)] = np.asarray(batch["vector"].flatten()).reshape(-1, width)
        start += len(batch)
        for column, held in values.items():
            held += batch[column].to_pylist()
    return values, vectors


def _is_in_memory(folder: AnyPath) -> bool:
    return str(folder).startswith("memory://")


def _connect(folder: AnyPath) -> Any:
    if _is_in_memory(folder):  # LanceDB's own `memory://` lasts for one connection
        return lancedb.connect(f"shared-{folder}")
    return lancedb.connect(str(folder), storage_options=lance_options(folder))

"""The LanceDB table of reference exchanges. It is whole in its folder, so a copy opens anywhere."""

from typing import TYPE_CHECKING

import lancedb
import pyarrow as pa

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.knowledge.snapshot import write_snapshot
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath, lance_options

if TYPE_CHECKING:
    import pandas as pd

TABLE = "exchanges"
TEXT_COLUMNS = ("exchange_id", "conversation_id", "text", "reply", "context")


def write_table(folder: AnyPath, exchanges: "pd.DataFrame", vectors: Vectors) -> None:
    columns = {name: pa.array(exchanges[name].tolist(), pa.string()) for name in TEXT_COLUMNS}
    # Arrow has no lists of length 0, and an encoder that was given no text may not know its width.
    columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), max(1, vectors.shape[1]))
    database = lancedb.connect(str(folder), storage_options=lance_options(folder))
    database.create_table(TABLE, pa.table(columns))
    write_snapshot(folder, pa.record_batch(columns))


def read_table(folder: AnyPath, columns: tuple[str, ...]) -> pa.Table:
    # Connecting would create a missing folder.
    if not (folder / f"{TABLE}.lance").exists():
        raise SupportgateError(f"{folder} holds no index. Rebuild it with `supportgate run`.")
    database = lancedb.connect(str(folder), storage_options=lance_options(folder))
    return database.open_table(TABLE).search().select(list(columns)).limit(None).to_arrow()

"""The LanceDB table's rows as one Arrow file. Answering reads this, since importing LanceDB takes longer,
and more memory, than all the rest of opening an index.
"""

import pyarrow as pa

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.store.files import AnyPath, write_atomically

SNAPSHOT_FILE = "exchanges.arrow"


def write_snapshot(folder: AnyPath, rows: pa.RecordBatch) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, rows.schema) as writer:
        writer.write_batch(rows)
    write_atomically(folder / SNAPSHOT_FILE, sink.getvalue().to_pybytes())


def read_snapshot(folder: AnyPath) -> pa.RecordBatch:
    try:
        return pa.ipc.open_file((folder / SNAPSHOT_FILE).read_bytes()).get_batch(0)
    except FileNotFoundError as error:
        raise SupportgateError(f"{folder} holds no index. Rebuild it with `supportgate run`.") from error

"""A tree of dataclasses as one .npz file, which holds arrays and JSON and can run no code."""

import io
import json
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

from supportgate_dagster.agent.learning.texts import sparse

T = TypeVar("T")


def dump(value: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **_flatten(value, "model"))
    return buffer.getvalue()


def load(kind: type[T], data: bytes) -> T:
    with np.load(io.BytesIO(data), allow_pickle=False) as stored:
        value: T = _restore(kind, stored, "model")
    return value


def _flatten(value: Any, name: str) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        return {name: value}
    if isinstance(value, sparse.csr_array):
        return {f"{name}.{part}": getattr(value, part) for part in ("data", "indices", "indptr", "shape")}
    if is_dataclass(value):
        parts = [_flatten(getattr(value, field.name), f"{name}.{field.name}") for field in fields(value)]
        return {key: array for part in parts for key, array in part.items()}
    return {f"{name}.json": np.array(json.dumps(value))}


def _restore(kind: Any, stored: Any, name: str) -> Any:
    if name in stored:
        return stored[name]
    if f"{name}.json" in stored:
        value = json.loads(stored[f"{name}.json"].item())
        return tuple(value) if isinstance(value, list) else value
    if f"{name}.indptr" in stored:
        *parts, shape = (stored[f"{name}.{part}"] for part in ("data", "indices", "indptr", "shape"))
        return sparse.csr_array(tuple(parts), tuple(shape))
    hints = get_type_hints(kind)
    # A field that was added after the file was written takes its default.
    written = {key.removeprefix(f"{name}.").partition(".")[0] for key in stored if key.startswith(f"{name}.")}
    present = [field.name for field in fields(kind) if field.name in written]
    return kind(**{field: _restore(hints[field], stored, f"{name}.{field}") for field in present})

"""Notes which cache entries an asset was built with, so that `prune` knows what is still in use."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from supportgate_dagster.storage.files import write_atomically

FOLDER = "cache_usage"  # in a build
FILES = "files"  # the section of entries that are a file each; vectors have a section for each encoder
Usage = dict[str, NDArray[np.uint64]]  # by section, the first 8 bytes of each key

# Not a context variable, since a step calls models from several threads.
_recordings: dict[int, defaultdict[str, set[bytes]]] = {}


def note(section: str, keys: Iterable[bytes]) -> None:
    if recordings := list(_recordings.values()):
        short = {key[:8] for key in keys}
        for recording in recordings:
            recording[section].update(short)


def noted(path: UPath) -> UPath:
    """The path of a cached answer, which now counts as used."""
    note(FILES, [file_key(path)])
    return path


def file_key(path: UPath) -> bytes:
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode()).digest()[:8]


def record_path(build: UPath, asset: str) -> UPath:
    return build / FOLDER / f"{asset}.npz"


@contextmanager
def noting() -> Iterator[dict[str, set[bytes]]]:
    """By section, the keys that are noted meanwhile."""
    used = defaultdict[str, set[bytes]](set)
    _recordings[id(used)] = used
    try:
        yield used
    finally:
        del _recordings[id(used)]


@contextmanager
def recording(path: UPath, version: str) -> Iterator[None]:
    """`version` is the data version of what is being built."""
    with noting() as used:
        yield
    buffer = io.BytesIO()
    sections = {section: as_numbers(keys) for section, keys in used.items()}
    np.savez(buffer, allow_pickle=False, version=np.array(version), **sections)
    write_atomically(path, buffer.getvalue())


def read_record(path: UPath) -> tuple[str, Usage]:
    with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
        return str(stored["version"]), {name: stored[name] for name in stored if name != "version"}


def as_numbers(keys: Iterable[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(key[:8] for key in keys), "<u8")

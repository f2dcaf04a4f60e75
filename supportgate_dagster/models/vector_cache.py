"""One encoder's vectors on disk or in a bucket, as shards that are written once and never changed.

A shard, `<rows>x<dimensions>-<random>.v1`, starts with the sorted first 8 bytes of its keys. Its records
follow in the same order: key, vector, CRC-32. A lookup keeps those short indexes in memory and reads only
the records that it needs. No lock is taken between processes: a vector that is lost or damaged is a miss.
"""

import hashlib
import re
import threading
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import list_files, write_atomically

SHARD_NAME = re.compile(r"([1-9]\d*)x(\d+)-[0-9a-f]+\.v1")
KEY_BYTES, PREFIX_BYTES, CHECK_BYTES = 16, 8, 4
MERGE_AT = 8  # this many shards of a like size become one
LARGE_ROWS = 4096  # a shard this large is left alone
READ_GAP_ROWS = 256  # to read this many unwanted records costs less than another request


def key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:KEY_BYTES]


@dataclass(frozen=True)
class _Shard:
    path: UPath
    dimensions: int
    prefixes: NDArray[np.uint64]

    def rows_of(self, prefixes: NDArray[np.uint64]) -> NDArray[np.intp]:
        """In order, since `prefixes` are sorted."""
        rows = self.prefixes.searchsorted(prefixes)
        held: NDArray[np.intp] = rows[self.prefixes.take(rows, mode="clip") == prefixes]
        return held

    def read(self, rows: NDArray[np.intp]) -> Iterator[tuple[bytes, Vectors]]:
        """The intact records among these rows. Raises FileNotFoundError once the shard is merged away."""
        size = KEY_BYTES + 4 * self.dimensions + CHECK_BYTES
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > READ_GAP_ROWS) + 1):
            start = self.prefixes.nbytes + int(run[0]) * size
            data = _read_range(self.path, start, int(run[-1] - run[0] + 1) * size)
            for offset in ((run - run[0]) * size).tolist():
                record = data[offset : offset + size]
                if len(record) == size and _check(record[:-CHECK_BYTES]) == record[-CHECK_BYTES:]:
                    yield record[:KEY_BYTES], np.frombuffer(record, "<f4", self.dimensions, KEY_BYTES)


class VectorCache:
    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self._shards: dict[str, _Shard] = {}
        self._lock = threading.Lock()

    def get(self, keys: Collection[bytes]) -> dict[bytes, Vectors]:
        found: dict[bytes, Vectors] = {}
        with self._lock:
            self._search(list(self._shards.values()), keys, found)
            # Other runs add shards, and may merge some away between our listing and our reading.
            complete = len(found) == len(keys)
            while not complete:
                added, all_opened = self._refresh()
                complete = self._search(added, keys, found) and all_opened
        return found

    def put(self, vectors: Mapping[bytes, Vectors]) -> None:
        with self._lock:
            self._write(vectors)
            self._merge_small_shards()

    def listed(self) -> Self:
        """With the shards that there are now opened, for `remove`."""
        with self._lock:
            self._refresh()
        return self

    def remove(self, pick: Callable[[NDArray[np.uint64]], NDArray[np.bool_]], dry_run: bool = False) -> int:
        """Rewrites the opened shards without the vectors that `pick` marks by the start of their keys."""
        count = 0
        with self._lock:
            for shard in list(self._shards.values()):
                picked = pick(shard.prefixes)
                count += int(picked.sum())
                if picked.any() and not dry_run:
                    with suppress(FileNotFoundError):  # merged away by a run
                        self._write({} if picked.all() else dict(shard.read(np.flatnonzero(~picked))))
                        shard.path.unlink()
                    del self._shards[shard.path.name]
        return count

    def _search(self, shards: list[_Shard], keys: Collection[bytes], found: dict[bytes, Vectors]) -> bool:
        """Add what these shards hold to `found`, and say whether all of them were still there."""
        wanted = set(keys) - found.keys()
        prefixes = np.sort(_prefixes(wanted))
        all_there = True
        for shard in shards:
            rows = shard.rows_of(prefixes)
            try:
                if len(rows):
                    found.update(record for record in shard.read(rows) if record[0] in wanted)
            except FileNotFoundError:
                del self._shards[shard.path.name]
                all_there = False
        return all_there

    def _refresh(self) -> tuple[list[_Shard], bool]:
        """Open the shards that are new to this process, and say whether all of them were still there."""
        listed = {name: match for name in list_files(self.folder) if (match := SHARD_NAME.fullmatch(name))}
        self._shards = {name: shard for name, shard in self._shards.items() if name in listed}
        added, all_there = [], True
        for name in listed.keys() - self._shards.keys():
            rows, dimensions = map(int, listed[name].groups())
            try:
                index = _read_range(self.folder / name, 0, rows * PREFIX_BYTES)
            except FileNotFoundError:
                all_there = False
                continue
            if len(index) == rows * PREFIX_BYTES:
                self._shards[name] = _Shard(self.folder / name, dimensions, np.frombuffer(index, "<u8"))
                added.append(self._shards[name])
        return added, all_there

    def _write(self, vectors: Mapping[bytes, Vectors]) -> None:
        if not vectors:
            return
        keys = sorted(vectors, key=lambda key: int.from_bytes(key[:PREFIX_BYTES], "little"))
        prefixes, dimensions = _prefixes(keys), len(vectors[keys[0]])
        parts = [prefixes.tobytes()]
        for key in keys:
            record = key + vectors[key].astype("<f4", copy=False).tobytes()
            parts += record, _check(record)
        path = self.folder / f"{len(keys)}x{dimensions}-{uuid.uuid4().hex}.v1"
        write_atomically(path, b"".join(parts))
        self._shards[path.name] = _Shard(path, dimensions, prefixes)

    def _merge_small_shards(self) -> None:
        """Merge shards of a like size, so that a vector is rewritten a few times at most."""
        tiers = defaultdict(list)
        for shard in self._shards.values():
            if len(shard.prefixes) < LARGE_ROWS:
                tiers[(len(shard.prefixes).bit_length() - 1) // 3, shard.dimensions].append(shard)
        for shards in tiers.values():
            if len(shards) < MERGE_AT:
                continue
            merged: dict[bytes, Vectors] = {}
            for shard in shards:
                with suppress(FileNotFoundError):
                    merged.update(shard.read(np.arange(len(shard.prefixes))))
            self._write(merged)
            for shard in shards:
                del self._shards[shard.path.name]
                with suppress(OSError):  # another run removed it, or on Windows is reading it
                    shard.path.unlink()


def _prefixes(keys: Collection[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(key[:PREFIX_BYTES] for key in keys), "<u8")


def _check(record: bytes) -> bytes:
    return zlib.crc32(record).to_bytes(CHECK_BYTES, "little")


def _read_range(path: UPath, start: int, length: int) -> bytes:
    data: bytes = path.fs.cat_file(path.path, start=start, end=start + length)
    return data

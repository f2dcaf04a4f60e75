"""Turns folders, zips and workbooks into plain files, unpacked into a scratch folder within limits."""

import csv
import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.storage.records import is_gzipped, read_sheets, unreadable

MAX_UNPACKED_BYTES = 32 * 2**30
MAX_RATIO = 300  # exports pack to about a tenth; the most that a zip can reach is a thousandth
ALWAYS_ALLOWED_BYTES = 128 * 2**20
MAX_MEMBERS = 1_000_000
MAX_NESTED_ARCHIVES = 3
START_BYTES = 4096
STREAMED = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson")  # read from a .gz without unpacking it


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as the user knows it, such as "export.zip/tickets.json"
    start: bytes  # its first bytes, unpacked
    is_member: bool  # of a folder, a zip or a workbook, where it may lie beside what is wanted


def unpacked_limit(packed_bytes: int) -> int:
    return max(min(MAX_RATIO * packed_bytes, MAX_UNPACKED_BYTES), packed_bytes, ALWAYS_ALLOWED_BYTES)


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files in the order of their names."""
    if not path.is_dir():
        return [path]
    return sorted(
        each for each in path.rglob("*") if _is_wanted(each.relative_to(path).parts) and each.is_file()
    )


@contextmanager
def scratch_folder() -> Iterator["Scratch"]:
    """An InputError about a file in it leaves with the name by which the user knows that file."""
    with tempfile.TemporaryDirectory(prefix="supportgate-") as folder:
        scratch = Scratch(Path(folder))
        try:
            yield scratch
        except InputError as error:
            raise InputError(scratch.as_known(str(error))) from error


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """A folder with the zip's files under their own paths. An InputError leaves with the zip's name."""
    with tempfile.TemporaryDirectory(prefix="supportgate-") as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                limit = min(unpacked_limit(path.stat().st_size), shutil.disk_usage(folder).free)
                members = archive.infolist()
                if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > limit:
                    raise _too_large(str(path))
                archive.extractall(folder)  # which keeps every name inside the folder
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
            raise unreadable(path, error) from error
        try:
            yield Path(folder)
        except InputError as error:
            raise InputError(str(error).replace(folder, str(path))) from error


def _is_wanted(parts: Sequence[str]) -> bool:
    """Not what an operating system or an editor leaves behind. A Maildir's `.Sent` folder is wanted."""
    return not parts[-1].startswith((".", "~$")) and not {"__MACOSX", ".git"}.intersection(parts)


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.names: dict[Path, str] = {}
        self._folder = folder
        self._allowance = 0

    def unpack(self, given: Path) -> list[File]:
        """The plain files of a file, a folder, a zip or a workbook."""
        return [file for path in files_under(given) for file in self._open(path, given)]

    def place(self, name: str, file_name: str) -> Path:
        """Where to write what the user knows as `name`. No file name can lead out of the folder."""
        # A mail's folders say whether it is a draft or spam, so the last two are kept.
        parts = [part[-60:] for part in re.split(r"[/\\]", file_name) if part.strip(".")][-3:]
        path = self._folder.joinpath(f"{len(self.names):07}", *(parts or ["file"]))
        path.parent.mkdir(parents=True)
        self.names[path] = name
        return path

    def as_known(self, message: str) -> str:
        """With the names by which the user knows the files."""
        for path, name in self.names.items() if str(self._folder) in message else ():
            message = message.replace(str(path), name)
        return message

    def _open(self, path: Path, given: Path) -> list[File]:
        try:
            self._allowance = min(unpacked_limit(path.stat().st_size), shutil.disk_usage(self._folder).free)
            return list(self._files(path, str(path), is_member=path != given, depth=0))
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
            raise unreadable(path, error) from error  # a RuntimeError is a password or an unknown compression

    def _files(self, path: Path, name: str, is_member: bool, depth: int) -> Iterator[File]:
        if depth > MAX_NESTED_ARCHIVES:
            raise InputError(f"{name} is inside more than {MAX_NESTED_ARCHIVES} archives. Unpack them.")
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            if is_gzipped(path) and path.with_suffix("").suffix.lower() not in STREAMED:
                yield from self._files(self._copy(file, name[:-3]), name, is_member, depth + 1)
                return
            start = file.read(START_BYTES)
        # An attachment such as a .docx is a zip too.
        if not start.startswith(b"PK\x03\x04") or (
            is_member and path.suffix.lower() not in (".zip", ".xlsx")
        ):
            yield File(path, name, start, is_member)
            return
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                yield from self._sheets(path, name, is_member)
                return
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > self._allowance:
                raise _too_large(name)
            for member in members:
                if not member.is_dir() and _is_wanted(member.filename.split("/")):
                    inner = f"{name}/{member.filename}"
                    with archive.open(member) as packed:
                        copy = self._copy(packed, inner)
                    yield from self._files(copy, inner, True, depth + 1)

    def _sheets(self, path: Path, name: str, is_member: bool) -> Iterator[File]:
        sheets = {title: rows for title, rows in read_sheets(path).items() if any(map(any, rows))}
        for title, rows in sheets.items():
            copy = self.place(f"{name}, sheet {title}" if len(sheets) > 1 else name, "sheet.csv")
            with copy.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
            yield from self._files(copy, self.names[copy], is_member or len(sheets) > 1, depth=0)

    def _copy(self, packed: IO[bytes] | gzip.GzipFile, name: str) -> Path:
        copy = self.place(name, name)
        with copy.open("wb") as file:
            while chunk := packed.read(2**20):
                self._allowance -= len(chunk)
                if self._allowance < 0:
                    raise _too_large(name)
                file.write(chunk)
        return copy


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than {MAX_RATIO} times its size, {MAX_UNPACKED_BYTES // 2**30} GB, "
        f"{MAX_MEMBERS:,} files or the free disk. If it is an export, unpack it and give the folder."
    )

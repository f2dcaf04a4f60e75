"""Writes that are whole or absent, and digests, on a local disk and on S3 alike."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python
from upath import UPath

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.renaming import rename_over

AnyPath = Path | UPath
Model = TypeVar("Model", bound=BaseModel)


def is_remote(path: AnyPath) -> bool:
    return isinstance(path, UPath) and path.protocol not in ("", "file", "local")


def make_folder(folder: Path) -> None:
    """New folders are for their owner alone, since most of what is stored quotes customers."""
    if not folder.is_dir() and folder != folder.parent:
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_atomically(path: AnyPath, data: bytes, durable: bool = False) -> None:
    """Replace a file in one step. `durable` also waits for the disk, for what cannot be rebuilt."""
    if is_remote(path):
        path.write_bytes(data)  # an object appears only when it is complete
        return
    target = Path(str(path))
    make_folder(target.parent)
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        rename_over(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, check: Callable[[Path], object]) -> None:
    """Replace a person's file in one step that outlasts a power cut, unless `check` refuses the new version.

    A link stays a link, and the permissions stay. Hold the brand's lock.
    """
    target = path.resolve()
    draft = target.with_name(f".{path.stem}.saving{path.suffix}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        check(draft)
        rename_over(draft, target)
    except InputError as error:
        raise InputError(f"Not saved. {str(error).replace(str(draft), str(path))}") from error
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the new name is on disk only once its folder is
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_json(path: AnyPath, record: BaseModel, durable: bool = False) -> None:
    write_atomically(path, record.model_dump_json().encode(), durable)


def read_json(path: AnyPath, model: type[Model]) -> Model | None:
    """None for a file that is missing or damaged, so this is for records that can be made again."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def list_files(folder: AnyPath) -> list[str]:
    """The names of all files below a folder, relative to it."""
    place = UPath(folder) if isinstance(folder, Path) else folder
    prefix = place.path.rstrip("/")
    return sorted(name[len(prefix) + 1 :] for name in place.fs.find(prefix) if name.startswith(f"{prefix}/"))


def remove_tree(folder: UPath) -> None:
    if folder.exists():
        folder.fs.rm(folder.path, recursive=True)


def fingerprint(value: Any) -> str:
    """A short digest of settings or other plain data, whatever the order of their keys."""
    text = json.dumps(to_jsonable_python(value), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_digest(path: AnyPath) -> str:
    """A digest of a file's bytes. Raises FileNotFoundError."""
    if is_remote(path):
        assert isinstance(path, UPath)
        tag = path.fs.info(path.path).get("ETag")  # a file in memory has none
        return str(tag).strip('"') if tag else hashlib.sha256(path.read_bytes()).hexdigest()[:32]
    stat = Path(str(path)).stat()
    return _local_digest(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def first_damage(folder: UPath, digests: Mapping[str, str]) -> str | None:
    """The first of these files that no longer has its digest, if any."""
    for name, digest in digests.items():
        try:
            if file_digest(folder / name) != digest:
                return f"{name} is damaged"
        except FileNotFoundError:
            return f"{name} was deleted"
    return None


@lru_cache(maxsize=65_536)
def _local_digest(path: str, *_stat: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def lance_options(folder: AnyPath) -> dict[str, str] | None:
    """The `storage_options` with which LanceDB reaches the same bucket as this path."""
    if not (isinstance(folder, UPath) and is_remote(folder)):
        return None
    options = folder.storage_options
    return {
        "aws_access_key_id": options["key"],
        "aws_secret_access_key": options["secret"],
        "aws_endpoint": options["endpoint_url"],
        "aws_region": options["client_kwargs"]["region_name"],
        "allow_http": str(options["endpoint_url"].startswith("http://")).lower(),
    }

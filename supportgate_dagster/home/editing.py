"""Changes the files that people own, one writer at a time. TOML keeps its comments and order."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from pydantic import BaseModel

from supportgate_dagster.errors import InputError
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.thresholds import PolicySettings, Thresholds
from supportgate_dagster.home.toml_file import read_toml, validate


@contextmanager
def editing(brand: Brand) -> Iterator[Brand]:
    """Hold the lock on the files that people own, with a view of them that nothing has read yet."""
    with FileLock(brand.home.lock_file(f"edit-{brand.name}")):
        yield brand.home.brand(brand.name)


def read_document(brand: Brand, name: str, model: type[BaseModel]) -> tomlkit.TOMLDocument:
    """A valid file, with its comments."""
    path = brand.folder / name
    read_toml(path, model)
    return tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")


@contextmanager
def toml_document(brand: Brand, name: str, model: type[BaseModel]) -> Iterator[tomlkit.TOMLDocument]:
    """A file to change in place. It is saved only if it changed, and only once it has been read back."""
    document = read_document(brand, name, model)
    before = document.as_string()
    yield document
    if (after := document.as_string()) != before:
        replace_file(brand.folder / name, after.encode(), lambda draft: read_toml(draft, model))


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
        draft.replace(target)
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


def save_policy(brand: Brand, changes: Mapping[str, Any]) -> PolicySettings:
    """Set these keys of `[policy]`. Keys that are not named keep whatever the file says by now."""
    with editing(brand) as fresh, toml_document(fresh, "thresholds.toml", Thresholds) as document:
        current = fresh.thresholds.policy.model_dump()
        saved = validate(current | dict(changes), PolicySettings, "policy")
        for key, value in saved.model_dump().items():
            if value != current[key]:
                document.setdefault("policy", tomlkit.table())[key] = value
    return saved

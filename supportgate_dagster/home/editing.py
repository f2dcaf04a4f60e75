"""Changes the files that people own, one writer at a time. TOML keeps its comments and order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomlkit
from filelock import FileLock
from pydantic import BaseModel

from supportgate_dagster.core.settings.thresholds import PolicySettings, Thresholds
from supportgate_dagster.core.settings.toml_file import read_toml, validate
from supportgate_dagster.files.replace import replace_file
from supportgate_dagster.home.brand import Brand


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


def save_policy(brand: Brand, changes: Mapping[str, Any]) -> PolicySettings:
    """Set these keys of `[policy]`. Keys that are not named keep whatever the file says by now."""
    with editing(brand) as fresh, toml_document(fresh, "thresholds.toml", Thresholds) as document:
        current = fresh.thresholds.policy.model_dump()
        saved = validate(current | dict(changes), PolicySettings, "policy")
        for key, value in saved.model_dump().items():
            if value != current[key]:
                document.setdefault("policy", tomlkit.table())[key] = value
    return saved

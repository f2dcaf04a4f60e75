"""Changes a brand's TOML files as a person would: comments, order and untouched values stay."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomlkit
from filelock import FileLock
from pydantic import BaseModel

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.thresholds import PolicySettings, Thresholds
from supportgate_dagster.home.toml_file import read_toml, validate
from supportgate_dagster.storage.files import write_atomically


@contextmanager
def editing(brand: Brand) -> Iterator[Brand]:
    """Hold the lock on the files that people own, with a view of them that nothing has read yet."""
    with FileLock(brand.home.lock_file(f"edit-{brand.name}")):
        yield brand.home.brand(brand.name)


@contextmanager
def toml_document(brand: Brand, name: str, model: type[BaseModel]) -> Iterator[tomlkit.TOMLDocument]:
    """A file to change in place. It is saved only if it changed and still fits its model."""
    path = brand.folder / name
    read_toml(path, model)
    before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    document = tomlkit.parse(before)
    yield document
    validate(document.unwrap(), model, str(path))
    if (after := tomlkit.dumps(document)) != before:
        write_atomically(path.resolve(), after.encode(), durable=True)


def save_policy(brand: Brand, changes: Mapping[str, Any]) -> PolicySettings:
    """Set these keys of `[policy]`. Keys that are not named keep whatever the file says by now."""
    with editing(brand) as fresh, toml_document(fresh, "thresholds.toml", Thresholds) as document:
        current = fresh.thresholds.policy.model_dump()
        saved = validate(current | dict(changes), PolicySettings, "policy")
        for key, value in saved.model_dump().items():
            if value != current[key]:
                document.setdefault("policy", tomlkit.table())[key] = value
    return saved

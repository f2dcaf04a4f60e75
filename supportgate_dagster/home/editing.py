"""Changes the files that people own, one writer at a time. TOML keeps its comments and order."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit
from filelock import FileLock
from pydantic import BaseModel

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.thresholds import PolicySettings, Thresholds
from supportgate_dagster.core.settings.toml_file import read_toml
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.files import fingerprint, replace_file


class ConflictError(InputError):
    """What a person acted on has changed since they saw it."""


def version_of(value: Any) -> str:
    """Send this with what a person is shown, and have their save carry it back."""
    return fingerprint(value)


def is_new_change(current: Any, wanted: Any, version: str | None, what: str) -> bool:
    """Whether there is anything to save: a retry finds its change already made. Hold the brand's lock.

    `version` is that of the value that the person saw, and None for one that did not exist.
    """
    if version_of(current) == version_of(wanted):
        return False
    if version != (None if current is None else version_of(current)):
        raise ConflictError(
            f"Not saved: {what} has changed since this page read it. Reload the page to see how."
        )
    return True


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


def save_policy(brand: Brand, policy: PolicySettings, version: str) -> None:
    """Replace the `[policy]` of this version. Keys that keep their values are left as they are written."""
    with editing(brand) as fresh, toml_document(fresh, "thresholds.toml", Thresholds) as document:
        current = fresh.thresholds.policy
        if is_new_change(current, policy, version, "[policy] in thresholds.toml"):
            for key, value in policy.model_dump().items():
                if value != getattr(current, key):
                    document.setdefault("policy", tomlkit.table())[key] = value

"""A brand's bots, each with the cache of its current version, and the record of the version before."""

import uuid
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from upath import UPath

from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.bots.function import source_file
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.files import file_digest, fingerprint, write_atomically

RECORD = "versions.json"


class Version(BaseModel):
    label: str
    cache: str  # the name of its folder


class Versions(BaseModel):
    current: Version | None = None
    previous: Version | None = None
    changes: int = 0  # how often the bot was seen to change without a new version
    asked: str = ""  # changes each time that it is asked again


def bot_folder(brand: Brand, name: str) -> UPath:
    return brand.home.cache / "systems" / brand.name / name


def read_versions(brand: Brand, name: str) -> Versions:
    with suppress(FileNotFoundError, ValidationError):
        return Versions.model_validate_json((bot_folder(brand, name) / RECORD).read_bytes())
    return Versions()


def cache_key(brand: Brand, name: str) -> str:
    """Changes whenever the bot's answers may. For a function with no `version`, its source file counts."""
    settings = brand.settings.systems[name]
    parts = [settings.identity, read_versions(brand, name).changes]
    if settings.python and settings.version == "":
        parts += map(
            file_digest, filter(None, [source_file(settings.python, (brand.folder, brand.home.root))])
        )
    return fingerprint(parts)


def latest_key(brand: Brand, name: str) -> str:
    """For the answers that this version gave when it was last asked again."""
    return f"{cache_key(brand, name)}-latest"


def asked_key(brand: Brand, name: str) -> str:
    """Changes with the version, and whenever the bot is asked again."""
    return fingerprint([cache_key(brand, name), read_versions(brand, name).asked])


def open_bot(brand: Brand, name: str, cache: str | None) -> Bot:
    folder = None if cache is None else bot_folder(brand, name) / cache
    return Bot(name, brand.settings.systems[name], (brand.folder, brand.home.root), folder)


def drafting_bot(brand: Brand) -> Bot | None:
    name = brand.settings.fronted
    return open_bot(brand, name, cache_key(brand, name)) if name else None


def note_measured(brand: Brand, name: str, cache: str) -> Version | None:
    """Record that this version has answered, and return the one that did before it."""
    versions = read_versions(brand, name)
    now = Version(label=str(brand.settings.systems[name].version), cache=cache)
    if versions.current != now:
        versions.previous, versions.current = versions.current, now
        _save(brand, name, versions)
    return versions.previous


def note_change(brand: Brand, name: str) -> None:
    versions = read_versions(brand, name)
    _save(brand, name, versions.model_copy(update={"changes": versions.changes + 1}))


def note_asked(brand: Brand, name: str) -> None:
    _save(brand, name, read_versions(brand, name).model_copy(update={"asked": uuid.uuid4().hex}))


def _save(brand: Brand, name: str, versions: Versions) -> None:
    write_atomically(bot_folder(brand, name) / RECORD, versions.model_dump_json().encode())

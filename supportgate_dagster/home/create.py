"""Creates homes and brands. Nothing that is already there is overwritten."""

import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.intents import IntentsFile
from supportgate_dagster.core.settings.toml_file import read_toml
from supportgate_dagster.home.brand import TABLE_SUFFIXES, Brand
from supportgate_dagster.home.layout import Home

PACKAGE = Path(__file__).parents[1]
TEMPLATES = Path(__file__).with_name("templates")
GITIGNORE = "# People own brands/. The rest is generated.\n/*\n!/.gitignore\n!/brands/\n!/fleet.toml\n"


@dataclass(frozen=True)
class NewBrand:
    name: str
    history: Sequence[Path] = ()
    account: str | None = None
    golden: Path | None = None
    intents: Path | None = None
    root_causes: Path | None = None
    calls: Path | None = None


def init_home(home: Home) -> list[str]:
    """Copy in the demo brands that the home lacks, and return their names."""
    # A wheel carries them in the package; a checkout has them in data/.
    packaged = PACKAGE / "demo_brands"
    demos = packaged if packaged.is_dir() else PACKAGE.parent / "data" / "brands"
    _prepare(home)
    absent = [
        demo
        for demo in sorted(demos.iterdir())
        if demo.is_dir() and not home.brand_folder(demo.name).exists()
    ]
    for demo in absent:
        shutil.copytree(demo, home.brand_folder(demo.name), copy_function=shutil.copyfile)
    return [demo.name for demo in absent]


def add_brand(home: Home, new: NewBrand, validate: Callable[[Brand], object]) -> Path:
    """Labels and intents are copied, since people edit them. History is large, and stays where it is."""
    folder = home.brand_folder(new.name)
    if taken := [name for name in home.brand_names() if name.casefold() == new.name.casefold()]:
        raise InputError(f"{home.brand_folder(taken[0])} exists. Edit its files, or choose another name.")
    if new.account and not new.history:
        raise InputError("--account chooses tweets from a history file. Give --history too.")
    if new.intents:
        read_toml(new.intents, IntentsFile)
    copies = {"intents.toml": new.intents}
    for stem, source in (("golden", new.golden), ("root_causes", new.root_causes)):
        if source:
            copies[stem + _table_suffix(source)] = source

    _prepare(home)
    # Assembled aside, so that a refused file leaves no half-made brand behind.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / new.name
        draft.mkdir()
        (draft / "brand.toml").write_text(_brand_toml(new), encoding="utf-8")
        shutil.copyfile(TEMPLATES / "thresholds.toml", draft / "thresholds.toml")
        for name, source in copies.items():
            if source:
                shutil.copyfile(source, draft / name)
        try:
            validate(Brand(new.name, draft, home))
        except InputError as error:
            message = str(error)
            for name, source in copies.items():
                message = message.replace(str(draft / name), str(source or name))
            raise InputError(message.replace(str(draft), str(folder))) from error
        draft.rename(folder)
    return folder


def add_accounts(home: Home, tweets: Path, accounts: Sequence[str]) -> list[str]:
    """Add these accounts of a tweets file as brands, but for those that are there, and return their names."""
    added = []
    for account in accounts:
        name = re.sub(r"[^a-z0-9_-]+", "_", account.lower()).strip("_-")[:64]
        if name not in map(str.casefold, home.brand_names()):
            add_brand(home, NewBrand(name, [tweets], account), validate=lambda brand: brand.settings)
            added.append(name)
    return added


def _prepare(home: Home) -> None:
    fresh = {path.name for path in home.root.glob("*")} <= {"cache", ".git"}  # `brands` makes the cache
    (home.root / "brands").mkdir(parents=True, exist_ok=True)
    if fresh:  # in a folder that holds other things, this would hide them from git
        (home.root / ".gitignore").write_text(GITIGNORE, encoding="utf-8")


def _table_suffix(path: Path) -> str:
    suffix = {".tsv": ".csv", ".txt": ".csv", ".ndjson": ".jsonl"}.get(
        path.suffix.lower(), path.suffix.lower()
    )
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"{path} is not a table that can be read. Save it as {', '.join(TABLE_SUFFIXES)}.")
    return suffix


def _brand_toml(new: NewBrand) -> str:
    document = tomlkit.parse((TEMPLATES / "brand.toml").read_text(encoding="utf-8"))
    history = {"files": [str(path.resolve()) for path in new.history], "account": new.account}
    if new.history:
        document["history"] = {key: value for key, value in history.items() if value}
    if new.calls:
        document["diagnosis"] = {"calls": str(new.calls.resolve())}
    return tomlkit.dumps(document)

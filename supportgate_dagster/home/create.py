"""Creates homes and brands. Nothing that is already there is overwritten."""

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.core.settings.intents import IntentsFile
from supportgate_dagster.core.settings.toml_file import read_toml
from supportgate_dagster.home.answers import fetch_sites
from supportgate_dagster.home.brand import INSTRUCTIONS, TABLE_SUFFIXES, Brand, Home
from supportgate_dagster.home.editing import toml_document
from supportgate_dagster.importers.advice import for_add
from supportgate_dagster.importers.conversations import main_channel
from supportgate_dagster.judgements.converting import convert_labels

PACKAGE = Path(__file__).parents[1]
TEMPLATES = Path(__file__).with_name("templates")
GITIGNORE = "# People own these. The rest is generated.\n/*\n!/.gitignore\n!/brands/\n!/fleet.toml\n!/*.py\n"
DRAFTER = re.compile(r"(?:ollama|openai|anthropic):\S+")
OLLAMA_CONTEXT = 8192  # tokens: room for several whole articles


@dataclass(frozen=True)
class NewBrand:
    name: str
    history: Sequence[Path] = ()
    account: str | None = None
    golden: Path | None = None
    intents: Path | None = None
    root_causes: Path | None = None
    calls: Path | None = None
    reviews: Path | None = None
    answers: Sequence[Path | str] = ()  # a string is a sitemap's URL
    messages: Sequence[Path] = ()
    logs: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    # Each of these becomes the key of its name in brand.toml or thresholds.toml.
    columns: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    ignore_columns: Sequence[str] = ()
    addresses: Sequence[str] = ()
    date_format: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    auto_send: bool | str | None = None
    model: str | None = None  # the drafter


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
    """Labels and intents are copied, since people edit them. The other files stay where they are."""
    folder = home.brand_folder(new.name)
    if taken := [name for name in home.brand_names() if name.casefold() == new.name.casefold()]:
        raise InputError(f"{home.brand_folder(taken[0])} exists. Edit its files, or choose another name.")
    if not new.history and (new.tags or (_history_keys(new) and not (new.messages or new.logs))):
        raise InputError("--account, --column and the like say how to read a history. Give --history too.")
    if new.model is not None and not DRAFTER.fullmatch(new.model):
        raise InputError(f"--model is {new.model!r}. Write ollama:MODEL, openai:MODEL or anthropic:MODEL.")
    if new.intents:
        read_toml(new.intents, IntentsFile)
    converted = convert_labels(new.golden) if new.golden else None
    copies = {"intents.toml": new.intents}
    tables = {
        "golden": None if converted else new.golden,
        "root_causes": new.root_causes,
        "reviews": new.reviews,
    }
    copies |= {stem + _table_suffix(source): source for stem, source in tables.items() if source}

    _prepare(home)
    # Assembled aside, so that a refused file leaves no half-made brand behind.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / new.name
        draft.mkdir()
        (draft / "brand.toml").write_text(_brand_toml(new), encoding="utf-8")
        (draft / "thresholds.toml").write_text(_thresholds_toml(new), encoding="utf-8")
        if new.model:
            starter = (TEMPLATES / INSTRUCTIONS).read_text(encoding="utf-8")
            (draft / INSTRUCTIONS).write_text(starter.replace("BRAND", new.name), encoding="utf-8")
        for name, source in copies.items():
            if source:
                shutil.copyfile(source, draft / name)
        try:
            brand = Brand(new.name, draft, home)
            if converted:
                converted.write_labels(draft)
                converted.write_second_opinions(draft, brand.taxonomy)
            fetch_sites(brand)
            validate(brand)
        except InputError as error:
            message = str(error)
            sources = copies | ({"golden.csv": f"{new.golden} (as a table)"} if converted else {})
            for name, origin in sources.items():
                message = message.replace(str(draft / name), str(origin or name))
            raise InputError(for_add(message.replace(str(draft), str(folder)))) from error
        draft.rename(folder)
    for line in converted.set_aside if converted else ():
        log.warning("%s: set aside, since a label is one intent: %s", new.golden, line)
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


def note_private_channel(brand: Brand) -> None:
    """Mail and chat are private. Tweets are not, and neither is a history that does not say."""
    if brand.has_history and main_channel(brand.history.messages) in ("mail", "chat"):
        with toml_document(brand, "brand.toml", BrandSettings) as document:
            document.setdefault("agent", {}).setdefault("private_channel", True)


def _prepare(home: Home) -> None:
    made_before_a_brand = {"cache", "incoming", "sessions", "locks", ".git"}
    fresh = {path.name for path in home.root.glob("*")} <= made_before_a_brand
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


def _history_keys(new: NewBrand) -> dict[str, object]:
    keys = {
        "files": [str(path.resolve()) for path in new.history],
        "account": new.account,
        "addresses": list(new.addresses),
        "date_format": new.date_format,
        "ignore_columns": list(new.ignore_columns),
        "columns": dict(new.columns),
        "roles": dict(new.roles),
    }
    return {key: value for key, value in keys.items() if value}


def _brand_toml(new: NewBrand) -> str:
    document: Any = tomlkit.parse((TEMPLATES / "brand.toml").read_text(encoding="utf-8"))
    if new.model:
        document["models"]["drafter"] = new.model
        if new.model.startswith("ollama:"):
            document["models"]["context_tokens"] = OLLAMA_CONTEXT
    if keys := _history_keys(new):
        document["history"] = keys
    if new.messages:
        document["messages"] = {"files": [str(path.resolve()) for path in new.messages]}
    if new.logs:
        document["logs"] = {
            name: {"files": [str(path.resolve()) for path in paths]} for name, paths in new.logs.items()
        }
    if new.tags:
        document["tags"] = dict(new.tags)
    if new.answers:
        sources = [each if isinstance(each, str) else str(each.resolve()) for each in new.answers]
        document["answers"] = {"sources": sources}
    if new.calls:
        document["diagnosis"] = {"calls": str(new.calls.resolve())}
    return tomlkit.dumps(document)


def _thresholds_toml(new: NewBrand) -> str:
    document: Any = tomlkit.parse((TEMPLATES / "thresholds.toml").read_text(encoding="utf-8"))
    if new.auto_send is not None:
        document["policy"]["auto_send"] = new.auto_send
    return tomlkit.dumps(document)

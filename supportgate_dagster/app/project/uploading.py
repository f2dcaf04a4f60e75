"""Files that arrive through the console: set aside, read, and only then given to a brand."""

import logging
import re
import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import tomlkit

from supportgate_dagster.app.project.validation import validate_brand
from supportgate_dagster.core import erased
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.home.answers import brand_answers, fetch_sites
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.home.create import NewBrand, add_brand, note_private_channel
from supportgate_dagster.home.editing import editing, toml_document
from supportgate_dagster.home.uploads import UPLOADS, incoming_folder, keep_table
from supportgate_dagster.importers.advice import for_add
from supportgate_dagster.knowledge.answers.approved import today
from supportgate_dagster.knowledge.answers.reading import read_answers
from supportgate_dagster.knowledge.answers.sites.mirror import folder_name, is_sitemap
from supportgate_dagster.storage.as_read import SUFFIX, write_as_read

Kind = Literal["answers", "messages", "history", "log"]
MAX_BYTES, MAX_FILES = 2**30, 20_000  # of one upload
MAX_NAME_BYTES, MAX_DEPTH = 240, 12
EXAMPLES = 3
PAGES = "saved pages"  # loose HTML files are read together, so that their shared menus are recognised
# The flags of `add`, as the form calls them.
FIELDS = {
    "column": "Columns",
    "role": "Roles",
    "address": "Your addresses",
    "account": "Your account",
    "date-format": "Date format",
    "ignore-column": "Columns to ignore",
}


def safe_name(name: str) -> Path:
    """A path that stays inside its folder, and that every system can store.

    >>> safe_name("Help/What: now?.md").as_posix()
    'Help/What_ now_.md'
    """
    parts = [re.sub(r'[<>:"|?*\x00-\x1f\x7f]', "_", part).rstrip(". ") for part in re.split(r"[/\\]", name)]
    if not all(parts) or len(parts) > MAX_DEPTH or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise InputError(f"A file cannot be kept under the name {name[:100]!r}. Give it a short, plain name.")
    return Path(*(f"_{part}" if PureWindowsPath(part).is_reserved() else part for part in parts))


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"An upload may hold {MAX_BYTES / 2**30:g} GB. Zip the files, or add them in parts.")


@dataclass
class Upload:
    home: Home
    brand: str
    is_new: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    size: int = 0
    files: int = 0
    _settings: BrandSettings | None = None  # once the files have been read

    def __post_init__(self) -> None:
        self.home.brand_folder(self.brand)
        if not self.is_new:
            self.home.brand(self.brand)
        elif self.brand.casefold() in map(str.casefold, self.home.brand_names()):
            raise InputError(f"There is a brand called {self.brand} already. Choose another name.")
        incoming_folder(self.home).mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(parents=True)

    @property
    def folder(self) -> Path:
        return incoming_folder(self.home) / self.brand / self.id

    def place(self, kind: Kind, name: str) -> Path:
        """Where to write the next file."""
        relative = safe_name(name)
        if kind == "answers" and len(relative.parts) == 1 and relative.suffix.lower() in (".html", ".htm"):
            relative = PAGES / relative
        path = self.folder / UPLOADS / kind / relative
        self.files += 1
        if self.files > MAX_FILES:
            raise InputError(f"An upload may have {MAX_FILES:,} files. Put them in a zip.")
        if path.exists() or any(parent.is_file() for parent in path.parents):
            raise InputError(f"Two of the files are called {name}. Rename one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.folder.touch()
        return path

    def grow(self, size: int) -> None:
        self.size += size
        check_size(self.size)

    def read(self, sitemap: str | None, bot: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """What was understood. `options` are the keys of `[history]` that say how to read a table."""
        if not (self.files or sitemap):
            raise InputError("Choose at least one file, or give a sitemap's address.")
        draft = self._draft(sitemap, bot, options)
        try:
            with _warnings() as warnings:
                fetch_sites(draft)
                found = validate_brand(draft)[1:]
            if not self.is_new and draft.has_answers:
                read_answers([*self._answers_that_stay(draft), *draft.answer_sources])
        except InputError as error:
            raise InputError(self._for_the_form(str(error))) from error
        tables = {f"log-{name}": each.rows for name, each in draft.logs.items()}
        tables |= {"history": draft.history.messages} if draft.has_history else {}
        tables |= {"messages": draft.messages} if draft.message_files else {}
        for name, rows in tables.items():
            write_as_read(self.folder / f"{name}{SUFFIX}", rows)
        examples = {"answers": [each.title for each in brand_answers(draft) if not each.state(today())]}
        examples |= {name.partition("-")[0]: rows.text.tolist() for name, rows in tables.items()}
        self._settings = draft.settings
        return {
            "found": [
                {
                    "lines": [line.strip() for line in entry.splitlines()],
                    "examples": examples.get(kind, [])[:EXAMPLES] if kind != "history" else [],
                }
                for entry in found
                if (kind := re.split("[ :]", entry)[0]) in examples
            ],
            "warnings": [self._for_the_form(each) for each in dict.fromkeys(warnings)],
        }

    def keep(self) -> None:
        if self._settings is None:
            raise InputError("The files have not been read yet.")
        if self.is_new:
            add_brand(self.home, NewBrand(self.brand), self._give_to)
        else:
            with editing(self.home.brand(self.brand)) as brand:
                self._give_to(brand)
        self.discard()

    def discard(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _given(self, kind: Kind) -> list[str]:
        return [
            f"{UPLOADS}/{kind}/{path.name}" for path in sorted((self.folder / UPLOADS / kind).glob("[!.]*"))
        ]

    def _draft(self, sitemap: str | None, bot: str, options: Mapping[str, Any]) -> Brand:
        """A brand of these files alone, in a home of its own, so that reading leaves nothing in the cache."""
        of_log: dict[str, Any] = {"files": self._given("log")}
        if not self.is_new:
            brand = self.home.brand(self.brand)
            if known := brand.settings.logs.get(bot):  # only the scores that it names are kept
                of_log |= known.model_dump(include={"random_score"}, exclude_none=True)
            own = brand.settings.history.model_dump(mode="json", include={"addresses", "account", "aliases"})
            options = {key: value for key, value in own.items() if value} | dict(options)
            (self.folder / erased.FILE).write_bytes(brand.erased.to_bytes())
        document = {
            "answers": {"sources": [*self._given("answers"), *filter(None, [sitemap])]},
            "messages": {"files": self._given("messages")},
            "history": {"files": self._given("history"), **options},
            "logs": {bot: of_log} if of_log["files"] else {},
        }
        (self.folder / "brand.toml").write_text(tomlkit.dumps(document), encoding="utf-8")
        return Brand(self.brand, self.folder, Home(self.folder))

    def _answers_that_stay(self, draft: Brand) -> list[Path]:
        brand = self.home.brand(self.brand)
        replaced = {brand.folder / path.relative_to(self.folder) for path in draft.answer_sources}
        return [path for path in brand.answer_sources if path not in replaced]

    def _give_to(self, brand: Brand) -> None:
        """A help centre takes the place of an earlier one of its name. A table gains the new rows."""
        assert self._settings is not None
        uploads, had_history = brand.folder / UPLOADS, brand.has_history
        uploads.mkdir(mode=0o700, exist_ok=True)
        (uploads / ".gitignore").write_text(f"*{SUFFIX}\n", encoding="utf-8")
        with toml_document(brand, "brand.toml", BrandSettings) as document:
            for source in self._settings.answers.sources:
                name = folder_name(source) if is_sitemap(source) else source
                _move(self.folder / name, brand.folder / name)
                _list(document, ["answers"], "sources", source)
            for path in self.folder.glob(f"*{SUFFIX}"):
                kind, _, bot = path.name.removesuffix(SUFFIX).partition("-")
                keep_table(brand, path)
                _list(document, ["logs", bot] if bot else [kind], "files", f"{UPLOADS}/{path.name}")
        if not had_history:
            note_private_channel(Brand(brand.name, brand.folder, brand.home))

    def _for_the_form(self, message: str) -> str:
        """With the files' own names, and the form's fields in place of flags and settings."""
        message = re.sub(
            rf"{re.escape(str(self.folder))}[/\\]({UPLOADS}.\w+[/\\]|brand\.toml: )?", "", for_add(message)
        )
        flags = "|".join(FIELDS)
        message = re.sub(rf"\bas --(?:{flags}) ", "as ", message).replace("text=HEADING`", "`")
        return re.sub(rf"`?--({flags})\b(?: `)?", lambda flag: f"the field “{FIELDS[flag[1]]}”", message)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and target.name == PAGES:
        shutil.copytree(source, target, dirs_exist_ok=True)
        return
    if target.is_dir():
        shutil.rmtree(target)
    shutil.move(source, target)


def _list(document: Any, tables: list[str], key: str, entry: str) -> None:
    for name in tables:
        document = document.setdefault(name, {})
    if entry not in document.get(key, []):
        document[key] = [*document.get(key, []), entry]


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Those that this thread logs meanwhile."""
    found, thread = list[str](), threading.get_ident()

    def note(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.WARNING:
            found.append(record.getMessage())
        return True

    log.addFilter(note)
    try:
        yield found
    finally:
        log.removeFilter(note)

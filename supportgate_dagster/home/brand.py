"""A home and its brands: where things are, and what a brand's own files say.

People own `brands/`; everything else in a home is generated.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout
from upath import UPath

from supportgate_dagster.core.erased import Erased
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.brand import EMBEDDED, BrandSettings
from supportgate_dagster.core.settings.fleet import S3_KEY, S3_SECRET, FleetSettings, read_fleet
from supportgate_dagster.core.settings.intents import Intent, IntentsFile, Taxonomy
from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.core.settings.toml_file import read_toml
from supportgate_dagster.importers.logs.reading import Log, read_log
from supportgate_dagster.importers.raw import History, read_history
from supportgate_dagster.judgements.golden import is_labelled, read_golden, taxonomy_from_labels
from supportgate_dagster.judgements.reviews import read_left_blank, read_reviews, with_logs
from supportgate_dagster.judgements.traffic import read_messages
from supportgate_dagster.knowledge.answers.reading import answer_files
from supportgate_dagster.knowledge.answers.sites.mirror import folder_name, is_sitemap
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.cells import fold
from supportgate_dagster.storage.fleet_locks import advisory_lock
from supportgate_dagster.storage.records import read_text

SYSTEMS_ONLY = "systems-only"  # an empty file in the build folder
INSTRUCTIONS = "instructions.md"
TABLE_SUFFIXES = (".csv", ".jsonl", ".xlsx")
BRAND_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
# The generated folders that can hold customers' text.
PRIVATE = ("audit", "build", "cache", "desk", "erasures", "evidence", "releases", "reports", "trials")


@dataclass(frozen=True)
class Brand:
    """Each file is read once, so a step's recorded inputs are the ones that it used."""

    name: str
    folder: Path
    home: "Home"

    @cached_property
    def settings(self) -> BrandSettings:
        """With the examples of `guards/KIND.txt` and `guards/drafts/KIND.txt` in `agent.guard_examples`, so
        that a release carries them as it does every setting."""
        settings, folder = read_toml(self.folder / "brand.toml", BrandSettings), self.folder / "guards"
        examples = dict(settings.agent.guard_examples)
        for path in sorted([*folder.glob("[!.~]*.txt"), *folder.glob("drafts/[!.~]*.txt")]):
            try:
                lines = path.read_text(encoding="utf-8-sig").splitlines()
            except UnicodeDecodeError as error:
                raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
            kind = path.relative_to(folder).with_suffix("").as_posix().lower()
            examples[kind] = (*examples.get(kind, ()), *filter(None, map(str.strip, lines)))
        agent = settings.agent.model_copy(update={"guard_examples": examples})
        return settings.model_copy(update={"agent": agent})

    @cached_property
    def instructions(self) -> str:
        """What `instructions.md` tells a language model that drafts, without its comments."""
        path = self.folder / INSTRUCTIONS
        if self.settings.models.drafter == EMBEDDED or self.settings.fronted or not path.is_file():
            return ""
        lines = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", read_text(path)).splitlines()
        return "\n".join(lines).strip()

    @cached_property
    def thresholds(self) -> Thresholds:
        return read_toml(self.folder / "thresholds.toml", Thresholds)

    @cached_property
    def intents(self) -> Taxonomy:
        """What `intents.toml` says, which may be nothing."""
        return read_toml(self.folder / "intents.toml", IntentsFile).root

    @cached_property
    def labels(self) -> pd.DataFrame:
        """The rows of the golden file; none where there is no file."""
        return self.read_labels(self.table_file("golden"))

    def read_labels(self, path: Path | None) -> pd.DataFrame:
        return read_golden(path, self.intents, self.has_answers, self.has_systems)

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The intents of `intents.toml`, or without it those that the labels and the mapped tags use."""
        used = taxonomy_from_labels(self.labels, self.intents)
        tagged = () if self.intents else sorted(set(self.settings.tags.values()))
        return used | {name: Intent() for name in tagged if fold(name) not in map(fold, used)}

    @cached_property
    def reviews(self) -> pd.DataFrame:
        path = self.table_file("reviews")
        return self._with_logs(read_reviews(path), path)

    @cached_property
    def left_blank(self) -> pd.DataFrame:
        """The rows of the team's own random sample that have no `ok`."""
        rows = self._with_logs(read_left_blank(self.table_file("reviews")), None)
        return rows[rows.is_whole | (rows.text != "")]

    def _with_logs(self, reviews: pd.DataFrame, path: Path | None) -> pd.DataFrame:
        logs = self.settings.logs
        return with_logs(reviews, logs, bool(logs) and not (self.may_have_agent or self.has_systems), path)

    @cached_property
    def history_files(self) -> list[Path]:
        return self._named_paths("history.files", self.settings.history.files) + self._pulled_history

    @cached_property
    def _pulled_history(self) -> list[Path]:
        return sorted((self.desk_folder / "history").glob("*.jsonl")) if self.settings.desk else []

    @cached_property
    def message_files(self) -> list[Path]:
        return self._named_paths("messages.files", self.settings.messages.files)

    @cached_property
    def messages(self) -> pd.DataFrame:
        return read_messages(self.message_files, self.settings.history, self.home.cache, self.erased)

    @cached_property
    def log_files(self) -> dict[str, list[Path]]:
        return {
            name: self._named_paths(f"logs.{name}.files", each.files)
            + (self._pulled_history if each.desk else [])
            for name, each in self.settings.logs.items()
        }

    @cached_property
    def logs(self) -> dict[str, Log]:
        return {
            name: read_log(paths, self.settings.logs[name], self.settings.history, self.erased)
            for name, paths in self.log_files.items()
        }

    @property
    def desk_folder(self) -> Path:
        return self.home.root / "desk" / self.name

    @property
    def desk_lock(self) -> Path:
        """Held while a conversation's record at the desk is changed."""
        return self.home.lock_file(f"{self.name}.desk-records")

    @cached_property
    def answer_sources(self) -> list[Path]:
        """A sitemap stands for the folder that its pages are copied into."""
        return [
            self.folder / folder_name(name)
            if is_sitemap(name)
            else self._named_paths("answers.sources", [name])[0]
            for name in self.settings.answers.sources
        ]

    def _named_paths(self, key: str, names: Iterable[str]) -> list[Path]:
        paths = [self.folder / Path(name).expanduser() for name in names]
        for path in paths:
            if not path.exists():
                raise InputError(f"{self.folder / 'brand.toml'}: {key} names {path}, which does not exist.")
        return paths

    @property
    def build(self) -> Build:
        return Build(self.home.build_folder(self.name))

    @property
    def answers_folder(self) -> Path:
        """Where the console saves answers."""
        return self.folder / "answers"

    @cached_property
    def history(self) -> History:
        return read_history(self.history_files, self.settings.history, self.home.cache, self.erased)

    @cached_property
    def erased(self) -> Erased:
        return Erased.read(self.folder)

    @property
    def calls_folder(self) -> Path | None:
        calls = self.settings.diagnosis.calls
        return self.folder / Path(calls).expanduser() if calls else None

    @property
    def system_files(self) -> dict[str, Path]:
        paths = sorted((self.folder / "systems").glob("[!.~]*"))
        return {path.stem: path for path in paths if path.suffix.lower() in TABLE_SUFFIXES}

    @property
    def scenarios_file(self) -> Path:
        return self.folder / "scenarios.yaml"

    @property
    def has_scenarios(self) -> bool:
        return any(self.folder.glob("scenarios.y*ml"))

    def table_file(self, stem: str) -> Path | None:
        """The brand's `golden`, `reviews`, `ratings` or `root_causes` file, in whichever format it has."""
        found = [path for suffix in TABLE_SUFFIXES if (path := self.folder / f"{stem}{suffix}").is_file()]
        if len(found) > 1:
            raise InputError(f"{self.folder} has both {found[0].name} and {found[1].name}. Keep one.")
        return found[0] if found else None

    @property
    def has_history(self) -> bool:
        return bool(self.settings.history.files or self._pulled_history)

    @property
    def has_traffic(self) -> bool:
        """Live messages count once there are any."""
        is_live = self.settings.desk is not None or self.home.audit_folder(self.name).is_dir()
        return bool(self.settings.messages.files) or self.has_history or (is_live and not self.home.fleet)

    @property
    def has_verdict(self) -> bool:
        can_ask_a_bot = bool(self.settings.systems) and (self.has_traffic or self.has_scenarios)
        return self.has_agent or self.has_labels or can_ask_a_bot or self.has_logs

    @property
    def has_logs(self) -> bool:
        return bool(self.settings.logs)

    @property
    def has_release(self) -> bool:
        """There is an agent, and something to measure it on."""
        return self.has_agent and (self.has_labels or self.has_traffic)

    @property
    def has_intents(self) -> bool:
        return bool(self.taxonomy)

    @cached_property
    def has_answers(self) -> bool:
        return bool(self.settings.answers.sources or answer_files(self.answers_folder))

    @property
    def has_agent(self) -> bool:
        return self.may_have_agent and not self.gates_systems_only

    @cached_property
    def gates_systems_only(self) -> bool:
        """So far only `run --system` has built it, and that has no use for our agent."""
        has_another = self.has_systems or (self.has_logs and not self.has_labels)
        return has_another and (self.home.build_folder(self.name) / SYSTEMS_ONLY).exists()

    @property
    def may_have_agent(self) -> bool:
        return self.has_intents or self.has_answers or self.settings.fronted is not None

    @cached_property
    def has_systems(self) -> bool:
        return bool(self.settings.systems or self.system_files)

    @property
    def needs_no_labels(self) -> bool:
        """A system's replies are judged by reviews, so without intents or answers, messages are enough."""
        return self.has_systems and not (self.has_intents or self.has_answers)

    @property
    def has_labels(self) -> bool:
        return bool((is_labelled(self.labels) | self.needs_no_labels).any())

    @property
    def has_answer_keys(self) -> bool:
        return self.calls_folder is not None or self.table_file("root_causes") is not None


@dataclass(frozen=True)
class Home:
    root: Path
    subset: int | None = None  # of `run --subset`, which builds apart from the real assets

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Home":
        return cls(Path(given or os.environ.get("SUPPORTGATE_HOME") or "data").expanduser().resolve())

    @property
    def option(self) -> str:
        """What a command needs after it to find this home: nothing, or ` --home DIR`."""
        if self.root == Home.locate().root:
            return ""
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return f" --home {join([str(self.root)])}"

    def brand_names(self) -> list[str]:
        folders = (self.root / "brands").glob("*")
        return sorted(path.name for path in folders if path.is_dir() and BRAND_NAME.fullmatch(path.name))

    def brand_folder(self, name: str) -> Path:
        if not BRAND_NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a brand. Use up to 64 letters, digits, '_' and '-'.")
        return self.root / "brands" / name

    def brand(self, name: str) -> Brand:
        """A new view of the brand's files: each is read at most once, on first use."""
        folder = self.brand_folder(name)
        if not folder.is_dir():
            known = ", ".join(self.brand_names()) or "none; create one with `supportgate add` or `init`"
            raise InputError(f"There is no brand '{name}' in {self.root}. Brands: {known}.")
        return Brand(name, folder, self)

    @cached_property
    def fleet(self) -> FleetSettings | None:
        path = self.root / "fleet.toml"
        return read_fleet(path) if path.exists() else None

    @cached_property
    def store(self) -> UPath:
        """The root of what runs generate: the home itself, or a bucket."""
        if self.fleet is None:
            return UPath(self.root)
        storage = self.fleet.storage
        # With an explicit endpoint, region and keys, the client never looks for a cloud metadata service.
        return UPath(
            storage.url,
            key=os.environ[S3_KEY],
            secret=os.environ[S3_SECRET],
            endpoint_url=storage.endpoint,
            client_kwargs={"region_name": storage.region},
            use_listings_cache=False,
        )

    @property
    def cache(self) -> UPath:
        return self.store / "cache"

    def build_folder(self, brand: str) -> UPath:
        return self.store / ("trials" if self.subset else "build") / brand

    def releases_folder(self, brand: str) -> UPath:
        return self.store / "releases" / brand

    def evidence_folder(self, brand: str) -> UPath:
        return self.store / "evidence" / brand

    def trend_folder(self, brand: str) -> UPath:
        return self.store / "trend" / brand

    def audit_folder(self, brand: str) -> Path:
        return self.root / "audit" / brand

    @property
    def dagster_folder(self) -> Path:
        return self.root / ("dagster-fleet" if self.fleet else "dagster")

    def close_to_others(self) -> None:
        """Make a folder of customers' text private if every user may open it. A group's access stays."""
        for folder in (self.root / name for name in (*PRIVATE, "dagster", "dagster-fleet")):
            with suppress(FileNotFoundError, PermissionError):
                if folder.stat().st_mode & 0o007:
                    folder.chmod(0o700)

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Guards something in the store, against every process that shares it. A holder's death frees it."""

        def on_wait() -> None:
            log.info("%s: waiting for another process", name)

        if self.fleet:
            return advisory_lock(f"{self.fleet.storage.url} {name}", on_wait)
        lock = FileLock(self.lock_file(name), is_singleton=True)
        try:
            return lock.acquire(timeout=1)
        except Timeout:
            on_wait()
            return lock.acquire()

    def lock_file(self, name: str) -> Path:
        """For guarding something on this machine's own disk."""
        folder = self.root / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{name}.lock"

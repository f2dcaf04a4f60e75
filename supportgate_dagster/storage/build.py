"""A brand's built assets: their tables and files, and the manifest that vouches for each."""

import json
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel
from upath import UPath

from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.storage.files import (
    Model,
    file_digest,
    fingerprint,
    first_damage,
    list_files,
    remove_tree,
    write_atomically,
)

FORMAT_VERSION = 1
INCIDENTAL = r"_ms$|^seconds$|^origin$"  # columns that hold measured times, or where a file lies
# The parts that stand on their own: a team's asset and the report take them by name, without their owner's.
OWNERS = {
    **dict.fromkeys(["answer_quality", "comparisons", "breakdown"], "bootstrap_metrics"),
    **dict.fromkeys(["answer_keys", "diagnosis_examples", "diagnosis_predictions"], "diagnosis_scores"),
    **dict.fromkeys(["escalation_foresight", "call_records", "call_record_scores"], "diagnosis_scores"),
    **dict.fromkeys(["diagnosis_curve", "diagnosis_stopping"], "diagnosis_gate"),
    "corrected_scores": "judge_scores",
    "informative": "classifier",
    "likely_bad": "reviews",
    "thresholds": "gates",
}


@dataclass
class Output:
    """What an asset produces."""

    rows: pd.DataFrame  # <asset>.parquet, which `show` prints
    parts: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # <asset>.<part>.parquet
    files: Mapping[str, bytes] = field(default_factory=dict)  # <asset>.<name>
    facts: Mapping[str, Any] = field(default_factory=dict)  # plain JSON, also shown in Dagster
    folder: UPath | None = None  # from Build.new_folder, for what a library writes itself
    plot: Mapping[str, float] = field(default_factory=dict)  # bars to draw in Dagster


class Manifest(BaseModel):
    """Written last, so an asset whose writing was cut short does not match it."""

    format: int = FORMAT_VERSION
    version: str
    inputs: dict[str, str]
    built_at: datetime
    run: str | None = None  # the Dagster run that built it
    digests: dict[str, str]
    parts: list[str]
    folder: str | None
    facts: dict[str, Any]

    @property
    def content(self) -> str:
        """Differs where the same inputs gave another result, as they do once a served model is updated."""
        return fingerprint([self.version, self.digests, self.facts])


def read_versioned(path: UPath, model: type[Model]) -> Model:
    """A record with a `format`. Raises FileNotFoundError, or ValueError if it is damaged."""
    stored = json.loads(path.read_bytes())
    if isinstance(stored, dict) and stored.get("format", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer supportgate (format {stored['format']}). Upgrade.")
    return model.model_validate(stored)


def parquet_bytes(rows: pd.DataFrame) -> bytes:
    return bytes(rows.to_parquet(index=False))


def read_parquet(path: UPath, columns: list[str] | None = None) -> pd.DataFrame:
    """Reads from a copy in Arrow's own memory. Arrow's threads free their input after the call has returned,
    and one that frees a Python object while the interpreter exits aborts the process."""
    copy = pa.BufferOutputStream()
    copy.write(path.read_bytes())
    return pd.read_parquet(pa.BufferReader(copy.getvalue()), columns=columns)


@dataclass(frozen=True)
class Build:
    root: UPath
    # A step sees only what is upstream of it, so the lineage graph is all that it can have read.
    # The values say whether each parent applies to this brand.
    parents: Mapping[str, bool] | None = None
    version: str = ""  # the data version of what the step is building

    def manifest(self, asset: str) -> Manifest | None:
        if self.parents is not None and not self.parents[asset]:
            return None
        try:
            return read_versioned(self._manifest_path(asset), Manifest)
        except (FileNotFoundError, ValueError):
            return None

    def assets(self) -> list[str]:
        """Those that have a manifest."""
        return [name.removesuffix(".json") for name in list_files(self.root / "manifests") if name[0] != "."]

    def has(self, asset: str) -> bool:
        return self.manifest(asset) is not None

    def table(self, asset: str, part: str | None = None, columns: list[str] | None = None) -> pd.DataFrame:
        self.require(asset)
        return read_parquet(self.root / _table_name(asset, part), columns)

    def optional(self, asset: str, part: str | None = None) -> pd.DataFrame | None:
        """The table, or None where this brand has no such asset or part."""
        manifest = self.manifest(asset)
        if manifest is None or (part is not None and part not in manifest.parts):
            return None
        return read_parquet(self.root / _table_name(asset, part))

    def facts(self, asset: str) -> dict[str, Any]:
        """The asset's facts; none where this brand has no such asset."""
        manifest = self.manifest(asset)
        return manifest.facts if manifest else {}

    def path(self, asset: str, name: str) -> UPath:
        return self.root / f"{asset}.{name}"

    def memo_path(self, asset: str) -> UPath:
        """No manifest lists it, since it changes no result."""
        return self.root / "memos" / f"{asset}.json.gz"

    def file(self, asset: str, name: str) -> bytes:
        self.require(asset)
        return self.path(asset, name).read_bytes()

    def folder(self, asset: str) -> UPath:
        return self.root / str(self.require(asset).folder)

    def new_folder(self, asset: str) -> UPath:
        return self.root / asset / uuid.uuid4().hex[:12]

    def require(self, asset: str) -> Manifest:
        if (manifest := self.manifest(asset)) is None:
            brand = self.root.name
            raise SupportgateError(f"{brand} has no {asset} yet. Build it with `supportgate run {brand}`.")
        return manifest

    def save(
        self, asset: str, output: Output, version: str, inputs: Mapping[str, str], run: str | None = None
    ) -> Manifest:
        contents = {_table_name(asset, None): parquet_bytes(output.rows)}
        contents |= {_table_name(asset, part): parquet_bytes(rows) for part, rows in output.parts.items()}
        contents |= {f"{asset}.{name}": data for name, data in output.files.items()}
        for name, data in contents.items():
            write_atomically(self.root / name, data)
        folder = f"{asset}/{output.folder.name}" if output.folder is not None else None
        names = [
            *contents,
            *([f"{folder}/{name}" for name in list_files(self.root / folder)] if folder else []),
        ]
        manifest = Manifest(
            version=version,
            inputs=dict(inputs),
            built_at=datetime.now(UTC),
            run=run,
            digests={name: file_digest(self.root / name) for name in names},
            parts=list(output.parts),
            folder=folder,
            facts=dict(output.facts),
        )
        write_atomically(self._manifest_path(asset), manifest.model_dump_json(indent=1).encode())
        self._prune(asset, keep=names)
        return manifest

    def keep_if_same(self, asset: str, output: Output, version: str, run: str) -> bool:
        """Keeps what is stored where the same inputs gave the same result again. Measured times and a new
        folder's name would otherwise make every child stale, and publish a release."""
        stored = self.manifest(asset)
        if not stored or stored.version != version or self.damage(stored):
            return False
        tables = {
            _table_name(asset, part): rows for part, rows in (*output.parts.items(), (None, output.rows))
        }
        files = {f"{asset}.{name}": data for name, data in output.files.items()}
        if not (
            fingerprint(output.facts) == fingerprint(stored.facts)
            and {*tables, *files} == {name for name in stored.digests if "/" not in name}
            and all((self.root / name).read_bytes() == data for name, data in files.items())
            and all(_same_rows(read_parquet(self.root / name), rows) for name, rows in tables.items())
        ):
            return False
        kept = stored.model_copy(update={"run": run, "built_at": datetime.now(UTC)})
        write_atomically(self._manifest_path(asset), kept.model_dump_json(indent=1).encode())
        self._prune(asset, keep=stored.digests)
        return True

    def discard(self, asset: str) -> None:
        self._manifest_path(asset).unlink(missing_ok=True)
        self.memo_path(asset).unlink(missing_ok=True)
        self._prune(asset, keep=())

    def damage(self, manifest: Manifest) -> str | None:
        """What no longer matches the manifest, if anything."""
        return first_damage(self.root, manifest.digests)

    def _prune(self, asset: str, keep: Collection[str]) -> None:
        """Remove what earlier builds of the asset left, finished or not."""
        kept_folders = {name.split("/")[1] for name in keep if "/" in name}
        for name in list_files(self.root):
            if name.startswith(f"{asset}/") and (folder := name.split("/")[1]) not in kept_folders:
                remove_tree(self.root / asset / folder)
            elif name.startswith((f"{asset}.", f".{asset}.")) and name not in keep:
                (self.root / name).unlink(missing_ok=True)

    def _manifest_path(self, asset: str) -> UPath:
        return self.root / "manifests" / f"{asset}.json"


@dataclass(frozen=True)
class Stored:
    """One built asset, for a child that needs more of it than its rows."""

    build: Build
    asset: str

    def table(self, part: str | None = None, columns: list[str] | None = None) -> pd.DataFrame:
        return self.build.table(self.asset, part, columns)

    def file(self, name: str) -> bytes:
        return self.build.file(self.asset, name)

    @property
    def facts(self) -> dict[str, Any]:
        return self.build.facts(self.asset)

    @property
    def folder(self) -> UPath:
        return self.build.folder(self.asset)


def _same_rows(stored: pd.DataFrame, rows: pd.DataFrame) -> bool:
    written = pd.read_parquet(pa.BufferReader(parquet_bytes(rows)), use_threads=False)
    one, other = (each.drop(columns=each.filter(regex=INCIDENTAL).columns) for each in (stored, written))
    return bool(one.equals(other))


def _table_name(asset: str, part: str | None) -> str:
    return f"{asset}.{part}.parquet" if part else f"{asset}.parquet"

"""Sorts a history's files by what they hold: tables, desks' exports, mail, and what is none of these."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.archives import File, Scratch
from supportgate_dagster.files.headers import tidy
from supportgate_dagster.files.json_stream import json_documents
from supportgate_dagster.files.xml_stream import xml_documents
from supportgate_dagster.importers.columns import NAMES
from supportgate_dagster.importers.desk_tables import post_names, side_names, table_records
from supportgate_dagster.importers.exports.formats import Export
from supportgate_dagster.importers.exports.people import People
from supportgate_dagster.importers.mail import mailboxes
from supportgate_dagster.importers.nested import Layout
from supportgate_dagster.importers.sources import (
    Format,
    HistoryFile,
    UnrecognisedError,
    describe,
    unrecognised,
)
from supportgate_dagster.importers.tickets import Findings

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|helpdesk-|tickets|users)")
_TABLE_SUFFIXES = {".csv", ".tsv", ".gz"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SHAPES = {"tweets": "tweets", "messages": "one row a message", "pairs": "one row a ticket"}


@dataclass
class Sources:
    settings: HistorySettings
    findings: Findings
    scratch: Scratch
    tables: list[HistoryFile] = field(default_factory=list)
    exports: list[Export] = field(default_factory=list)
    mail: list[Path] = field(default_factory=list)
    people: People = field(default_factory=People)
    _mapped: set[str] = field(default_factory=set)  # the keys of history.columns that some file has
    _beside: list[tuple[File, Export | None, UnrecognisedError]] = field(default_factory=list)

    def add_all(self, files: Sequence[File]) -> None:
        if unknown := sorted(self.settings.columns.keys() - set(NAMES)):
            raise InputError(
                f"brand.toml: history.columns has the key '{unknown[0]}'. Its keys are our names "
                f"({', '.join(NAMES)}), and its values are the file's."
            )
        for file in files:
            try:
                self._add(file)
            except UnrecognisedError as error:
                self._beside.append((file, None, error))
        # A list of tickets or of users is of use only beside a desk's posts.
        has_posts, others = bool(self.exports), []
        for file, export, problem in self._beside:
            if export and has_posts:
                if export.survey(self.people)[0]:
                    self.exports.append(export)
            elif file.is_member and (self.tables or self.exports or self.mail):
                others.append(file.name)
            elif file.is_member and file is not self._likeliest():
                continue
            else:
                raise problem
        if others:
            listed = ", ".join(others[:5]) + (", ..." if len(others) > 5 else "")
            self.findings.warnings.append(
                f"Not read, since they hold no conversations ({len(others):,}): {listed}"
            )
        for ours, theirs in self.settings.columns.items():
            if ours not in self._mapped and (self.tables or self.exports):
                raise InputError(
                    f"{files[0].name} has no column '{theirs}', which is given for {ours} by "
                    "history.columns in brand.toml. Correct the name."
                )

    def _likeliest(self) -> File:
        """Of files that are all unrecognised, the one whose problem is worth reporting."""
        files = [file for file, _, _ in self._beside]
        return max(files, key=lambda file: (_is_data(file), file.path.stat().st_size))

    def _add(self, file: File) -> None:
        if not file.start.strip() and len(file.start) == file.path.stat().st_size:
            return
        if _JSON.match(file.start) or file.path.suffix.lower() in _JSON_SUFFIXES:
            self._add_documents(file, partial(json_documents, file.path))
        elif _XML.match(file.start):
            self._add_documents(file, partial(xml_documents, file.path))
        elif mailboxes.recognises(file.start):
            self.mail.append(file.path)
        elif file.start.startswith(b"PAR1") or file.path.suffix.lower() == ".parquet":
            self._add_table(file, "parquet")
        elif file.start.startswith(b"\xd0\xcf\x11\xe0") or (file.is_member and not _is_data(file)):
            raise UnrecognisedError(
                f"{file.name} is no history that can be read. Save it as CSV, JSON or .xlsx."
            )
        else:
            self._add_table(file, "csv")

    def _add_table(self, file: File, form: Format) -> None:
        if (table := describe(file.path, self.settings.columns, form)) is None:
            return
        headings = {tidy(cell) for cell in table.header.cells}
        mapped = {ours for ours, theirs in self.settings.columns.items() if tidy(theirs) in headings}
        if (names := post_names(table)) and not mapped:
            records = table_records(table, names, self.settings)
            self._add_export(Export(file.name, lambda: records))
        elif not table.missing:
            self._mapped |= mapped
            self._keep(table, _SHAPES[table.shape])
        elif names := side_names(table):
            export = Export(file.name, partial(table_records, table, names, self.settings))
            self._beside.append((file, export, unrecognised(table)))
        else:
            raise unrecognised(table)

    def _add_documents(self, file: File, documents: Callable[[], Iterable[Any]]) -> None:
        """A desk's own format counts unless the user has named columns that this file has."""
        mapping, first = self.settings.columns, next(iter(documents()), None)
        if first is None:
            return
        if _is_flat_table(first, file.start):
            self._add_table(file, "jsonl")
            return
        export, has_people = Export(file.name, documents), False
        layout = Layout.of(file.path, documents(), mapping) if mapping else None
        if not (layout and layout.columns(mapping).keys() == mapping.keys()):
            has_tickets, has_people = self._add_export(export)
            if has_tickets:
                return
        layout = layout or Layout.of(file.path, documents(), mapping)
        flat = self.scratch.place(file.name, "flat.jsonl")
        layout.write(documents, flat)
        table = describe(flat, layout.columns(mapping), "jsonl")
        if table and not table.missing:
            self._mapped |= layout.columns(mapping).keys()
            self._keep(
                replace(table, is_chat=layout.is_chat),
                "chat JSON" if layout.is_chat else _SHAPES[table.shape],
            )
        elif table:
            self._beside.append((file, export if has_people else None, unrecognised(table, layout.dotted)))

    def _add_export(self, export: Export) -> tuple[bool, bool]:
        desk, has_people = export.survey(self.people)
        if desk:
            self.exports.append(export)
            self.findings.formats[desk.NAME] += 1
            self.findings.full_exports.add(f"Ask {desk.NAME} for {desk.FULL_EXPORT}.")
        return desk is not None, has_people

    def _keep(self, table: HistoryFile, name: str) -> None:
        self.tables.append(table)
        self.findings.formats[name] += 1
        self.findings.skipped["above the header"] += max(table.header.row - 1, 0)


def _is_data(file: File) -> bool:
    return file.path.suffix.lower() in _TABLE_SUFFIXES or bool(_JSON.match(file.start))


def _is_flat_table(first: Any, start: bytes) -> bool:
    """JSON Lines under our own column names, which DuckDB reads as they are."""
    line = start.lstrip(b"\xef\xbb\xbf \t\r\n").partition(b"\n")[0].strip()
    if not (isinstance(first, dict) and line.startswith(b"{") and line.endswith(b"}")):
        return False
    keys = set(map(tidy, first))
    return "tweet_id" in keys or {"conversation_id", "role", "text"} <= keys

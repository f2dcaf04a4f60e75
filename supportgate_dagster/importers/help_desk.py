"""Reads history in the messages shape, and puts each conversation's public, human messages in order."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.cells import (
    check_length,
    fold,
    match_choices,
    parse_booleans,
    parse_choices,
    parse_ids,
    parse_numbers,
    refuse,
)
from supportgate_dagster.importers.dates import parse_dates
from supportgate_dagster.importers.scan import as_cells, scan, schema_of
from supportgate_dagster.importers.sources import HistoryFile

ROLE_NAMES = {
    "customer": ("customer", "user", "end user", "client", "contact", "visitor", "requester", "caller"),
    "agent": ("agent", "admin", "support", "staff", "operator", "brand", "company", "representative"),
    "bot": ("bot", "chatbot", "system", "automation"),
    "note": ("note", "internal", "private", "internal note", "private note"),
}
VISIBILITY = {"public": "true", "private": "false", "internal": "false"}


def read_messages(
    files: Sequence[HistoryFile], settings: HistorySettings, skipped: Counter[str]
) -> pd.DataFrame:
    """conversation_id, message_id, turn (from 1), role, created_at and text, by conversation and turn."""
    parsed = [_read(file, settings, skipped).assign(file=number) for number, file in enumerate(files)]
    messages = _without_repeats(pd.concat(parsed).rename_axis("row").reset_index(), files, skipped)
    by_conversation = messages.conversation_id
    # A column orders a conversation only where all its messages have it. Otherwise the file's order stands.
    for column in ("turn", "created_at"):
        has_gaps = messages[column].isna().groupby(by_conversation).transform("any")
        messages[f"by_{column}"] = messages[column].mask(has_gaps)
    messages = messages.sort_values(["conversation_id", "by_turn", "by_created_at", "file", "row"])
    messages["turn"] = messages.groupby("conversation_id").cumcount() + 1
    messages["message_id"] = messages.conversation_id + "#" + messages.turn.astype("string")
    return messages


def _read(file: HistoryFile, settings: HistorySettings, skipped: Counter[str]) -> pd.DataFrame:
    path = file.path
    table = scan(file, lambda batches: pa.Table.from_batches(list(batches), schema_of(file)))
    cells = as_cells(table, pd.RangeIndex(file.first_row, file.first_row + len(table)))

    def leave_out(rows: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        mask = unwanted.fillna(False).astype(bool)
        skipped[reason] += int(mask.sum())
        return rows[~mask]

    cells = leave_out(cells, cells.isna().all(axis="columns"), "empty")
    role, text = (file.header.cells[file.columns[name]].strip() for name in ("role", "text"))
    is_header = (cells.role == role) & (cells.text == text)
    cells = leave_out(cells, is_header, "repeated header")
    cells["conversation_id"] = parse_ids(cells.conversation_id, path)
    for name in ("conversation_id", "role"):
        refuse(cells[name], cells[name].isna(), path, "is empty. Fill it in, or remove the row.")
    cells["role"] = parse_choices(
        cells.role,
        path,
        _roles(settings),
        'is not a known role. Map it to "customer", "agent" or "bot" under [history.roles] in brand.toml.',
    )
    cells = leave_out(cells, _is_private(cells, file) | (cells.role == "note"), "private note")
    cells = leave_out(cells, cells.role == "bot", "bot")
    cells = leave_out(cells, cells.text.isna(), "no text")
    check_length(cells.text, path)
    return cells[["conversation_id", "role", "text"]].assign(
        turn=parse_numbers(cells.turn, path),
        created_at=parse_dates(cells.created_at, path, settings.date_format),
    )


def _roles(settings: HistorySettings) -> dict[str, str]:
    for theirs, ours in settings.roles.items():
        if ours not in ROLE_NAMES:
            raise InputError(
                f"brand.toml: history.roles.{theirs} is {ours!r}. Its keys are the file's roles, and its "
                'values are "customer", "agent", "bot" or "note".'
            )
    known = {fold(name): role for role, names in ROLE_NAMES.items() for name in names}
    return known | {fold(theirs): ours for theirs, ours in settings.roles.items()}


def _is_private(cells: pd.DataFrame, file: HistoryFile) -> pd.Series:
    public = parse_booleans(match_choices(cells.is_public, VISIBILITY).fillna(cells.is_public), file.path)
    if public.any() and public.all():
        # With no "false" anywhere, a blank may be how this export writes it.
        unclear = public.isna() & (cells.role == "agent")
        refuse(
            cells.is_public,
            unclear,
            file.path,
            "is empty, so this may be a private note. Write true or false.",
        )
    return ~public.fillna(True) | parse_booleans(cells.is_private, file.path).fillna(False)


def _without_repeats(
    messages: pd.DataFrame, files: Sequence[HistoryFile], skipped: Counter[str]
) -> pd.DataFrame:
    """Exports overlap. Within one file, though, a customer with no turn or time may well say "ok" twice."""
    same = ["conversation_id", "turn", "created_at", "role", "text"]
    placed = messages.turn.notna() | messages.created_at.notna()
    occurrence = messages.groupby([*same, "file"], dropna=False).cumcount().mask(placed, 0)
    distinct = messages[~messages[same].assign(occurrence=occurrence).duplicated()]
    skipped["repeated"] += len(messages) - len(distinct)
    turns = distinct.dropna(subset="turn").drop_duplicates(["conversation_id", "turn", "file"])
    if not (clashes := turns[turns.duplicated(["conversation_id", "turn"])]).empty:
        clash = clashes.iloc[0]
        raise InputError(
            f"{files[clash.file].path}, row {clash.row}: turn {clash.turn:g} of conversation "
            f"{clash.conversation_id!r} is another message in an earlier file. "
            "Give each conversation an id of its own, or remove the outdated file."
        )
    return distinct.copy()

"""Reads one table, of messages or of tickets, into the public messages that people wrote."""

import hashlib
import json
import re
from dataclasses import replace

import pandas as pd

from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.cells import (
    match_choices,
    parse_booleans,
    parse_ids,
    parse_numbers,
    refuse,
    without_null_words,
)
from supportgate_dagster.files.headers import tidy
from supportgate_dagster.importers.dates import parse_dates
from supportgate_dagster.importers.markers import marked_rows
from supportgate_dagster.importers.scan import SAMPLED, read_cells
from supportgate_dagster.importers.sources import HistoryFile
from supportgate_dagster.importers.table_roles import read_roles, role_names
from supportgate_dagster.importers.tickets import Findings

VISIBILITY = dict.fromkeys(("public", "everyone", "all", "external"), "true") | dict.fromkeys(
    ("private", "internal", "agents", "agents_only", "staff", "staff_only", "team"), "false"
)
CHANNELS = {"email": "mail", "e-mail": "mail", "mail": "mail", "chat": "chat", "live chat": "chat"}


def read_rows(file: HistoryFile, settings: HistorySettings, findings: Findings) -> pd.DataFrame:
    """Indexed by row. The text is still as it was written."""
    path, ignored = file.path, {tidy(name) for name in settings.ignore_columns}
    others = {
        f"{SAMPLED}{heading}": at for heading, at in file.unused.items() if tidy(heading) not in ignored
    }
    wider = replace(file, columns={**file.columns, **others}, names=(*file.names, *others))
    cells = read_cells(wider, findings.skipped)
    if file.shape == "pairs":
        cells = _as_replies(cells)
    cells["conversation_id"] = parse_ids(cells.conversation_id, path)
    refuse(
        cells.conversation_id, cells.conversation_id.isna(), path, "is empty. Fill it in, or remove the row."
    )
    cells["role"] = read_roles(cells, file, settings, findings)
    cells["role"] = _with_marks(cells, file, role_names(file, settings), findings)
    findings.ignored |= file.unused.keys() - findings.markers - {"ticket_hash"}

    is_kept = cells.role.isin(["customer", "agent"]) & cells.text.notna()
    dated = cells if file.shape == "pairs" else cells[is_kept]
    rows = dated[["conversation_id", "role", "text", "subject"]].assign(
        **{name: without_null_words(dated[name]) for name in ("author", "customer", "customer_email")},
        turn=parse_numbers(dated.turn, path),
        created_at=parse_dates(dated.created_at, path, settings.date_format),
        channel=match_choices(dated.channel, CHANNELS).fillna("chat" if file.is_chat else pd.NA),
        tags=_tags(dated.tags),
    )
    reasons = cells.role[~is_kept].map(
        lambda role: {"note": "private note", "bot": "bot"}.get(role, "no text")
    )
    findings.skipped.update(reasons.tolist())
    if file.shape != "pairs":
        return rows
    questions = rows.assign(role="customer", text=cells.question).dropna(subset="text")
    return pd.concat([questions, rows[is_kept]]).astype({"role": "string"}).sort_index(kind="stable")


def _as_replies(cells: pd.DataFrame) -> pd.DataFrame:
    """Each ticket's row as the row of its reply. One without an id gets one from its text."""
    said = (cells.text.fillna("") + "\n" + cells.reply.fillna("")).tolist()
    digests = pd.Series(
        [hashlib.sha256(text.encode()).hexdigest()[:12] for text in said], cells.index, "string"
    )
    derived = "t-" + digests + "-" + (digests.groupby(digests).cumcount() + 1).astype("string")
    return cells.assign(
        conversation_id=cells.conversation_id.fillna(derived),
        question=cells.text.fillna(cells.subject),
        text=without_null_words(cells.reply),
        role="agent",
        turn=None,
        author=None,
    ).astype("string")


def _with_marks(
    cells: pd.DataFrame, file: HistoryFile, known: dict[str, str], findings: Findings
) -> pd.Series:
    """The roles, with `note` and `bot` wherever another column says so."""
    by_kind = match_choices(cells.kind, known).where(cells.role == "agent")
    roles = cells.role.mask(by_kind.isin(["note", "bot"]), by_kind).mask(_is_private(cells, file), "note")
    for name in cells:
        heading = name.removeprefix(SAMPLED)
        # On a ticket's one row, a column says nothing of the reply unless its name does.
        may_mark = file.shape != "pairs" or re.search(
            "reply|answer|response|visib|public", heading, re.IGNORECASE
        )
        is_unread_kind = name == "kind" and not by_kind.isin(["note", "bot"]).any()
        if not (is_unread_kind or (heading != name and may_mark)):
            continue
        if len(marks := marked_rows(heading, cells[name], roles.where(cells.text.notna(), ""), file.path)):
            roles[marks.index] = marks
            findings.markers.add(heading)
    return roles


def _is_private(cells: pd.DataFrame, file: HistoryFile) -> pd.Series:
    public = parse_booleans(match_choices(cells.is_public, VISIBILITY).fillna(cells.is_public), file.path)
    if public.any() and public.all():
        # With no "false" anywhere, a blank may be how this export writes it.
        problem = "is empty, so this may be a private note. Write true or false."
        refuse(cells.is_public, public.isna() & (cells.role == "agent"), file.path, problem)
    return ~public.fillna(True) | parse_booleans(cells.is_private, file.path).fillna(False)


def _tags(cells: pd.Series) -> pd.Series:
    """As a JSON list, from one, or from names between commas."""

    def listed(cell: str) -> str | None:
        names = [name for part in re.split(r"[,;|]", cell) if (name := part.strip("[]\"' "))]
        return json.dumps(names, ensure_ascii=False) if names else None

    cells = without_null_words(cells)
    return cells.map({cell: listed(cell) for cell in cells.dropna().unique()}).astype("string")

"""What there is to label, in the order in which it is handed out."""

import hashlib
import heapq
import json
from collections.abc import Iterable
from typing import Literal

import pandas as pd

from supportgate_dagster.console.audit import AuditLog
from supportgate_dagster.console.context import build_of
from supportgate_dagster.history.text import normalize
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.log import read_log, standing

Queue = Literal["sample", "second", "reread", "live"]

COLUMNS = ["id", "conversation_id", "text", "context", "stratum"]
SUSPECTS_A_RANDOM_ROW = 2
MIN_RANDOM_ROWS = 10
LIVE_DRAW = 200


def waiting(queue: Queue, brand: Brand, person: str, audit: AuditLog) -> pd.DataFrame:
    """The queue as it stands in the files now, so that it moves on without a run."""
    match queue:
        case "sample":
            rows = _sample(brand)
        case "second":
            rows = _second(brand, person)
        case "reread":
            rows = _reread(brand)
        case "live":
            rows = _live(brand, audit)
    # In a shuffled queue, position tells nothing of why a row is in it, and stopping early biases nothing.
    return rows[COLUMNS].sort_values("id", key=lambda ids: ids.map(lambda id_: lot(queue, id_)))


def lot(draw: str, id_: str) -> str:
    """An item's place in a random order that is the same on every request."""
    return hashlib.sha256(f"{draw}\n{id_}".encode()).hexdigest()


def _sample(brand: Brand) -> pd.DataFrame:
    drawn = build_of(brand).optional("golden_set", "to_label")
    unlabelled = _with_context(brand, brand.labels[brand.labels.intent.isna()])
    if drawn is None:
        return unlabelled
    return pd.concat([unlabelled[COLUMNS], drawn.loc[~drawn.id.isin(brand.labels.id), COLUMNS]])


def _second(brand: Brand, person: str) -> pd.DataFrame:
    done = standing(read_log(brand.folder))
    # Somebody who labelled a row once is not blind to it, even if another has relabelled it since.
    closed = {entry.id for entry in done if entry.action == "second" or entry.labelled_by == person}
    labelled = _labelled(brand)
    others = labelled.labelled_by.fillna("").str.casefold() != person.casefold()
    return _with_context(brand, labelled[others & ~labelled.id.isin(closed)])


def _reread(brand: Brand) -> pd.DataFrame:
    audit, labelled = build_of(brand).optional("label_audit"), _labelled(brand)
    if audit is None:
        return labelled[:0]
    # Mending only the held-out labels that the model disagrees with would flatter it, so those rows
    # come by the random draw alone, which knows nothing of suspicion.
    suspects = set(audit.id[audit.suspect & (audit.role == "train")])
    extra = max(len(suspects) // SUSPECTS_A_RANDOM_ROW, MIN_RANDOM_ROWS)
    drawn = heapq.nsmallest(extra, audit.id, key=lambda id_: lot("random reread", id_))
    done = {entry.id for entry in standing(read_log(brand.folder)) if entry.action == "reread"}
    return _with_context(brand, labelled[labelled.id.isin({*suspects, *drawn} - done)])


def _live(brand: Brand, audit: AuditLog) -> pd.DataFrame:
    """Only what the triage API was sent is traffic: messages typed into the console are not."""
    labelled = _labelled(brand)
    known = set(labelled.text.map(normalize))
    traffic = (entry for entry in audit.entries(brand.name) if entry.get("source") == "triage")
    drawn = heapq.nsmallest(LIVE_DRAW + len(labelled), traffic, key=lambda entry: lot("live", f"live-{entry['id']}"))
    rows = pd.DataFrame(
        [
            (f"live-{entry['id']}", None, entry["text"], json.dumps(entry["context"], ensure_ascii=False), NATURAL)
            for entry in drawn
            if entry["text"].strip() and normalize(entry["text"]) not in known
        ],
        columns=COLUMNS,
    )
    return rows[~rows.id.isin(labelled.id)][:LIVE_DRAW]


def _labelled(brand: Brand) -> pd.DataFrame:
    return brand.labels[brand.labels.intent.notna()]


def _with_context(brand: Brand, rows: pd.DataFrame) -> pd.DataFrame:
    """Where the file gives no earlier turns, the last run may have found them in the history."""
    build = build_of(brand)
    tables: Iterable[pd.DataFrame | None] = (build.optional("golden_set", part) for part in (None, "to_label"))
    found = {id_: turns for table in tables if table is not None for id_, turns in zip(table.id, table.context, strict=True)}
    return rows.assign(context=rows.context.fillna(rows.id.map(found).astype("string")).fillna("[]"))

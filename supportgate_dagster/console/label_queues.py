"""What there is to label, in the order in which it is handed out."""

from typing import Any, Literal

import pandas as pd

from supportgate_dagster.console.audit import AuditLog
from supportgate_dagster.console.context import build_of
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.log import Label, not_undone, read_log

Queue = Literal["sample", "second", "reread", "live"]

COLUMNS = ["id", "conversation_id", "text", "context", "stratum"]
SUSPECTS_PER_RANDOM_ROW = 2
MIN_RANDOM_ROWS = 10
LIVE_DRAW = 200


def waiting(queue: Queue, brand: Brand, person: str, audit: AuditLog) -> pd.DataFrame:
    """The queue as it stands in the files now, so that it moves on without a run.

    It is shuffled: position tells nothing of why a row is in it, and stopping early biases nothing.
    """
    match queue:
        case "sample":
            return _shuffled(_sample(brand), queue)
        case "second":
            return _shuffled(_second(brand, person), queue)
        case "reread":
            return _shuffled(_reread(brand), queue)
        case "live":
            return _live(brand, audit)


def _shuffled(rows: pd.DataFrame, draw: str) -> pd.DataFrame:
    return rows[COLUMNS].iloc[shuffled(rows.id.tolist(), draw)]


def _sample(brand: Brand) -> pd.DataFrame:
    drawn = build_of(brand).optional("golden_set", "to_label")
    unlabelled = _with_context(brand, brand.labels[brand.labels.intent.isna()])
    if drawn is None:
        return unlabelled
    return pd.concat([unlabelled[COLUMNS], drawn.loc[~drawn.id.isin(brand.labels.id), COLUMNS]])


def _second(brand: Brand, person: str) -> pd.DataFrame:
    def is_theirs(label: Label | None) -> bool:
        return label is not None and (label.labelled_by or "").casefold() == person.casefold()

    # Somebody who labelled a row once is not blind to it, even if another has relabelled it since.
    closed = {
        entry.id
        for entry in not_undone(read_log(brand.folder))
        if entry.action == "second" or is_theirs(entry) or is_theirs(entry.earlier)
    }
    labelled = _labelled(brand)
    others = labelled.labelled_by.fillna("").str.casefold() != person.casefold()
    return _with_context(brand, labelled[others & ~labelled.id.isin(closed)])


def _reread(brand: Brand) -> pd.DataFrame:
    build, labelled = build_of(brand), _labelled(brand)
    if (manifest := build.manifest("label_audit")) is None:
        return labelled[:0]
    reread = [entry for entry in not_undone(read_log(brand.folder)) if entry.action == "reread"]
    # Each audit starts a round, so that its new suspects come among new random rows.
    audit = build.table("label_audit")
    audit = audit[~audit.id.isin([entry.id for entry in reread if entry.at < manifest.built_at])]
    # Mending only the held-out labels that the model disagrees with would flatter it, so those rows
    # come by the random draw alone, which knows nothing of suspicion.
    suspects = audit.id[audit.suspect & (audit.role == "train")]
    extra = max(len(suspects) // SUSPECTS_PER_RANDOM_ROW, MIN_RANDOM_ROWS)
    drawn = audit.id.iloc[shuffled(audit.id.tolist(), "random reread")[:extra]]
    due = {*suspects, *drawn} - {entry.id for entry in reread}
    return _with_context(brand, labelled[labelled.id.isin(due)])


def _live(brand: Brand, audit: AuditLog) -> pd.DataFrame:
    """A message that customers repeat is drawn as often as they send it, or the draw would not be traffic."""
    done = _labelled(brand).id
    entries = audit.draw(brand.name, LIVE_DRAW + int(done.str.startswith("live-").sum()))
    rows = pd.DataFrame(
        [
            (f"live-{entry['id']}", None, entry["text"], _context(entry), NATURAL)
            for entry in entries
            if entry["text"].strip()
        ],
        columns=COLUMNS,
    )
    return rows[~rows.id.isin(done)]


def _context(entry: dict[str, Any]) -> str:
    return dump_context(Turn(**turn) for turn in entry["context"])


def _labelled(brand: Brand) -> pd.DataFrame:
    return brand.labels[brand.labels.intent.notna()]


def _with_context(brand: Brand, rows: pd.DataFrame) -> pd.DataFrame:
    """Where the file gives no earlier turns, the last run may have found them in the history."""
    found: dict[str, str] = {}
    for part in (None, "to_label"):
        if (table := build_of(brand).optional("golden_set", part)) is not None:
            found.update(zip(table.id.tolist(), table.context.tolist(), strict=True))
    return rows.assign(context=rows.context.fillna(rows.id.map(found).astype("string")).fillna("[]"))

"""Saves a person's label to the golden file and the label log, and takes one back.

Every function here expects the view of a brand that `home.editing.editing` gives, which holds its lock.
"""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from supportgate_dagster.files.cells import parse_ids
from supportgate_dagster.files.sheets import Cell, Sheet
from supportgate_dagster.files.tables import read_table
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.labels.golden import ALIASES, read_golden
from supportgate_dagster.labels.log import Entry, Label, logged, not_undone, read_log


def current_label(brand: Brand, id_: str) -> Label | None:
    """What the golden file says of a message; None where it has no such row."""
    rows = brand.labels.loc[brand.labels.id == id_, list(Label.model_fields)]
    if rows.empty:
        return None
    return Label(**{name: None if pd.isna(cell) else cell for name, cell in rows.iloc[0].items()})


def save_label(
    brand: Brand,
    id_: str,
    label: Label,
    action: Literal["label", "reread"],
    message: Mapping[str, Cell],
    entry_id: str,
) -> Entry:
    """Write the label. `message` holds the other cells of its row, in case the file has no such row yet."""
    earlier = current_label(brand, id_)
    if earlier:
        label = earlier.model_copy(update=label.model_dump(exclude_none=True))
    cells = _cells(brand, label)
    entry = Entry(
        entry=entry_id, id=id_, action=action, earlier=earlier or Label(), added_row=earlier is None, **cells
    )
    with logged(brand.folder, entry):
        if earlier is None:
            _sheet(brand).append([{"id": id_, **message, **cells}])
        else:
            _sheet(brand).update(_rows_of(brand, id_), cells)
    return entry


def save_second_opinion(brand: Brand, id_: str, label: Label, entry_id: str) -> Entry:
    """It goes to the log alone: the golden file keeps the first label."""
    entry = Entry(entry=entry_id, id=id_, action="second", **label.model_dump())
    with logged(brand.folder, entry):
        return entry


def undo(brand: Brand, entry_id: str, name: str) -> Entry:
    """Restore what an entry replaced, and remove a row that it added. A retry changes nothing."""
    entries = [entry for entry in read_log(brand.folder) if entry.labelled_by == name]
    if undone := [entry for entry in entries if entry.undoes == entry_id]:
        return undone[0]
    done = next((entry for entry in not_undone(entries) if entry.entry == entry_id), None)
    if done is None:
        raise ConflictError("That label was never saved, or it is not yours.")
    restored = _cells(brand, done.earlier or Label())
    if done.action != "second" and current_label(brand, done.id) != done.label:
        raise ConflictError("That label has been changed since, so it stays as it is now.")
    entry = Entry(
        id=done.id, action="undo", earlier=done.label, undoes=done.entry, **restored | {"labelled_by": name}
    )
    with logged(brand.folder, entry):
        if done.added_row:
            _sheet(brand).remove(_rows_of(brand, done.id))
        elif done.action != "second":
            _sheet(brand).update(_rows_of(brand, done.id), restored)
    return entry


def _sheet(brand: Brand) -> Sheet:
    path = brand.table_file("golden") or brand.folder / "golden.csv"
    required = ("text",) if brand.has_answers else ("text", "intent")
    return Sheet(path, required, ALIASES, lambda draft: read_golden(draft, brand.intents, brand.has_answers))


def _cells(brand: Brand, label: Label) -> dict[str, Any]:
    """In a brand without approved answers, a column called `answer` is somebody's own."""
    return label.model_dump(exclude=set() if brand.has_answers else {"answer"})


def _rows_of(brand: Brand, id_: str) -> set[int]:
    """The message's row and any exact repeats of it, which would clash with it if they were left behind."""
    path = _sheet(brand).path
    rows = set(brand.labels.index[brand.labels.id == id_])
    if brand.labels.attrs["skipped"].get("repeated row"):
        table = read_table(path, _sheet(brand).required, ALIASES)
        rows |= set(table.index[parse_ids(table.id, path).isin([id_])])
    return rows

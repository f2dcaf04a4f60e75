"""Saves a person's judgement to the brand's own files, and takes it back.

Labels go to the golden file and the label log, second opinions to the log alone, and reviews and ratings to
files of their own. Every function here expects the brand that `editing` yields, which holds its lock.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.core.text import wording_key
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.judgements import golden, ratings, reviews
from supportgate_dagster.judgements.log import Entry, Label, logged, not_undone, read_log
from supportgate_dagster.storage.cells import parse_ids
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.storage.sheets import Cells, Sheet
from supportgate_dagster.storage.tables import read_table


@dataclass(frozen=True)
class Judgement:
    """What one person said of one message or reply. The keys are the columns of the file that it goes to."""

    about: Cells  # such as `id`, `text` and `reply`
    said: Cells  # such as `intent`, `ok` or `human_tone`
    by: str | None = None


@dataclass(frozen=True)
class ReplyFile:
    """The file of reviews or of ratings, which has a row for each judgement of a reply."""

    stem: str
    aliases: dict[str, str]
    read: Callable[[Path | None], pd.DataFrame]
    person: str  # the column that says who judged
    entries: Callable[[pd.DataFrame], list[str]]  # for each row, a digest that names the judged reply
    required: tuple[str, ...]  # the columns that its file always has
    one_each: bool  # a person judges a reply once, in a row for each system that gave it

    def rows(self, brand: Brand) -> pd.DataFrame:
        return self.read(brand.table_file(self.stem))

    def own(self, brand: Brand, entry: str, by: str) -> pd.DataFrame:
        """The rows of this person's latest judgement of a reply."""
        rows = self.rows(brand)
        rows = rows[rows[self.person].fillna("").str.casefold() == by.casefold()]
        rows = rows.loc[[each == entry for each in self.entries(rows)]]
        return rows if self.one_each else rows.tail(1)

    def append(self, brand: Brand, *judgements: Judgement) -> None:
        self._sheet(brand).append([{**each.about, **each.said, self.person: each.by} for each in judgements])

    def amend(self, brand: Brand, own: pd.DataFrame, said: Cells) -> None:
        self._sheet(brand).update(set(own.index), said)

    def undo(self, brand: Brand, entry: str, by: str) -> None:
        if (own := self.own(brand, entry, by)).empty:
            raise ConflictError("That was never saved, is undone already, or is not yours.")
        self._sheet(brand).remove(set(own.index))

    def _sheet(self, brand: Brand) -> Sheet:
        path = brand.table_file(self.stem) or brand.folder / f"{self.stem}.csv"
        return Sheet(path, self.required, self.aliases, self.read)


def _reviewed(rows: pd.DataFrame) -> list[str]:
    pairs = zip(rows.text.tolist(), rows.reply.tolist(), strict=True)
    return [reviews.message_key(text) + wording_key(reply) for text, reply in pairs]


def _rated(rows: pd.DataFrame) -> list[str]:
    # Letters and digits alone, since every file format gives those back as they were written.
    pairs = zip(rows.id.fillna("").tolist(), rows.reply.tolist(), strict=True)
    return [fingerprint([id_, "".join(filter(str.isalnum, reply))]) for id_, reply in pairs]


REVIEWS = ReplyFile(
    "reviews", reviews.ALIASES, reviews.read_reviews, "reviewer", _reviewed, ("ok",), one_each=False
)
RATINGS = ReplyFile(
    "ratings", ratings.ALIASES, ratings.read_ratings, "rater", _rated, ("text", "reply"), one_each=True
)


def current_label(brand: Brand, id_: str) -> Label | None:
    """What the golden file says of a message; None where it has no such row."""
    rows = brand.labels.loc[brand.labels.id == id_, list(Label.model_fields)]
    if rows.empty:
        return None
    return Label(**{name: None if pd.isna(cell) else cell for name, cell in rows.iloc[0].items()})


def save_label(
    brand: Brand, judgement: Judgement, entry_id: str, as_second_opinion: bool = False, afresh: bool = False
) -> Entry:
    """A second opinion leaves the golden file alone.

    What the person left unsaid keeps its earlier value. But whether a person must answer was said of the
    earlier reading, so that goes when the intent changes, or when the message is labelled `afresh`.
    """
    id_ = str(judgement.about["id"])
    label = Label.model_validate({**judgement.said, "labelled_by": judgement.by})
    if as_second_opinion:
        entry = Entry(entry=entry_id, id=id_, action="second", **label.model_dump())
        with logged(brand.folder, entry):
            return entry
    earlier = current_label(brand, id_) or Label()
    is_new = id_ not in brand.labels.id.tolist()
    changes = label.model_dump(exclude_none=True)
    if afresh or (earlier.intent and label.intent and earlier.intent != label.intent):
        changes["should_escalate"] = label.should_escalate
    cells = _cells(brand, earlier.model_copy(update=changes))
    action: Any = "reread" if earlier.is_given else "label"
    entry = Entry(entry=entry_id, id=id_, action=action, earlier=earlier, added_row=is_new, **cells)
    with logged(brand.folder, entry):
        if is_new:
            _golden(brand).append([{**judgement.about, **cells}])
        else:
            _golden(brand).update(_rows_of(brand, id_), cells)
    return entry


def undo_label(brand: Brand, entry_id: str, by: str) -> None:
    """Restore what an entry replaced, and remove a row that it added. A retry changes nothing."""
    entries = [entry for entry in read_log(brand.folder) if entry.labelled_by == by]
    if any(entry.undoes == entry_id for entry in entries):
        return
    done = next((entry for entry in not_undone(entries) if entry.entry == entry_id), None)
    if done is None:
        raise ConflictError("That label was never saved, or it is not yours.")
    restored = _cells(brand, done.earlier or Label())
    if done.action != "second" and current_label(brand, done.id) != done.label:
        raise ConflictError("That label has been changed since, so it stays as it is now.")
    entry = Entry(
        id=done.id, action="undo", earlier=done.label, undoes=done.entry, **restored | {"labelled_by": by}
    )
    with logged(brand.folder, entry):
        if done.added_row:
            _golden(brand).remove(_rows_of(brand, done.id))
        elif done.action != "second":
            _golden(brand).update(_rows_of(brand, done.id), restored)


def _golden(brand: Brand) -> Sheet:
    path = brand.table_file("golden") or brand.folder / "golden.csv"
    required = ("text",) if brand.has_answers or brand.has_systems else ("text", "intent")
    return Sheet(path, required, golden.ALIASES, brand.read_labels)


def _cells(brand: Brand, label: Label) -> dict[str, Any]:
    """In a brand without approved answers, a column called `answer` is the team's own, and is left alone."""
    return label.model_dump(exclude=set() if brand.has_answers else {"answer"})


def _rows_of(brand: Brand, id_: str) -> set[int]:
    """The message's row and its exact repeats, which would contradict it if only one of them changed."""
    rows = set(brand.labels.index[brand.labels.id == id_])
    if brand.labels.attrs["skipped"].get("repeated row"):
        sheet = _golden(brand)
        table = read_table(sheet.path, sheet.required, sheet.aliases)
        rows |= set(table.index[parse_ids(table.id, sheet.path).isin([id_])])
    return rows

"""Messages to label. The page is sent a message and its earlier turns, and nothing else about it."""

import json
import secrets
from typing import Any

import pandas as pd

from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.queues.routes import (
    FIND,
    GONE,
    Asking,
    Queue,
    Submission,
    cells_of,
    queue_routes,
)
from supportgate_dagster.app.console.schemas import Name, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.core.settings.intents import OUT_OF_SCOPE
from supportgate_dagster.core.text import unescape
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.home.judgements import Judgement, current_label, save_label, undo_label
from supportgate_dagster.judgements.golden import NATURAL, answer_cell, is_labelled
from supportgate_dagster.judgements.log import Label, not_undone, read_log
from supportgate_dagster.judgements.sample import COLUMNS
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.reading import containing
from supportgate_dagster.knowledge.answers.variables import filled
from supportgate_dagster.live.release.audit import AuditLog

SUSPECTS_PER_RANDOM_ROW = 2
MIN_RANDOM_ROWS = 10
LIVE_DRAW = 200
SHOWN_ANSWERS, SHOWN_CHARS = 30, 2000


class Labelling(Submission):
    entry: Name  # it came with the message, so that a save whose response was lost can be retried or undone
    intent: Text | None = None
    answers: list[Text] | None = None  # the approved answers that would do; empty where none would
    should_escalate: bool | None = None


def _shuffled(rows: pd.DataFrame, draw: str) -> pd.DataFrame:
    """In a random order, a row's place does not say why it was queued, and stopping early biases nothing."""
    return rows.iloc[shuffled(rows.id.tolist(), draw)]


def _sample(asking: Asking) -> pd.DataFrame:
    brand = asking.brand
    rows = _with_context(brand, brand.labels[~_is_done(brand)])
    if (drawn := brand.build.optional("golden_set", "to_label")) is not None:
        rows = pd.concat([rows[COLUMNS], drawn.loc[~drawn.id.isin(brand.labels.id), COLUMNS]])
    return _shuffled(rows, "sample")


def _informative(asking: Asking) -> pd.DataFrame:
    """The messages that would teach the model most, best first."""
    if (rows := asking.brand.build.optional("classifier", "informative")) is None:
        return pd.DataFrame(columns=COLUMNS)
    return rows[~rows.id.isin(asking.brand.labels.id)]


def _second(asking: Asking) -> pd.DataFrame:
    entries, person = read_log(asking.brand.folder), asking.person.casefold()
    # Somebody who labelled a row once is not blind to it, even if another has relabelled it since.
    closed = {
        entry.id
        for entry in not_undone(entries)
        if entry.action == "second" or person in (entry.person, entry.earlier and entry.earlier.person)
    }
    # A reread shows the label that it replaces, and an undo does not make anyone forget that.
    closed |= {entry.id for entry in entries if entry.action == "reread" and entry.person == person}
    labelled = _labelled(asking.brand)
    others = labelled.labelled_by.fillna("").str.casefold() != person
    return _shuffled(_with_context(asking.brand, labelled[others & ~labelled.id.isin(closed)]), "second")


def to_reread(brand: Brand) -> tuple[set[str], set[str]]:
    """The labels that the audit doubts, and those drawn at random to go among them, less any reread since."""
    if (manifest := brand.build.manifest("label_audit")) is None:
        return set(), set()
    reread = [entry for entry in not_undone(read_log(brand.folder)) if entry.action == "reread"]
    # Each audit starts a round, so that its new suspects come among new random rows.
    audit = brand.build.table("label_audit")
    audit = audit[~audit.id.isin([entry.id for entry in reread if entry.at < manifest.built_at])]
    # Mending only the held-out labels that the model disputes would flatter it. So a held-out row is reread
    # only if it is drawn at random, or lies in a stretch of the file that the audit doubts as a whole.
    doubted = audit.id[(audit.suspect & (audit.role == "train")) | audit.in_run]
    extra = max(len(doubted) // SUSPECTS_PER_RANDOM_ROW, MIN_RANDOM_ROWS)
    drawn = audit.id.iloc[shuffled(audit.id.tolist(), "random reread")[:extra]]
    unread = set(_labelled(brand).id) - {entry.id for entry in reread}
    return set(doubted) & unread, set(drawn) & unread


def _reread(asking: Asking) -> pd.DataFrame:
    labelled, due = _labelled(asking.brand), set.union(*to_reread(asking.brand))
    return _shuffled(_with_context(asking.brand, labelled[labelled.id.isin(due)]), "reread")


def _find(asking: Asking) -> pd.DataFrame:
    """Labelled messages by id or text, the most recently labelled first."""
    rows, wanted = _labelled(asking.brand), asking.search.strip().casefold()
    rows = rows[
        (rows.id.str.casefold() == wanted) | rows.text.str.casefold().str.contains(wanted, regex=False)
    ]
    entries = not_undone(read_log(asking.brand.folder))
    last = {entry.id: place for place, entry in enumerate(entries) if entry.action != "second"}
    order = sorted(range(len(rows)), key=[-last.get(id_, -1) for id_ in rows.id].__getitem__)
    return _with_context(asking.brand, rows.iloc[order])


def _live(asking: Asking) -> pd.DataFrame:
    """A message that customers repeat is drawn as often as they send it, or the draw would not be traffic."""
    done = _labelled(asking.brand).id
    entries = AuditLog(asking.brand.home).draw(
        asking.brand.name, LIVE_DRAW + int(done.str.startswith("live-").sum())
    )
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
    return dump_context(Turn.from_json(turn) for turn in entry["context"])


def _labelled(brand: Brand) -> pd.DataFrame:
    return brand.labels[_is_done(brand)]


def _is_done(brand: Brand) -> pd.Series:
    """Where the brand has intents, a row that names only an answer still needs its intent."""
    return brand.labels.intent.notna() if brand.has_intents else is_labelled(brand.labels)


def _with_context(brand: Brand, rows: pd.DataFrame) -> pd.DataFrame:
    """Where the file gives no earlier turns, the last run may have found them in the history."""
    found: dict[str, str] = {}
    for part in (None, "to_label"):
        if (table := brand.build.optional("golden_set", part)) is not None:
            found.update(zip(table.id.tolist(), table.context.tolist(), strict=True))
    return rows.assign(context=rows.context.fillna(rows.id.map(found).astype("string")).fillna("[]"))


def _show(_brand: Brand, item: pd.DataFrame) -> dict[str, Any]:
    row = item.iloc[0]
    context = [turn | {"text": unescape(turn["text"])} for turn in json.loads(row.context)]
    return {"entry": secrets.token_hex(6), "text": unescape(row.text), "context": context}


def _save(brand: Brand, body: Labelling, item: pd.DataFrame, is_waiting: bool) -> str:
    if saved := [entry for entry in read_log(brand.folder) if entry.entry == body.entry]:
        return f"Saved already: {_in_words(saved[0])}."
    if body.intent is None and (brand.has_intents or body.answers is None):
        raise InputError(f"Choose {'an intent' if brand.has_intents else 'an answer'} first.")
    if body.intent not in (*brand.taxonomy, OUT_OF_SCOPE, None):
        raise InputError("That intent has been renamed or removed. Reload the page.")
    if body.answers and not set(body.answers) <= {answer.id for answer in usable_answers(brand)}:
        raise InputError("That answer is no longer in use. Search for it again.")
    earlier = current_label(brand, body.key) or Label()
    is_waiting |= not (item.empty or earlier.is_given)  # a run has moved the queue on, and nobody labelled it
    if not is_waiting and (not earlier.is_given or earlier.labelled_by == body.name):
        raise ConflictError(GONE)
    about = cells_of(item, COLUMNS)[0] if is_waiting else {"id": body.key}
    said = body.model_dump(include={"intent", "should_escalate"}) | {"answer": answer_cell(body.answers)}
    is_second = body.queue == "second" or not is_waiting
    judgement = Judgement(about, said, body.name)
    words = _in_words(save_label(brand, judgement, body.entry, is_second, afresh=body.queue == FIND))
    if not is_waiting:
        return "Somebody else got there first, so yours is saved as a second opinion."
    if is_second:
        return f"Saved as a second opinion: {words}."
    return f"Saved: {words}." + (f" It was: {_in_words(earlier)}." if earlier.is_given else "")


def _in_words(label: Label) -> str:
    need = {True: ", needs a person", False: ", needs no person", None: ""}
    chosen = [label.intent, label.answer and f"answer {label.answer.replace('|', ' or ')}"]
    return ", ".join(filter(None, chosen)) + need[label.should_escalate]


def usable_answers(brand: Brand) -> list[ApprovedAnswer]:
    return [answer for answer in brand_answers(brand) if answer.state(today()) is None]


def as_choices(answers: list[ApprovedAnswer]) -> list[dict[str, str]]:
    return [
        {"id": each.id, "title": each.title, "text": filled(each.text, {})[:SHOWN_CHARS]} for each in answers
    ]


def _by_id(queue: Queue) -> Queue:
    return lambda asking: queue(asking).set_index("id", drop=False)


# A queue's title and purpose are in static/pages/label.js.
QUEUES = {
    "sample": _by_id(_sample),
    "informative": _by_id(_informative),
    "second": _by_id(_second),
    "reread": _by_id(_reread),
    "live": _by_id(_live),
    FIND: _by_id(_find),
}
router = queue_routes("/labels", QUEUES, Labelling, _show, _save, undo_label)


@router.get("")
def about(brand: TheBrand) -> dict[str, Any]:
    intents = [
        {"name": name, **intent.model_dump(include={"description", "sensitive", "fallback"})}
        for name, intent in brand.taxonomy.items()
    ]
    return {"intents": intents, "has_answers": bool(usable_answers(brand))}


@router.get("/answers")
def search_answers(search: str, brand: TheBrand) -> list[dict[str, str]]:
    """By the words that a person typed. No model ranks them, since the label is to measure the model."""
    return as_choices(containing(usable_answers(brand), search)[:SHOWN_ANSWERS])

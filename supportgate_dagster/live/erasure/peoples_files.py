"""Takes a customer out of the files in a brand's folder. Every other row stays as it was written."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.agent.replies.mining import title_of
from supportgate_dagster.core.settings.intents import Intent, IntentsFile
from supportgate_dagster.home.answers import as_written, save_answer
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import toml_document
from supportgate_dagster.home.scenarios import Scenario, edit_scenarios, read_scenarios
from supportgate_dagster.judgements import golden, ratings, reviews
from supportgate_dagster.judgements.log import LOG_NAME
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.reading import read_answers
from supportgate_dagster.live.erasure.customer import ERASED, TELLING_WORDS, Customer
from supportgate_dagster.storage.cells import parse_ids
from supportgate_dagster.storage.files import replace_file
from supportgate_dagster.storage.sheets import Sheet
from supportgate_dagster.storage.tables import read_table

Row = dict[str, Any]
Change = Row | None  # new cells, which may be none, or None to remove the row


def records(rows: pd.DataFrame) -> list[Row]:
    found: list[Row] = rows.astype(object).where(rows.notna(), None).to_dict("records")
    return found


def erase_peoples_files(brand: Brand, customer: Customer, apply: bool) -> Iterator[tuple[Path, int]]:
    """Each file, with the number of its rows that go or change. Hold the lock of `editing` to apply it."""

    def label(row: Row) -> Change:
        return None if customer.owns(row) else {}

    def reply(row: Row) -> Change:
        return {"reply": ERASED} if customer.is_quoted(row.get("reply") or "") else {}

    def review(row: Row) -> Change:
        if customer.owns(row):
            return None
        better = {"better_reply": None} if customer.is_quoted(row.get("better_reply") or "") else {}
        return (reply(row) or {}) | better

    def rating(row: Row) -> Change:  # a score without its reply would mislead the judge's calibration
        return None if customer.owns(row) or reply(row) else _without_evidence(row, customer)

    def cause(row: Row) -> Change:
        return None if row["conversation_id"] in customer.conversations else {}

    def answer(row: Row) -> Change:
        return None if row["id"] in customer.labels else reply(row)

    tables = [
        (brand.table_file("golden"), ("text",), golden.ALIASES, label),
        (brand.table_file("reviews"), ("ok",), reviews.ALIASES, review),
        (brand.table_file("ratings"), ("text", "reply"), ratings.ALIASES, rating),
        (brand.table_file("root_causes"), ("conversation_id",), {"case_id": "conversation_id"}, cause),
        *((path, ("id",), {}, answer) for path in brand.system_files.values()),
    ]
    for path, required, aliases, change in tables:
        if path:
            yield path, _edit(Sheet(path, required, aliases, lambda _draft: None), change, apply)
    yield brand.folder / LOG_NAME, _erase_log(brand.folder / LOG_NAME, customer, apply)
    yield brand.scenarios_file, _erase_scenarios(brand, customer, apply)
    yield brand.answers_folder, _erase_titles(brand, customer, apply)
    yield brand.folder / "intents.toml", _erase_examples(brand, customer, apply)


def without_examples(intents: Mapping[str, Intent], customer: Customer) -> dict[str, Intent]:
    """A proposed `intents.toml` has customers' messages for its examples."""
    return {
        name: intent.model_copy(
            update={"examples": tuple(e for e in intent.examples if not customer.wrote(e))}
        )
        for name, intent in intents.items()
    }


def retitled(answer: ApprovedAnswer, customer: Customer) -> ApprovedAnswer:
    """Somebody may have given an answer a customer's message for its title. The answer itself stays."""
    return replace(answer, title=title_of(answer.text)) if customer.is_title(answer.title) else answer


def _erase_titles(brand: Brand, customer: Customer, apply: bool) -> int:
    answers = [each for each in read_answers([], brand.answers_folder) if each.origin.endswith(".md")]
    changed = [(old, new) for old in answers if (new := retitled(old, customer)) != old]
    for old, new in changed if apply else ():
        save_answer(brand, as_written(brand, new), old)
    return len(changed)


def _erase_scenarios(brand: Brand, customer: Customer, apply: bool) -> int:
    def is_theirs(scenario: Scenario) -> bool:
        written = [*scenario.customer, *(turn.text for turn in scenario.context if turn.role == "customer")]
        quoted = [
            *written,
            *(turn.text for turn in scenario.context),
            scenario.goal or "",
            *scenario.never_says,
            *scenario.criteria,
        ]
        if scenario.from_review in customer.ids | customer.conversations or any(
            map(customer.is_quoted, quoted)
        ):
            return True
        # The team may have thought of a short message by itself.
        least = 1 if scenario.from_review else TELLING_WORDS
        return any(customer.owns({"text": text}, least) for text in written)

    count = sum(map(is_theirs, read_scenarios(brand.scenarios_file)))
    if apply and count:
        edit_scenarios(brand.scenarios_file, is_theirs)
    return count


def _edit(sheet: Sheet, change: Callable[[Row], Change], apply: bool) -> int:
    table = read_table(sheet.path, sheet.required, sheet.aliases)
    for name in {"id", "conversation_id"} & set(table):
        table[name] = parse_ids(table[name], sheet.path)
    changes = dict(zip(table.index, map(change, records(table)), strict=True))
    updated = {number: cells for number, cells in changes.items() if cells}
    removed = {number for number, cells in changes.items() if cells is None}
    if apply:
        for number, cells in updated.items():
            sheet.update([number], cells)
        if removed:
            sheet.remove(removed)
    return len(updated) + len(removed)


def _without_evidence(row: Row, customer: Customer) -> Row:
    cell = row.get("evidence") or ""
    listed: Any = [cell]
    with suppress(ValueError):
        listed = json.loads(cell) if cell.startswith("[") else listed
    kept = [
        item
        for item in listed
        if not any(
            customer.wrote(str(text)) for text in (item.values() if isinstance(item, dict) else [item])
        )
    ]
    return {} if kept == listed else {"evidence": json.dumps(kept, ensure_ascii=False)}


def _erase_log(path: Path, customer: Customer, apply: bool) -> int:
    def is_theirs(line: bytes) -> bool:
        with suppress(ValueError, KeyError, TypeError):
            return str(json.loads(line)["id"]) in customer.labels
        return False

    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    kept = [line for line in lines if not is_theirs(line)]
    if apply and kept != lines:
        replace_file(path, b"".join(kept), lambda _draft: None)
    return len(lines) - len(kept)


def _erase_examples(brand: Brand, customer: Customer, apply: bool) -> int:
    kept = without_examples(brand.intents, customer)
    changed = [name for name, intent in brand.intents.items() if intent != kept[name]]
    if apply and changed:
        with toml_document(brand, "intents.toml", IntentsFile) as document:
            for name in changed:
                document[name]["examples"] = list(kept[name].examples)
    return sum(len(brand.intents[name].examples) - len(kept[name].examples) for name in changed)

"""Finds the articles and macros in a help desk's JSON, however its pages and folders wrap them."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.records import open_text
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.sources import (
    chatwoot,
    freshdesk,
    help_scout,
    intercom,
    table,
    zendesk,
)

DESKS = (intercom, zendesk, freshdesk, help_scout, chatwoot)
PUBLIC = (None, freshdesk.EVERYONE, "public")


def load_json(path: Path) -> list[Any]:
    """The file's values: one, one a line, or the pages of an API saved one after another."""
    with open_text(path) as file:
        text = file.read()
    values, decoder, end = [], json.JSONDecoder(), 0
    try:
        while end < len(text):
            if text[end].isspace():
                end += 1
            else:
                value, end = decoder.raw_decode(text, end)
                values.append(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}). Export it again.") from error
    return values


def private_folders(value: Any) -> Iterator[str]:
    """The ids of the Freshdesk folders and Help Scout collections that not every customer can read."""
    if isinstance(value, dict):
        if (
            "name" in value
            and "id" in value
            and "actions" not in value
            and value.get("visibility") not in PUBLIC
        ):
            yield str(value["id"])
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from private_folders(inner)


def answers_in(value: Any, private: Collection[str], path: Path) -> Iterator[ApprovedAnswer]:
    if isinstance(value, dict):
        if (found := _read(value, private, path)) is not None:
            yield from found
            return
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from answers_in(inner, private, path)


def _read(record: dict[str, Any], private: Collection[str], path: Path) -> list[ApprovedAnswer] | None:
    place = f"{path}, id {record['id']}" if "id" in record else str(path)
    try:
        for desk in DESKS if "id" in record else ():
            found: list[ApprovedAnswer] | None = desk.read(record, private)
            if found is not None:
                return found
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{place}: a field is missing or has another form ({error!r}). Export it again."
        ) from error
    cells = {name.lower(): str(cell).strip() for name, cell in record.items() if isinstance(cell, str | int)}
    cells = {table.ALIASES.get(name, name): cell for name, cell in cells.items() if cell} | {
        name: cell for name, cell in cells.items() if cell
    }
    return [table.read_row(cells, place)] if "text" in cells else None

"""The routes that labels, reviews and ratings share: hand out the next item, save a judgement, undo one."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
from fastapi import APIRouter

from supportgate_dagster.app.console.context import Service, TheBrand, TheService
from supportgate_dagster.app.console.schemas import Body, Name, Text
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.text import unescape
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError, editing
from supportgate_dagster.storage.sheets import Cells

FIND = "find"  # a queue of this name hands nothing out: the person searches it, and picks
SHOWN_MATCHES = 30
GONE = "That is no longer waiting for you: it has been judged, or a run has replaced it."
TOO_OLD = "That one can no longer be shown, so your answer to it stays."


class InQueue(Body):
    name: Name  # of the person
    queue: Text = "random"


class Next(InQueue):
    skipped: frozenset[Text] = frozenset()
    prefer: Text | None = None  # the key of an item that was picked, or whose judgement was just undone
    search: Text = ""


class Submission(InQueue):
    """A subclass adds the fields of what the person said."""

    key: Text


class Undo(InQueue):
    entry: Text
    key: Text | None = None  # of the item, to have it back. Nothing is undone if that cannot be


@dataclass(frozen=True)
class Asking:
    """Who asks for a queue, and of which brand."""

    brand: Brand
    person: str = ""
    search: str = ""


# What waits, in order, indexed by key. It follows people's files, so it moves on without a run.
Queue = Callable[[Asking], pd.DataFrame]
Said = TypeVar("Said", bound=Submission)


def queue_routes(
    prefix: str,
    queues: Mapping[str, Queue],
    submission: type[Said],
    show: Callable[[Brand, pd.DataFrame], dict[str, Any]],
    save: Callable[[Brand, Said, pd.DataFrame, bool], str],
    undo: Callable[[Brand, str, str], None],
    progress: Callable[[Brand], dict[str, Any]] = lambda _: {},
) -> APIRouter:
    """The routes for one kind of judgement. An item is the rows of a queue that share a key.

    `show` gives what the page may see of an item, with the `entry` by which `undo` will find its judgement.
    `save` is given the item, which is empty if it is unknown, and whether it still waits. It returns a
    sentence for the person. `progress` is sent after each save and undo.
    """
    router = APIRouter(prefix=prefix)

    def waiting(brand: Brand, body: InQueue, search: str = "") -> tuple[Hashable, pd.DataFrame]:
        if body.queue not in queues:
            raise InputError(f"queue: choose one of {', '.join(queues)}.")
        return _name_of(brand, prefix, body.queue), queues[body.queue](Asking(brand, body.name, search))

    @router.post("/next")
    def next_item(body: Next, brand: TheBrand, service: TheService) -> dict[str, Any]:
        # Under the lock, or an item that was judged a moment ago could be handed out again.
        with editing(brand) as fresh:
            queue, rows = waiting(fresh, body, body.search)
            keys = [key for key in rows.index.tolist() if key not in body.skipped]
            keys.sort(key=lambda key: key != body.prefer)
            if body.queue == FIND:
                key = body.prefer if body.prefer in keys else None
            else:
                key = service.leases.take((brand.name, prefix), body.name, keys)
        left = rows.index.nunique()
        if key is None:
            matches = rows.text[:SHOWN_MATCHES].map(unescape).items() if body.queue == FIND else ()
            return {"left": left, "item": None, "matches": list(matches)}
        return {"left": left, "item": {"key": key, **show(fresh, service.leases.item(queue, key, rows))}}

    @router.post("/keep")
    def keep_open(body: Submission, brand: TheBrand, service: TheService) -> dict[str, bool]:
        return {"kept": service.leases.take((brand.name, prefix), body.name, [body.key]) is not None}

    @router.post("")
    def judge(body: submission, brand: TheBrand, service: TheService) -> dict[str, Any]:  # type: ignore[valid-type]
        said: Said = body
        service.runs.prepare()
        with editing(brand) as fresh:
            queue, rows = waiting(fresh, said)
            note = save(fresh, said, service.leases.item(queue, said.key, rows), said.key in rows.index)
        return {"note": note, **progress(brand)}

    @router.post("/undo")
    def take_back(body: Undo, brand: TheBrand, service: TheService) -> dict[str, Any]:
        with editing(brand) as fresh:
            item = None if body.key is None else handed_out(service, fresh, prefix, body.queue, body.key)
            if item is not None and item.empty:
                raise ConflictError(TOO_OLD)
            undo(fresh, body.entry, body.name)
            if body.key is not None:  # before anybody else can be handed it
                service.leases.take((brand.name, prefix), body.name, [body.key])
        if item is None:
            return progress(brand)
        fresh = brand.home.brand(brand.name)
        left = waiting(fresh, body)[1].index.nunique()
        return {"left": left, "item": {"key": body.key, **show(fresh, item)}, **progress(brand)}

    return router


def handed_out(service: Service, brand: Brand, prefix: str, queue: str, key: str) -> pd.DataFrame:
    """An item that a page has shown, even if a run has since replaced it. Empty once it is forgotten."""
    return service.leases.remembered(_name_of(brand, prefix, queue), key)


def _name_of(brand: Brand, prefix: str, queue: str) -> Hashable:
    """An erasure renames the queue, so that no remembered item can bring a customer's text back."""
    return brand.name, prefix, queue, brand.erased


def cells_of(item: pd.DataFrame, columns: list[str]) -> list[Cells]:
    """These columns of each row as plain values, with None for an empty cell."""
    rows = zip(*(item[name].tolist() for name in columns), strict=True)
    return [
        {name: None if pd.isna(cell) else cell for name, cell in zip(columns, row, strict=True)}
        for row in rows
    ]

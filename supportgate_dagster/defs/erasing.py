"""Erases a customer from a home and from Dagster's own storage."""

import re
from dataclasses import replace
from pathlib import Path

import dagster as dg

from supportgate_dagster.core import personal_data
from supportgate_dagster.core.erased import Kind
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.defs.run_history import delete_runs
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.live.erasure import places
from supportgate_dagster.live.erasure.customer import Customer
from supportgate_dagster.live.erasure.finding import find_customer, held_texts, quoting
from supportgate_dagster.live.erasure.results import Erasure
from supportgate_dagster.report.page.index import refresh_index
from supportgate_dagster.storage.as_read import is_as_read

TITLE = re.compile(r"^title: .*", re.MULTILINE)  # of an answer, which is rewritten


def erase(brand: Brand, conversation: str | None, email: str | None, apply: bool) -> Erasure:
    conversation, email = (conversation or "").strip(), (email or "").strip().casefold()
    if bool(conversation) == bool(email):
        raise InputError("Say whom to erase, with either --conversation ID or --email ADDRESS.")
    if email and not personal_data.EMAIL.fullmatch(email):
        raise InputError(f"{email!r} is not an email address. Write it like ana@example.com.")
    if not apply:
        if places.unfinished(brand):
            log.warning("An earlier erasure was cut short. `erase --yes` or the next run finishes it.")
        return _look(brand, conversation, email)[1]
    with brand.home.lock(brand.name):
        finish_erasure(brand)
        customer, found = _look(brand.home.brand(brand.name), conversation, email)
        if found.removed:
            places.begin(brand, customer)
            _finish(brand, customer, None)
    return replace(found, done=True)


def finish_erasure(brand: Brand, instance: dg.DagsterInstance | None = None) -> None:
    """Completes one that was cut short, if there is one. Hold the brand's lock."""
    if customer := places.unfinished(brand):
        log.warning("%s: finishing an erasure that was cut short", brand.name)
        _finish(brand, customer, instance)


def _finish(brand: Brand, customer: Customer, instance: dg.DagsterInstance | None) -> None:
    brand = replace(brand.home, subset=None).brand(brand.name)
    places.clear(brand, customer, apply=True)
    delete_runs(brand, instance)
    refresh_index(brand.home)
    places.end(brand)


def _look(brand: Brand, conversation: str, email: str) -> tuple[Customer, Erasure]:
    held = held_texts(brand)
    customer = find_customer(brand, held, conversation or None, email or None)
    counts = {what: count for what, count in places.clear(brand, customer, apply=False).items() if count}
    is_theirs = held.conversation_id.isin(customer.conversations)
    kind: Kind = "email" if email else "conversation"
    is_stored = bool(counts.keys() - places.CLEARED_WHOLE)
    if brand.erased.has(kind, email or conversation) and not is_stored:
        counts = {}  # every build since has skipped them
    elif not (is_theirs.any() or customer.texts or is_stored):
        raise InputError(
            f"{brand.name} holds nothing of {email or conversation!r}, so nothing was erased. "
            f"`supportgate show {brand.name} conversations` lists the ids and addresses."
        )
    elif not counts:  # before the first run, or straight after another erasure
        counts = {"conversations that the next run would import": len(customer.conversations)}
    mentions = sorted(set(quoting(held[~is_theirs], email).conversation_id)) if email else []
    found = sorted(set(held.conversation_id[is_theirs]) | (customer.conversations if email else set()))
    return customer, Erasure(False, found, counts, _untouched(brand, customer), mentions)


def _untouched(brand: Brand, customer: Customer) -> list[Path]:
    exports = [
        brand.folder / Path(name).expanduser()
        for name in (*brand.settings.history.files, *brand.settings.messages.files)
    ]
    exports += [
        brand.folder / Path(name).expanduser() for each in brand.settings.logs.values() for name in each.files
    ]
    exports += filter(None, [brand.calls_folder])
    written = [*brand.folder.glob("guards/*.txt"), *brand.answers_folder.rglob("*.md")]
    written += brand.folder.glob("instructions.md")
    texts = {path: TITLE.sub("", path.read_text("utf-8", "replace")) for path in written}
    quoted = [path for path, text in texts.items() if customer.is_quoted(text)]
    return [*(path for path in exports if not is_as_read(path)), *quoted]

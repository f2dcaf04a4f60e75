"""Every place in a home that can hold a customer, and the order in which they are cleared.

Each step may be repeated. The first ones destroy what the customer was found by, so what is known of them is
kept in a journal until the last one is done: after a kill, the next `erase` or `run` finishes from there.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from filelock import FileLock
from upath import UPath

from supportgate_dagster.core.erased import FILE, Erased, digest
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import editing
from supportgate_dagster.home.uploads import incoming_folder, kept_tables
from supportgate_dagster.live.desk.ledger import Ledger
from supportgate_dagster.live.erasure.audit_log import erase_audit_log
from supportgate_dagster.live.erasure.caches import erase_answers, erase_vectors
from supportgate_dagster.live.erasure.customer import ERASED, Customer
from supportgate_dagster.live.erasure.evidence import erase_evidence
from supportgate_dagster.live.erasure.finding import builds_of
from supportgate_dagster.live.erasure.peoples_files import erase_peoples_files
from supportgate_dagster.live.erasure.releases import erase_releases
from supportgate_dagster.storage.as_read import read_as_read, write_as_read
from supportgate_dagster.storage.files import list_files, remove_tree, write_atomically, write_json

BUILD, TWEETS = "files of the build, its report and subsets", "parsed copies of tweets"
CLEARED_WHOLE = {BUILD, TWEETS}  # without being searched
ABANDONED_SECONDS = 60  # nothing takes this long to write one file


def clear(brand: Brand, customer: Customer, apply: bool) -> dict[str, int]:
    """How much each place holds, by what is counted there. To apply it, hold the brand's lock."""
    if apply:
        _remember(brand, customer)
    counts = {
        "releases": erase_releases(brand, customer, apply),
        "rows of trials and spot checks": erase_evidence(brand, customer, apply),
        "conversations at the desk": _erase_desk(brand, customer, apply),
        BUILD: _erase_builds(brand, apply),
        "entries of the audit log": erase_audit_log(brand, customer, apply),
        "cached vectors": erase_vectors(brand, customer, apply),
        "cached answers of models and bots": erase_answers(brand, customer, apply),
        TWEETS: _erase_tweets(brand, customer, apply),
    }
    with editing(brand) if apply else nullcontext(brand) as fresh:
        counts["rows of uploads"] = _erase_uploads(fresh, customer, apply)
        for path, count in erase_peoples_files(fresh, customer, apply):
            counts[f"entries of {path.relative_to(brand.folder).as_posix()}"] = count
    for path in _abandoned(brand) if apply else ():
        path.unlink(missing_ok=True)
    return counts


def journal_folder(brand: Brand) -> UPath:
    return brand.home.store / "erasures" / brand.name


def begin(brand: Brand, customer: Customer) -> None:
    write_json(journal_folder(brand) / "journal.json", customer, durable=True)


def unfinished(brand: Brand) -> Customer | None:
    with suppress(FileNotFoundError):
        return Customer.model_validate_json((journal_folder(brand) / "journal.json").read_bytes())
    return None


def end(brand: Brand) -> None:
    remove_tree(journal_folder(brand))


def _remember(brand: Brand, customer: Customer) -> None:
    digests = {
        *(digest("conversation", id) for id in customer.conversations),
        *(digest("desk", id) for id in customer.desk_conversations),
        *(digest("tweet", id) for id in customer.tweets),
        *([digest("email", customer.email)] if customer.email else []),
    }
    write_atomically(
        brand.folder / FILE, Erased(Erased.read(brand.folder).digests | digests).to_bytes(), True
    )


def _erase_builds(brand: Brand, apply: bool) -> int:
    """All of it, since any asset, a team's own too, may quote anybody. The next run rebuilds it."""
    count = 0
    for build in builds_of(brand):
        count += len(list_files(build.root))
        if apply:
            remove_tree(build.root / "manifests")  # first, so that nothing is read while it goes
            remove_tree(build.root)
    return count


def _erase_desk(brand: Brand, customer: Customer, apply: bool) -> int:
    """Their own conversations, and the drafts for others that were made of a reply to them."""
    if not brand.desk_folder.exists():
        return 0
    ledger, ids = Ledger(brand.desk_folder), customer.desk_conversations
    count = len(ids & ledger.stored_ids())
    quoting = [
        record.conversation
        for record in ledger.records()
        if record.conversation not in ids and any(customer.is_quoted(e.draft or "") for e in record.entries)
    ]
    if apply:
        with FileLock(brand.desk_lock):
            ledger.erase(ids)
            for record in map(ledger.record, quoting):
                for entry in record.entries:
                    if customer.is_quoted(entry.draft or ""):
                        entry.draft, entry.reason = ERASED, entry.reason and ERASED
                        if entry.state == "noting":
                            entry.state = "held"  # or the placeholder would be left as a draft
                ledger.save(record)
    return count + len(quoting)


def _erase_tweets(brand: Brand, customer: Customer, apply: bool) -> int:
    """Copies of earlier exports have them too, so all go. The brand's next import empties their rows."""
    folder = brand.home.cache / "tweets"
    names = [name for name in list_files(folder) if name.endswith(".parquet")] if customer.tweets else []
    for name in names if apply else ():
        (folder / name).unlink(missing_ok=True)
    return len(names)


def _erase_uploads(brand: Brand, customer: Customer, apply: bool) -> int:
    """How many rows go. Uploads that nobody has confirmed yet go whole. Hold the lock of `editing`."""
    count = 0
    for path in kept_tables(brand):
        rows = read_as_read(path)
        is_theirs = rows.get("conversation_id", rows.get("id")).isin(customer.conversations)
        if "message_id" in rows:
            is_theirs |= rows.conversation_id.isna() & rows.message_id.isin(customer.tweets)
        count += int(is_theirs.sum())
        if apply and is_theirs.any():
            write_as_read(path, rows[~is_theirs])
    if apply and (incoming := incoming_folder(brand.home) / brand.name).exists():
        shutil.rmtree(incoming)
    return count


def _abandoned(brand: Brand) -> Iterator[Path]:
    """Half-written files that killed processes left behind. A bucket has none."""
    home = brand.home
    folders = (brand.folder, brand.desk_folder, home.audit_folder(brand.name), home.root / "cache")
    for path in (path for folder in folders for path in folder.rglob(".*")):
        with suppress(FileNotFoundError):
            is_draft = path.name.endswith(".partial") or ".saving." in path.name
            if is_draft and time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                yield path

"""Takes a customer out of the audit log, while the server goes on writing to it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from supportgate_dagster.core.erased import digest
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.live.erasure.customer import ERASED, TELLING_WORDS, Customer
from supportgate_dagster.storage.files import write_atomically

Entry = dict[str, Any]


def entries(brand: Brand) -> Iterator[Entry]:
    for path in _days(brand):
        with suppress(FileNotFoundError), path.open("rb") as file:  # its retention may just have run out
            yield from filter(None, map(_parse, file))


def is_theirs(entry: Entry, customer: Customer) -> bool:
    if customer.email and entry.get("sender") == digest("email", customer.email):
        return True
    request = str(entry.get("message_id"))
    row = {"id": request, "text": entry.get("text"), "context": entry.get("context")}
    return request in customer.conversations or customer.owns(row, TELLING_WORDS)


def erase_audit_log(brand: Brand, customer: Customer, apply: bool) -> int:
    """How many entries are theirs, or cite them. Most of a file is filtered before the lock is taken, so
    that live answers hardly wait."""
    total = 0
    for path in _days(brand):
        with suppress(FileNotFoundError), path.open("rb") as file:
            size = path.stat().st_size
            head = file.read(size)
            head = head[: head.rfind(b"\n") + 1]  # a last line may be half written
            kept, count = _filtered(head.splitlines(keepends=True), customer)
            file.seek(len(head))
            if not apply:
                total += count + _filtered(file, customer)[1]
                continue
            with FileLock(brand.home.lock_file(f"audit-{brand.name}")):
                tail, more = _filtered(file, customer)
                file.close()  # Windows replaces no file that is open
                if count + more:
                    write_atomically(path, kept + tail, durable=True)
            total += count + more
    return total


def _filtered(lines: Iterable[bytes], customer: Customer) -> tuple[bytes, int]:
    kept, count = [], 0
    for line in lines:
        entry = _parse(line)
        if entry is None:  # cut short by a full disk
            is_gone = customer.is_hinted(line.decode(errors="replace"))
        else:
            is_gone = is_theirs(entry, customer)
        if is_gone:
            count += 1
        elif entry and (changed := _without_titles(_without_evidence(entry, customer), customer)) != entry:
            count += 1
            kept.append(json.dumps(changed).encode() + b"\n")
        else:
            kept.append(line)
    return b"".join(kept), count


def _without_evidence(entry: Entry, customer: Customer) -> Entry:
    """Another customer's entry keeps their own message and the decision."""
    evidence = entry.get("evidence") or []
    others = [each for each in evidence if each.get("conversation_id") not in customer.conversations]
    if len(others) == len(evidence):
        return entry
    cites = [id for id in entry.get("cites") or [] if id not in customer.conversations]
    changed = entry | {"evidence": others, "cites": cites}
    draft = entry.get("draft") or ""
    if customer.is_quoted(draft) or (cites != (entry.get("cites") or []) and customer.is_hinted(draft)):
        changed["draft"] = ERASED
    if entry.get("unsupported"):  # each may quote the draft, or one of their past replies
        changed["unsupported"] = []
    if "reasons" in entry:  # each quotes a sentence, perhaps the draft's
        changed["reasons"] = {
            rule: [ERASED if changed.get("draft") == ERASED else each for each in found]
            for rule, found in entry["reasons"].items()
        }
    return changed


def _without_titles(entry: Entry, customer: Customer) -> Entry:
    answers = [
        each | {"title": ERASED} if customer.is_title(each.get("title") or "") else each
        for each in entry.get("answers") or []
    ]
    return entry | {"answers": answers} if answers else entry


def _days(brand: Brand) -> list[Path]:
    return sorted(brand.home.audit_folder(brand.name).glob("[0-9]*.jsonl"))


def _parse(line: bytes) -> Entry | None:
    with suppress(ValueError):
        if isinstance(entry := json.loads(line), dict):
            return entry
    return None

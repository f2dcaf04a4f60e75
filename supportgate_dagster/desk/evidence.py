"""What the desk's ledger shows: volume, the reasons for holding, and what people did with the drafts.

A person who sends a draft unchanged has seen it, and is no blind reviewer. That share tells where drafts
help and which answers need work. It never counts towards earning automation.
"""

import re
from datetime import datetime
from typing import Any

import pandas as pd

from supportgate_dagster.core.text import normalize
from supportgate_dagster.desk.ledger import Entry, Ledger
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.store.files import fingerprint

_GREETING = re.compile(r"(?i)\A(?:(?:hi|hey|hello|dear)\b(?: [\w.]+){0,3}[,!]|\S+(?: \S+){0,3},\n)")


def entry_table(brand: Brand, since: datetime | None = None) -> pd.DataFrame:
    """A row a message, oldest first. `reply` is its draft; `unchanged` is null until a person replies."""
    rows = [
        entry.model_dump()
        | {
            "id": f"desk-{fingerprint([record.conversation, entry.post])}",
            "conversation_id": record.conversation,
        }
        | {"customer": record.customer or record.conversation}
        | {
            "unchanged": None
            if entry.persons_reply is None
            else is_unchanged(entry.draft or "", entry.persons_reply)
        }
        for record in Ledger(brand.desk_folder).records(since)
        for entry in record.entries
        if since is None or entry.at >= since
    ]
    table = pd.DataFrame(
        rows, columns=["id", "conversation_id", "customer", *Entry.model_fields, "unchanged"]
    )
    table = table.astype({"at": "datetime64[us, UTC]", "spot_check": "bool", "unchanged": "boolean"})
    return table.rename(columns={"draft": "reply", "answer": "answer_id"}).sort_values(
        "at", ignore_index=True
    )


def is_unchanged(draft: str, sent: str) -> bool:
    """Whether the words are the same, but for a greeting and a closing.

    >>> is_unchanged("Hold it.", "Hi Ann,\nhold it!\nSam"), is_unchanged("Hold it.", "Do not hold it.")
    (True, False)
    """
    return _body(draft) == _body(sent)


def _body(text: str) -> list[str]:
    own = _GREETING.sub("", read_mail(text, author="agent", turns=False).own_text)
    *lines, last = own.strip().split("\n")
    is_name = lines and len(last.split()) <= 2 and last[-1] not in ".!?"
    return normalize(" ".join(lines if is_name else [*lines, last])).split()


def edited_drafts(entries: pd.DataFrame) -> pd.DataFrame:
    return entries[entries.unchanged.eq(False).fillna(False)]


def unchanged_by(entries: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    paired = entries[entries.unchanged.notna()].groupby(column).unchanged.agg(replied="size", unchanged="sum")
    ranked = paired.sort_values("replied", ascending=False, kind="stable").rename_axis("name").reset_index()
    return list(ranked.astype({"unchanged": "int64"}).to_dict("records"))


def volume_by_day(entries: pd.DataFrame) -> list[dict[str, Any]]:
    days = (
        (entries.state == "sent")
        .groupby(entries["at"].dt.strftime("%Y-%m-%d"))
        .agg(messages="size", sent="sum")
    )
    return list(days.rename_axis("day").reset_index().to_dict("records"))

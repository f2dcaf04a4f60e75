"""Reads a brand's reviews of replies, and finds the review that a message and its reply have."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.core.text import normalize
from supportgate_dagster.files.cells import (
    check_length,
    parse_booleans,
    parse_ids,
    refuse,
    without_null_words,
)
from supportgate_dagster.files.tables import read_table
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.labels.people import is_person
from supportgate_dagster.store.files import fingerprint

REQUIRED = ("text", "reply", "ok")
REASONS = ("wrong", "outdated", "off the question", "private", "tone", "needs a person")
COLUMNS = dict.fromkeys(("id", "system", *REQUIRED, "reason", "reviewer", "stratum"), "string")
COLUMNS["ok"] = "boolean"
# The stratum of a reply that was read because the judge doubted it.
LIKELY_BAD = "likely_bad"
ALIASES = {"message": "text", "draft": "reply", "reviewed_by": "reviewer"}


def read_reviews(path: Path | None) -> pd.DataFrame:
    """The rows that have an `ok`, indexed by their row in the file. `attrs["skipped"]` counts the others."""
    if path is None:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    table = read_table(path, required=REQUIRED, aliases=ALIASES)
    reviews = table.reindex(columns=list(COLUMNS)).astype("string")
    reviews["ok"] = parse_booleans(reviews.ok, path)
    reviews = reviews[reviews.ok.notna()].copy()
    for name in ("text", "reply"):
        refuse(reviews[name], reviews[name].isna(), path, "is empty. Fill it in, or remove the row.")
        check_length(reviews[name], path)
    reviews["id"] = parse_ids(reviews.id, path)
    reviews["stratum"] = without_null_words(reviews.stratum).str.lower()
    waiting = Counter({"not reviewed yet": len(table) - len(reviews)})
    reviews = reviews.astype(COLUMNS)
    reviews.attrs = {"skipped": dict(Counter(table.attrs["skipped"]) + waiting)}
    return reviews


def review_key(text: str, reply: str) -> str:
    """Changes with any character of the reply but its spacing, which spreadsheets do not keep."""
    return fingerprint([normalize(read_mail(text, turns=False).own_text), "".join(reply.split())])


def review_keys(rows: pd.DataFrame) -> list[str | None]:
    """For rows with `text` and `reply`; None where there is no reply."""
    replies = rows.reply.astype("string").fillna("").str.strip().tolist()
    pairs = zip(rows.text.tolist(), replies, strict=True)
    return [review_key(text, reply) if reply else None for text, reply in pairs]


def find_reviews(rows: pd.DataFrame, reviews: pd.DataFrame, with_likely_bad: bool = False) -> pd.DataFrame:
    """`ok` (null without a review), `reason` and `by_person` for rows with `id`, `review_key` and `context`.

    A review holds for whichever system gives that message that reply, but not for the same words after other
    earlier turns. Each named reviewer's last word counts, a person's over a model's, and one no is enough.
    Reviews from the queue of likely bad replies are left out unless asked for: they are no random evidence.
    """
    if not with_likely_bad:
        reviews = reviews[reviews.stratum.fillna("") != LIKELY_BAD]
    contexts = dict(zip(rows.id.tolist(), rows.context.tolist(), strict=True))
    given: defaultdict[str | None, dict[tuple[str, str], Any]] = defaultdict(dict)
    filled = reviews.fillna({"id": "", "reviewer": "", "reason": ""})
    for number, (key, review) in enumerate(zip(review_keys(reviews), filled.itertuples(), strict=True)):
        given[key][review.reviewer.casefold() or str(number), review.id] = review
    found: list[tuple[bool | None, str | None, bool]] = []
    for key, context in zip(rows.review_key.tolist(), rows.context.tolist(), strict=True):
        matching = [one for one in given.get(key, {}).values() if contexts.get(one.id, context) == context]
        people = [one for one in matching if is_person(one.reviewer)]
        worst = min(people or matching, key=lambda one: bool(one.ok), default=None)
        found.append((bool(worst.ok), worst.reason or None, bool(people)) if worst else (None, None, False))
    types = {"ok": "boolean", "reason": "string", "by_person": "bool"}
    return pd.DataFrame(found, columns=list(types), index=rows.index).astype(types)

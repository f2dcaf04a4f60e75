"""Reads a brand's reviews of replies, and finds what people said of a reply to a message."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from supportgate_dagster.core.text import normalize, wording_key
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.judgements.golden import NATURAL, NONE, parse_answers
from supportgate_dagster.judgements.transcripts import conversation_key, is_same_conversation, stamp_in
from supportgate_dagster.storage.cells import (
    check_length,
    parse_booleans,
    parse_choices,
    parse_ids,
    refuse,
    without_null_words,
)
from supportgate_dagster.storage.files import file_digest, fingerprint
from supportgate_dagster.storage.headers import check_columns
from supportgate_dagster.storage.tables import read_table

REQUIRED = ("text", "reply", "ok")
REASONS = ("wrong", "outdated", "off the question", "private", "tone", "needs a person")
AGAINST_THE_WORDING = ("outdated", "private")  # whoever it is sent to
TEACH, TRIAL, SPOT_CHECK = "teach", "trial", "spot_check"
PERSON, MODEL = "person", "model"
OPTIONAL = ("reason", "answer", "better_reply", "reviewer", "judged_by", "purpose", "stratum", "actions")
COLUMNS = dict.fromkeys(("id", "system", *REQUIRED, *OPTIONAL), "string") | {"ok": "boolean"}
ALIASES = {"message": "text", "draft": "reply", "reviewed_by": "reviewer"}


_last_read: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}  # by the digest of its file


def read_reviews(path: Path | None) -> pd.DataFrame:
    """The rows that have an `ok`, indexed by their row in the file. `attrs["skipped"]` counts the others."""
    return _read(path)[0].copy()


def read_left_blank(path: Path | None) -> pd.DataFrame:
    """The rows that the team drew at random and gave no `ok`, which is false here."""
    return _read(path)[1].copy()


def _read(path: Path | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A saved review is read back as a check and then again for the bound, so the last tables are kept."""
    global _last_read
    if path is None:
        return (empty := pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)), empty
    if (tables := _last_read.get(digest := path.suffix + file_digest(path))) is None:
        tables = _parse(path)
        _last_read = {digest: tables} if digest == path.suffix + file_digest(path) else {}
    return tables


def _parse(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = read_table(path, required=["ok"], aliases=ALIASES)
    if len(table) and "id" not in table:
        check_columns(path, list(table), REQUIRED)
    reviews = table.reindex(columns=list(COLUMNS)).astype("string")
    reviews["ok"] = parse_booleans(reviews.ok, path)
    is_drawn = (reviews.stratum.str.lower() == NATURAL) & without_null_words(reviews.purpose).isna()
    is_named = reviews.id.notna() | reviews.text.notna()
    blank = reviews[reviews.ok.isna() & is_drawn & is_named].fillna({"ok": False, "text": "", "reply": ""})
    return _checked(reviews[reviews.ok.notna()], table, path), _checked(blank, table, path)


def _checked(reviews: pd.DataFrame, table: pd.DataFrame, path: Path) -> pd.DataFrame:
    # A logged conversation is known by its id. Whether it is one, only the brand can say: see `with_logs`.
    by_id = reviews.id.notna()
    reviews.loc[by_id, ["text", "reply"]] = reviews.loc[by_id, ["text", "reply"]].fillna("")
    reviews = judged_replies(reviews, table, path, "not reviewed yet")
    reviews["answer"] = parse_answers(reviews.answer)
    reviews["better_reply"] = without_null_words(reviews.better_reply)
    reviews["system"] = reviews.system.replace(r"(?i)^agent$", "agent", regex=True)
    reviews["purpose"] = without_null_words(reviews.purpose).str.lower()
    reviews["judged_by"] = parse_choices(
        without_null_words(reviews.judged_by),
        path,
        {PERSON: PERSON, MODEL: MODEL},
        "is neither person nor model. Write one of those, and put a name under `reviewer`.",
    )
    return reviews.astype(COLUMNS)


def with_logs(
    reviews: pd.DataFrame, logs: Collection[str], is_only_system: bool, path: Path | None
) -> pd.DataFrame:
    """`is_whole` marks the reviews of logged conversations. With one log, such a review need not name it."""
    names = {name.casefold(): name for name in logs}
    system = reviews.system.str.casefold().map(names).astype("string")
    if len(logs) == 1:
        system[reviews.system.isna() & (is_only_system | (reviews.reply == ""))] = next(iter(logs))
    is_whole = system.notna()
    if path:
        fix = f", or name a log under `system`: {', '.join(logs)}." if logs else ", or remove the row."
        for name in ("text", "reply"):
            refuse(reviews[name], (reviews[name] == "") & ~is_whole, path, f"is empty. Fill it in{fix}")
        refuse(
            reviews.id, reviews.id.isna() & is_whole, path, "is empty. Give the conversation's id in the log."
        )
    return reviews.assign(system=system.fillna(reviews.system), is_whole=is_whole)


def judged_replies(rows: pd.DataFrame, table: pd.DataFrame, path: Path, why_not: str) -> pd.DataFrame:
    """Checks what reviews and ratings share. The rest of `table` is counted as skipped for `why_not`."""
    for name in ("text", "reply"):
        refuse(rows[name], rows[name].isna(), path, "is empty. Fill it in, or remove the row.")
        check_length(rows[name], path)
    rows = rows.assign(id=parse_ids(rows.id, path), stratum=without_null_words(rows.stratum).str.lower())
    rows.attrs = {
        "skipped": dict(Counter(table.attrs["skipped"]) + Counter({why_not: len(table) - len(rows)}))
    }
    return rows


@lru_cache(maxsize=16384)
def message_key(text: str) -> str:
    """Equal for copies of a message, whatever their case, punctuation, quotes and signature."""
    return fingerprint(normalize(read_mail(text, turns=False).own_text))


class Review(NamedTuple):
    """A row of the file, in which an empty cell is an empty string."""

    row: int
    message: str  # the key of `text`, or of a logged conversation
    wording: str  # the key of `reply`, or the stamp in it
    id: str
    system: str
    text: str
    reply: str
    ok: bool
    reason: str
    answer: str
    better_reply: str
    reviewer: str
    judged_by: str
    purpose: str
    stratum: str
    actions: str = ""  # what a bot's tools did for the reply
    is_whole: bool = False  # it is of a logged conversation

    @property
    def by_person(self) -> bool:
        return self.judged_by != MODEL

    @property
    def is_drawn_by_team(self) -> bool:
        return self.stratum == NATURAL and self.by_person and not self.purpose

    @property
    def right_answers(self) -> frozenset[str] | None:
        """Empty where no answer would do, and None where the reviewer did not say."""
        return frozenset(self.answer.split("|")) - {NONE} if self.answer else None


class Reviews:
    """The reviews that count: a named reviewer's latest of each reply, and every review without a name."""

    def __init__(self, table: pd.DataFrame) -> None:
        filled = table.fillna({name: "" for name in COLUMNS if name != "ok"})
        last: dict[object, Review] = {}
        self._unstamped: Counter[str] = Counter()
        columns = [filled[name].tolist() for name in (*COLUMNS, "is_whole") if name in filled]
        for row, *cells in zip(table.index, *columns, strict=True):
            review = Review(row, "", "", *cells)
            if review.is_whole:
                key = conversation_key(review.system, review.id)
                review = review._replace(message=key, wording=stamp_in(review.reply))
                self._unstamped[key] += review.ok and review.by_person and not review.wording
            else:
                review = review._replace(message=message_key(review.text), wording=wording_key(review.reply))
            who = review.reviewer.casefold() or row
            last[review.message, review.wording, review.id, who, review.by_person] = review
        self._all = sorted(last.values())
        self._by_message: defaultdict[str, list[Review]] = defaultdict(list)
        for review in self._all:
            self._by_message[review.message].append(review)

    def __iter__(self) -> Iterator[Review]:
        return iter(self._all)

    def of(self, message: str) -> list[Review]:
        return self._by_message.get(message, [])

    def ok(
        self, message: str, wordings: Collection[str], applies: Callable[[Review], bool] = lambda _: True
    ) -> bool | None:
        """What people said of these replies to this message: one no is enough. None without a review."""
        said = [
            one.ok for one in self.of(message) if one.by_person and one.wording in wordings and applies(one)
        ]
        return all(said) if said else None

    def of_whole(self, key: str, stamp: str, outdated: int = 0) -> bool | None:
        """What people said of a logged conversation. A no stays as it grows, and a yes does not.

        `outdated` is how many of its yeses without a stamp were given before its latest turns.
        """
        said = [each for each in self.of(key) if each.by_person]
        if any(not each.ok and is_same_conversation(each.wording or stamp, stamp) for each in said):
            return False
        return any(each.wording == stamp for each in said) or self.unstamped_yeses(key) > outdated or None

    def unstamped_yeses(self, key: str) -> int:
        return self._unstamped[key]

    def outcomes(self, rows: pd.DataFrame) -> pd.Series:
        """`ok` for each row of a table with `text` and `reply`."""
        pairs = zip(rows.text.tolist(), rows.reply.astype("string").fillna("").tolist(), strict=True)
        found = [self.ok(message_key(text), [wording_key(reply)]) if reply else None for text, reply in pairs]
        return pd.Series(found, rows.index, "boolean")

    def refused(self, text: str) -> list[str]:
        """The replies to this message that a person turned down."""
        return [one.reply for one in self.of(message_key(text)) if one.by_person and not one.ok]

    @cached_property
    def approved_wordings(self) -> frozenset[str]:
        """Those that a person would send, and that nobody found outdated or private."""
        people = [review for review in self if review.by_person]
        barred = {one.wording for one in people if not one.ok and one.reason.lower() in AGAINST_THE_WORDING}
        return frozenset(one.wording for one in people if one.ok) - barred

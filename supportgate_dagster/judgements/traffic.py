"""Customers' messages from real traffic, with no replies or labels: what teaching and trials draw from."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from upath import UPath

from supportgate_dagster.core.erased import Erased
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.hashing import uniform
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.importers.message_tables import own_words
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.judgements.messages import parse_contexts, with_own_text, with_quotes_as_context
from supportgate_dagster.storage.as_read import split_as_read
from supportgate_dagster.storage.cells import parse_ids, without_null_words
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.storage.tables import read_table

COLUMNS = ["id", "conversation_id", "text", "context", "envelope", "source"]
ALIASES = dict.fromkeys(("message", "question", "sentence", "utterance"), "text")
ADDRESS = ("customer_email", "requester_email", "contact_email", "email")  # the first that a table has
TAGS_TEACH = 2 / 3  # the lanes whose tags the classifier learns from; the others are kept for trials
TABLES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".xlsx")
# A table with one of these may hold the brand's own words too, so it is read as a history.
OF_AN_EXPORT = {"role", "inbound", "author_id", "author_type", "sender_type", "speaker", "direction", "turn"}

ONLY_TEXT = "A table of customers' messages alone needs only `text`, which `--column text=HEADING` can name."


def read_messages(
    paths: Sequence[Path], settings: HistorySettings, cache: UPath, erased: Erased
) -> pd.DataFrame:
    """Each path is a table with `text`, or any export. The rows keep `customer_email`, for `erase`."""
    tables, paths = split_as_read(paths)
    exports = []
    for path in paths:
        if (table := _bare_table(path, settings)) is None:
            exports.append(path)
        else:
            tables.append(_from_table(table, path))
    if exports:
        try:
            built = build_conversations(read_history(exports, settings, cache, erased).messages)
        except InputError as error:
            raise InputError(f"{error} {ONLY_TEXT}") from error
        tables.append(from_history(built.exchanges, built.unanswered))
    rows = joined(*(table.assign(source="messages") for table in tables), also=["customer_email"])
    is_erased = rows.conversation_id.isin(erased.among("conversation", rows.conversation_id))
    return rows[~(is_erased | rows.customer_email.isin(erased.among("email", rows.customer_email.dropna())))]


def lanes(messages: pd.DataFrame) -> pd.Series:
    """A fixed random number in [0, 1) for each message's conversation, which keeps teaching and trials apart.

    Teaching uses the low numbers and trials the high ones. Teaching picks out hard messages, so a trial that
    drew from its leftovers would look better than real traffic.
    """
    return pd.Series(uniform(messages.conversation_id.tolist(), "teaching"), messages.index)


def from_history(exchanges: pd.DataFrame, unanswered: pd.DataFrame) -> pd.DataFrame:
    """All that customers asked. The answered messages alone would flatter the agent."""
    return pd.concat([exchanges, unanswered]).rename(columns={"exchange_id": "id"}).assign(source="history")


def joined(*tables: pd.DataFrame, also: Sequence[str] = ()) -> pd.DataFrame:
    """One table with an id for each message. Where two sources use one id, the later gets another."""
    columns = [*COLUMNS, *also]
    shaped = [table.reindex(columns=columns).astype("string") for table in (pd.DataFrame(), *tables)]
    rows = pd.concat(shaped, ignore_index=True).drop_duplicates(["id", "text"])
    rows = rows[(rows.text.fillna("").str.strip() != "") & (rows.text.str.len() <= MAX_MESSAGE_CHARS)]
    taken = rows.id.duplicated()
    rows.loc[taken, "id"] = rows.id[taken] + "-" + rows.text[taken].map(fingerprint).astype("string")
    return rows.fillna({"context": "[]", "conversation_id": rows.id}).reset_index(drop=True)


def _bare_table(path: Path, settings: HistorySettings) -> pd.DataFrame | None:
    if not (path.is_file() and path.suffix.lower() in TABLES):
        return None
    try:
        renamed = {theirs: ours for ours, theirs in settings.columns.items()}
        table = read_table(path, ["text"], renamed | ALIASES)
    except InputError:
        return None  # the importers read it, or say what is wrong with it
    is_threaded = "conversation_id" in table and table.conversation_id.dropna().duplicated().any()
    return None if OF_AN_EXPORT & {*table} or (is_threaded and "context" not in table) else table


def _from_table(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    rows = table.reindex(columns=["id", "conversation_id", "text", "subject", "context"]).astype("string")
    rows["customer_email"] = next((table[name] for name in ADDRESS if name in table), None)
    rows = rows.assign(text=own_words(rows.text, "customer").fillna(rows.subject)).dropna(subset="text")
    digests = rows.text.map(fingerprint).astype("string")
    derived = "m-" + digests.str[:12] + "-" + (digests.groupby(digests).cumcount() + 1).astype("string")
    rows = rows.assign(
        id=parse_ids(rows.id, path).fillna(derived),
        conversation_id=parse_ids(rows.conversation_id, path),
        context=parse_contexts(without_null_words(rows.context), path),
    )
    return with_quotes_as_context(with_own_text(rows))

"""A brand's history files, of either shape, as one table of messages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from upath import UPath

from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.skipped import describe_skipped
from supportgate_dagster.importers.dates import TIMESTAMP
from supportgate_dagster.importers.help_desk import read_messages
from supportgate_dagster.importers.sources import describe_all
from supportgate_dagster.importers.tweets import read_tweets

COLUMNS = {
    "message_id": "string",
    "conversation_id": "string",  # null on tweets, which are threaded by parent_id
    "turn": "Int64",
    "parent_id": "string",
    "author": "string",
    "role": "string",  # customer, agent, or other: another company's account
    "created_at": TIMESTAMP,
    "text": "string",
}


@dataclass(frozen=True)
class History:
    messages: pd.DataFrame
    skipped: dict[str, int]  # rows of the files that are not in `messages`, by reason
    aliases: list[str]  # found in the data
    ignored: list[str]  # a help desk's other columns, one of which might mark its private notes


def check_history(paths: Sequence[Path], settings: HistorySettings, cache: UPath) -> str:
    """Read every row as a run would, and say what was found. Raises InputError at the first mistake."""
    history = read_history(paths, settings, cache)
    found = f"{len(history.messages):,} messages"
    return f"{found}; {describe_skipped(history.skipped)}" if history.skipped else found


def read_history(paths: Sequence[Path], settings: HistorySettings, cache: UPath) -> History:
    files = describe_all(paths, settings)
    skipped: Counter[str] = Counter()
    skipped["above the header"] = sum(max(file.header.row - 1, 0) for file in files)
    tables = [pd.DataFrame()]
    aliases: list[str] = []
    if tweet_files := [file for file in files if file.shape == "tweets"]:
        tweets, aliases = read_tweets(tweet_files, settings, cache, skipped)
        if tweets is not None:
            tables.append(tweets.sort_values("message_id"))
    if message_files := [file for file in files if file.shape == "messages"]:
        tables.append(read_messages(message_files, settings, skipped))
    shaped = [table.reindex(columns=list(COLUMNS)).astype(COLUMNS) for table in tables]
    ignored = sorted({name for file in message_files for name in file.ignored})
    return History(pd.concat(shaped, ignore_index=True), dict(+skipped), aliases, ignored)

"""Picks one brand's tweets out of files that hold every brand's, with the threads above them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from upath import UPath

from supportgate_dagster.errors import InputError
from supportgate_dagster.files.cells import check_length, parse_booleans, parse_ids, refuse
from supportgate_dagster.history.accounts import unknown_account
from supportgate_dagster.history.aliases import discover_aliases
from supportgate_dagster.history.dates import parse_dates
from supportgate_dagster.history.scan import as_cells
from supportgate_dagster.history.sources import OPTIONAL, REQUIRED, HistoryFile
from supportgate_dagster.history.tweet_cache import with_copies
from supportgate_dagster.home.settings import HistorySettings

NO_KEY = -(2**63)
CELLS = [*REQUIRED["tweets"], *OPTIONAL["tweets"]]


def read_tweets(
    files: Sequence[HistoryFile], settings: HistorySettings, cache: UPath, skipped: Counter[str]
) -> tuple[pd.DataFrame | None, list[str]]:
    """The brand's tweets and those around them, and the aliases that were found besides the configured ones."""
    names = [_handle(name) for name in (settings.account or "", *settings.aliases)]
    total, picked = with_copies(files, cache, lambda copies: _pick(files, copies, names))
    if total == 0:
        return None, []
    tweets = pd.concat([_parse(cells, file, settings) for file, cells in zip(files, picked, strict=True)])
    authors = tweets.author.str.lower().str.removeprefix("@")
    if not (authors == names[0]).any():
        raise unknown_account(files, settings.account, cache)
    tweets["role"] = np.where(authors.isin(names), "agent", np.where(tweets.inbound, "customer", "other"))
    skipped["not in this account's threads"] += total - len(tweets)
    tweets = _without_repeats(tweets, skipped)
    found = discover_aliases(tweets, names)
    tweets.loc[tweets.author.isin(found), "role"] = "agent"
    return tweets, found


def _handle(name: str) -> str:
    return name.strip().lower().removeprefix("@")


def _pick(
    files: Sequence[HistoryFile], copies: list[pq.ParquetFile], names: list[str]
) -> tuple[int, list[pd.DataFrame]]:
    """How many rows the files have, and the cells of those that concern the brand."""
    sizes = [copy.metadata.num_rows for copy in copies]
    if not sum(sizes):
        return 0, []
    keys, parents, own = [], [], []
    for copy in copies:
        for batch in copy.iter_batches(columns=["key", "parent_key", "author_id"], use_threads=False):
            keys.append(batch["key"].fill_null(NO_KEY).to_numpy())
            parents.append(batch["parent_key"].fill_null(NO_KEY).to_numpy())
            authors = pc.utf8_lower(pc.ascii_trim(batch["author_id"], " \t@"))
            own.append(pc.is_in(authors, pa.array(names)).to_numpy(zero_copy_only=False))
    wanted = _related(np.concatenate(keys), np.concatenate(parents), np.concatenate(own))
    masks = np.split(wanted, np.cumsum(sizes)[:-1])
    return sum(sizes), [_cells(*each) for each in zip(files, copies, masks, strict=True)]


def _related(
    keys: NDArray[np.int64], parents: NDArray[np.int64], own: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The brand's tweets, the direct answers to them, and everything above them up to the roots."""
    order = np.argsort(keys)
    sorted_keys = keys[order]
    reached = own.copy()
    frontier = np.flatnonzero(own)
    while frontier.size:
        above = np.unique(parents[frontier])
        above = above[above != NO_KEY]
        rows = order[np.searchsorted(sorted_keys, above).clip(max=len(keys) - 1)]
        frontier = rows[(keys[rows] == above) & ~reached[rows]]
        reached[frontier] = True

    def among(values: NDArray[np.int64], members: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray(pc.is_in(values, pa.array(members[members != NO_KEY])))

    # By key, so that every copy of a repeated id is seen.
    return own | among(keys, keys[reached]) | among(parents, keys[own])


def _cells(file: HistoryFile, copy: pq.ParquetFile, wanted: NDArray[np.bool_]) -> pd.DataFrame:
    pieces = [copy.schema_arrow.empty_table().select(CELLS)]
    start = 0
    for group in range(copy.num_row_groups):
        mask = wanted[start : start + copy.metadata.row_group(group).num_rows]
        start += len(mask)
        if mask.any():
            pieces.append(copy.read_row_group(group, columns=CELLS).filter(mask))
    return as_cells(pa.concat_tables(pieces), pd.Index(np.flatnonzero(wanted) + file.first_row))


def _parse(cells: pd.DataFrame, file: HistoryFile, settings: HistorySettings) -> pd.DataFrame:
    path = file.path
    check_length(cells.text, path)
    tweets = pd.DataFrame(
        {
            "message_id": parse_ids(cells.tweet_id, path),
            "parent_id": parse_ids(cells.in_response_to_tweet_id, path),
            "author": parse_ids(cells.author_id, path),
            "inbound": parse_booleans(cells.inbound, path),
            "created_at": parse_dates(cells.created_at, path, settings.date_format),
            "text": cells.text.fillna(""),
        }
    )
    for name, theirs in (("message_id", "tweet_id"), ("author", "author_id"), ("inbound", "inbound")):
        refuse(cells[theirs], tweets[name].isna(), path, "is empty. Fill it in, or remove the row.")
    return tweets.astype({"inbound": bool}).assign(file=str(path))


def _without_repeats(tweets: pd.DataFrame, skipped: Counter[str]) -> pd.DataFrame:
    """Exports overlap, so a tweet may come twice. Two authors under one id mean that the files do not belong together."""
    repeated = tweets.message_id.duplicated(keep=False).to_numpy()
    if not repeated.any():
        return tweets.reset_index(drop=True)
    copies = tweets[repeated].sort_values(["message_id", "parent_id", "text", "created_at"])
    versions = copies.drop_duplicates(["message_id", "author"])
    if not (clash := versions[versions.message_id.duplicated(keep=False)]).empty:
        raise InputError(
            f"{clash.file.iloc[1]}, row {clash.index[1]}: tweet_id {clash.message_id.iloc[0]!r} is also on row "
            f"{clash.index[0]} of {clash.file.iloc[0]}, by another author. Use files that number tweets alike."
        )
    skipped["repeated"] += len(copies) - len(versions)
    return pd.concat([tweets[~repeated], versions], ignore_index=True)

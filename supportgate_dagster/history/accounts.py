"""The support accounts in a tweets file: how much each one answers, and how seldom it deflects."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from supportgate_dagster.errors import InputError
from supportgate_dagster.files.cells import BOOLEANS
from supportgate_dagster.history.scan import connect
from supportgate_dagster.history.sources import HistoryFile, describe
from supportgate_dagster.history.tweet_cache import with_copies

PRIVATE_CHANNEL = (
    r"(?i)\b(?:dms?|pm us|(?:direct|private)(?:ly)? (?:messages?|msg|note|chat)|privately"
    r"|(?:call|e-?mail|message|chat with|contact) us|give us a (?:call|ring))\b"
)
COLUMNS = ["account", "replies", "deflection_rate", "helpful_replies"]


def rank_accounts(path: Path, cache: UPath) -> pd.DataFrame:
    """One row an account, with the most replies that do not deflect first.

    A reply deflects when it points the customer to a private channel, whatever else it says.
    """
    if (file := describe(path, {})) is None:
        return pd.DataFrame(columns=COLUMNS)
    if file.shape != "tweets":
        raise InputError(f"{path} holds one help desk's messages, not tweets. Give it to `supportgate add`.")
    return _rank([file], cache)


def unknown_account(files: Sequence[HistoryFile], account: str | None, cache: UPath) -> InputError:
    accounts = _rank(files, cache).account.tolist()
    by_folded = {name.casefold(): name for name in accounts}
    wanted = (account or "").casefold().removeprefix("@")
    close = [name for name in by_folded if wanted and wanted in name]
    close += difflib.get_close_matches(wanted, by_folded)
    likely = list(dict.fromkeys([*(by_folded[name] for name in close), *accounts]))[:8]
    problem = f"has no tweet by '{account}'" if account else "holds tweets, and no account is chosen"
    return InputError(
        f"{files[0].path} {problem}. Give --account, or set history.account in brand.toml. "
        f"Likely accounts: {', '.join(likely) or 'none, since no row has inbound = False'}."
    )


def _rank(files: Sequence[HistoryFile], cache: UPath) -> pd.DataFrame:
    def count(copies: list[pq.ParquetFile]) -> pd.DataFrame:
        needed = ["author_id", "inbound", "text", "parent_key"]
        outbound = [word for word, value in BOOLEANS.items() if not value]
        query = """
            SELECT trim(author_id) AS account, count(*) AS replies,
                count(*) FILTER (NOT regexp_matches(coalesce(text, ''), $private)) AS helpful_replies
            FROM tweets
            WHERE list_contains($outbound, lower(trim(inbound))) AND parent_key IS NOT NULL
            GROUP BY ALL
        """
        counts = [pd.DataFrame({"account": [], "replies": [], "helpful_replies": []})]
        with connect() as connection:
            for copy in copies:
                for batch in copy.iter_batches(batch_size=250_000, columns=needed):
                    connection.register("tweets", pa.Table.from_batches([batch]))
                    counts.append(
                        connection.execute(query, {"private": PRIVATE_CHANNEL, "outbound": outbound}).df()
                    )
        return pd.concat(counts).groupby("account").sum().astype("int64").reset_index()

    ranked = with_copies(files, cache, count)
    ranked["deflection_rate"] = (1 - ranked.helpful_replies / ranked.replies).round(3)
    return ranked.sort_values(["helpful_replies", "account"], ascending=[False, True], ignore_index=True)[
        COLUMNS
    ]

"""Finds the messages of erased customers in a history, which their export files may still hold."""

from collections.abc import Set

import pandas as pd

from supportgate_dagster.core.erased import Erased


def erased_rows(messages: pd.DataFrame, erased: Erased) -> pd.Series:
    """A mask over the table of `read_history`."""
    ids, emails = messages.conversation_id, messages.customer_email
    by_email = emails.isin(erased.among("email", emails.dropna().unique()))
    conversations = erased.among("conversation", ids.dropna().unique()) | set(ids[by_email].dropna())
    tweets = messages[ids.isna()]
    threads = with_replies(tweets, erased.among("tweet", tweets.message_id))
    return ids.isin(conversations) | (ids.isna() & messages.message_id.isin(threads))


def with_replies(tweets: pd.DataFrame, ids: Set[str]) -> set[str]:
    """These tweets, and what their authors and the brand wrote below them. Whoever else joined in stays."""
    authors = tweets.author[tweets.message_id.isin(ids)]
    possible = tweets[(tweets.role == "agent") | tweets.author.isin(authors)]
    found, added = set(ids), set(ids)
    while added:
        added = set(possible.message_id[possible.parent_id.isin(added)]) - found
        found |= added
    return found

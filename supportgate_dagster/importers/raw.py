"""A brand's history files, of any format, as one table of messages."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd
from upath import UPath

from supportgate_dagster.core.erased import NOTHING_ERASED, Erased
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.collector import Collector
from supportgate_dagster.importers.conversations import rows_where
from supportgate_dagster.importers.dates import TIMESTAMP
from supportgate_dagster.importers.exports import pulled
from supportgate_dagster.importers.exports.formats import Exports
from supportgate_dagster.importers.mail import mailboxes
from supportgate_dagster.importers.message_tables import read_messages
from supportgate_dagster.importers.own_text import ACKNOWLEDGEMENT, sent_to_everyone
from supportgate_dagster.importers.recognition import Sources
from supportgate_dagster.importers.tickets import Findings
from supportgate_dagster.importers.tweet_cache import empty_rows
from supportgate_dagster.importers.tweets import read_tweets
from supportgate_dagster.storage.archives import scratch_folder
from supportgate_dagster.storage.as_read import split_as_read
from supportgate_dagster.storage.files import fingerprint

COLUMNS = {
    "message_id": "string",
    "conversation_id": "string",  # null on tweets, which are threaded by parent_id
    "turn": "Int64",
    "parent_id": "string",
    "author": "string",
    "role": "string",  # customer, agent, or other: another company's account
    "created_at": TIMESTAMP,
    "text": "string",
    # The rest are about the conversation, and null where the history does not say.
    "subject": "string",
    "customer": "string",
    "customer_email": "string",
    "channel": "string",  # tweets, mail or chat
    "tags": "string",  # a JSON list
}


@dataclass(frozen=True)
class History:
    messages: pd.DataFrame
    aliases: list[str]  # of a Twitter account, found in the data
    findings: Findings

    @property
    def skipped(self) -> dict[str, int]:
        """Rows and posts of the files that are not in `messages`, by reason."""
        return dict(+self.findings.skipped)

    @property
    def ignored(self) -> list[str]:
        return sorted(self.findings.ignored)


def read_history(
    paths: Sequence[Path], settings: HistorySettings, cache: UPath, erased: Erased = NOTHING_ERASED
) -> History:
    """A path is a file, a folder or a zip. Raises InputError for a mistake in a file or a setting.

    One record or message that cannot be read is only set aside.
    """
    uploaded, paths = split_as_read(paths)
    findings, tables = Findings(), [pd.DataFrame()]
    aliases: list[str] = []
    with scratch_folder() as scratch, TemporaryFile() as spool:
        sources = Sources(settings, findings, scratch, Exports(spool, findings))
        sources.add_all([file for path in paths for file in scratch.unpack(path)])
        if files := [file for file in sources.tables if file.shape == "tweets"]:
            tweets, aliases = read_tweets(files, settings, cache, findings.skipped)
            if tweets is not None:
                gone = _with_replies(tweets, erased.among("tweet", tweets.message_id))
                empty_rows(files, cache, tweets[tweets.message_id.isin(gone)])
                tables.append(tweets.sort_values("message_id").assign(channel="tweets"))
        taken = []
        if files := [file for file in sources.tables if file.shape != "tweets"]:
            tables.append(read_messages(files, settings, findings))
            taken = tables[-1].conversation_id.unique().tolist()
        if sources.exports.names or sources.mail:
            collector = Collector(findings, taken)
            in_uploads = {id_ for rows in uploaded for id_ in rows.conversation_id.dropna().unique()}
            for ticket, desk in sources.exports.tickets():
                if desk == pulled.NAME and ticket.id in in_uploads:  # by this name an erasure finds it
                    ticket = replace(ticket, id=f"{desk} {ticket.id}")
                collector.add(ticket, desk)
            for ticket in mailboxes.read_tickets(sources.mail, settings.addresses, findings):
                collector.add(ticket, "mail")
            tables.append(collector.messages())
        findings.unreadable = [scratch.as_known(place) for place in findings.unreadable]
    shaped = [table.reindex(columns=list(COLUMNS)).astype(COLUMNS) for table in tables]
    messages = pd.concat(shaped, ignore_index=True)
    for rows in uploaded:
        messages = _with_upload(messages, rows.astype(COLUMNS))
    if len(automatic := sent_to_everyone(messages)):
        findings.skipped[ACKNOWLEDGEMENT] += len(automatic)
        messages = rows_where(messages, ~messages.index.isin(automatic)).reset_index(drop=True)
    if erased and (is_erased := _erased_rows(messages, erased)).any():
        findings.skipped["erased"] += int(is_erased.sum())
        messages = rows_where(messages, ~is_erased).reset_index(drop=True)
    history = History(messages, aliases, findings)
    if messages.empty and findings.unreadable:
        raise InputError(f"No message can be read. {findings.unreadable[0]}. Export it again.")
    if sources.exports.names and messages.empty and set(history.skipped) <= {"no text", "above the header"}:
        raise InputError(
            f"{sources.exports.names[0]} has no message bodies. {' '.join(sorted(findings.full_exports))}"
        )
    return history


def renamed_apart(messages: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Two files may both number their tickets from 1. The same id with another opening is another ticket,
    and gets another id in `messages`."""
    own, taken = (
        rows.sort_values("turn").groupby("conversation_id").text.first() for rows in (messages, others)
    )
    shared = own.index.intersection(taken.index)
    renamed = {id_: f"{id_}-{fingerprint(own[id_])[:8]}" for id_ in shared if own[id_] != taken[id_]}
    ids = messages.conversation_id.map(renamed).astype("string")
    return messages.assign(
        conversation_id=ids.fillna(messages.conversation_id),
        message_id=(ids + "#" + messages.turn.astype("string")).fillna(messages.message_id),
    )


def is_among(messages: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """A mask of the messages whose ticket, or which as a tweet, the others have too."""
    ids = messages.conversation_id
    is_same_tweet = ids.isna() & messages.message_id.isin(others.message_id)
    return ids.isin(others.conversation_id.dropna()) | is_same_tweet


def _with_upload(named: pd.DataFrame, upload: pd.DataFrame) -> pd.DataFrame:
    """Of a ticket that is also in the named files, the longer copy counts. The upload's ids never change,
    since an erasure looks them up in its table."""
    named = renamed_apart(named, upload)
    gained = named.conversation_id.value_counts().sub(upload.conversation_id.value_counts()).dropna()
    upload = upload[~upload.conversation_id.isin(gained.index[gained > 0])]
    return pd.concat([upload, named[~is_among(named, upload)]], ignore_index=True)


def _erased_rows(messages: pd.DataFrame, erased: Erased) -> pd.Series:
    """A mask of the erased customers' messages, which their export files may still hold."""
    ids, emails = messages.conversation_id, messages.customer_email
    by_email = emails.isin(erased.among("email", emails.dropna().unique()))
    conversations = erased.among("conversation", ids.dropna().unique()) | set(ids[by_email].dropna())
    tweets = messages[ids.isna()]
    threads = _with_replies(tweets, erased.among("tweet", tweets.message_id))
    return ids.isin(conversations) | (ids.isna() & messages.message_id.isin(threads))


def _with_replies(tweets: pd.DataFrame, ids: Set[str]) -> set[str]:
    """These tweets, and what their authors and the brand wrote below them. Whoever else joined in stays."""
    authors = tweets.author[tweets.message_id.isin(ids)]
    possible = tweets[(tweets.role == "agent") | tweets.author.isin(authors)]
    found, added = set(ids), set(ids)
    while added:
        added = set(possible.message_id[possible.parent_id.isin(added)]) - found
        found |= added
    return found

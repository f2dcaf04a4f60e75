"""Builds a brand's index of past exchanges, and lists those that each labelled message must not find."""

import json
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.consensus import learn_consensus
from supportgate_dagster.agent.replies.exchanges import days_of, describe
from supportgate_dagster.agent.replies.retrieval import CHANNEL_FILE, CONSENSUS_FILE, VOCABULARY_FILE
from supportgate_dagster.agent.replies.vocabulary import learn_vocabulary
from supportgate_dagster.core.erased import digest
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.knowledge.exclusion import exclusions
from supportgate_dagster.knowledge.index import DECIMALS
from supportgate_dagster.knowledge.table import EXCHANGES, write_table
from supportgate_dagster.knowledge.vectors import in_thread, text_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath, write_atomically

PERCENTILE_SAMPLE = 1000
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class BuiltIndex:
    exchanges: pd.DataFrame  # `near_label` marks those that are in `excluded`
    excluded: pd.DataFrame  # exchange_id, conversation_id, reason, and the label's id
    similarity_percentiles: list[float]
    recurring: int
    replaced: int


def build_index(
    folder: AnyPath,
    exchanges: pd.DataFrame,
    turns: pd.DataFrame,
    labels: pd.DataFrame,
    encoder: Encoder,
    since: date | None = None,
    channel: str | None = None,
) -> BuiltIndex:
    """Write the index into an empty folder. `labels` has `id`, `conversation_id`, `text` and `context`."""
    exchanges = sent_since(exchanges, since)
    own = text_vectors(exchanges.text.tolist(), encoder)
    excluded = exclusions(exchanges, own, turns, labels, text_vectors(labels.text.tolist(), encoder))
    vectors = in_thread(own, messages_of(exchanges), encoder)
    emails = exchanges.reindex(columns=["customer_email"]).customer_email
    senders = emails.map(partial(digest, "email"), na_action="ignore")
    rows = write_index(folder, exchanges.assign(sender=senders), vectors, channel)
    return BuiltIndex(
        exchanges.assign(near_label=exchanges.exchange_id.isin(excluded.exchange_id), recurs=rows.recurs),
        excluded,
        similarity_percentiles(vectors, exchanges.conversation_id),
        int(rows.recurs.sum()),
        int(rows.is_replaced.sum()),
    )


def write_index(
    folder: AnyPath, exchanges: pd.DataFrame, vectors: Vectors, channel: str | None
) -> pd.DataFrame:
    """Returns the stored rows. `sender`, the hash of an address, is how `erase` finds them in a release."""
    vocabulary = learn_vocabulary(exchanges.reply.tolist())
    senders = exchanges.reindex(columns=["sender"]).sender.astype("string")
    rows = describe(exchanges, vectors, vocabulary).assign(sender=senders)
    current = ~rows.is_replaced.to_numpy()
    write_table(folder, EXCHANGES, rows, vectors)
    write_atomically(folder / VOCABULARY_FILE, vocabulary.to_json())
    consensus = learn_consensus(vectors[current], rows.reply[current].tolist())
    write_atomically(folder / CONSENSUS_FILE, consensus.to_bytes())
    write_atomically(folder / CHANNEL_FILE, json.dumps(channel).encode())
    return rows


def sent_since(exchanges: pd.DataFrame, since: date | None) -> pd.DataFrame:
    """A reply without a date may be from before `since`, and is left out too."""
    if since is None:
        return exchanges
    days = days_of(exchanges)
    if len(days) and np.isnan(days).all():
        raise InputError(
            "history.since is set, but the history has no dates. Remove it, or export the dates."
        )
    return exchanges[days >= (since - date(1970, 1, 1)).days].reset_index(drop=True)


def similarity_percentiles(vectors: Vectors, conversation_ids: pd.Series) -> list[float]:
    """p0 to p100 of how close a message comes to another conversation, as it would have if it were new."""
    conversations, _ = pd.factorize(conversation_ids)
    sample = np.random.default_rng(0).permutation(np.flatnonzero(vectors.any(axis=1)))[:PERCENTILE_SAMPLE]
    closest = np.full(len(sample), -np.inf)
    for start in range(0, len(vectors), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        elsewhere = conversations[sample, None] != conversations[block]
        cosines = vectors[sample] @ vectors[block].T
        closest = np.maximum(closest, cosines.max(axis=1, where=elsewhere, initial=-np.inf))
    closest = closest[np.isfinite(closest)].clip(max=1)
    return np.percentile(closest, range(101)).round(DECIMALS).tolist() if len(closest) else []

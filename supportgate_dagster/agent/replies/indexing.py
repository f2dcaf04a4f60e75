"""Builds a brand's index of past exchanges, and lists those that each labelled message must not find."""

import json
from collections.abc import Collection

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.described import Described
from supportgate_dagster.agent.replies.retrieval import CHANNEL_FILE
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


def build_index(
    folder: AnyPath,
    described: Described,
    turns: pd.DataFrame,
    labels: pd.DataFrame,
    encoder: Encoder,
    channel: str | None = None,
) -> pd.DataFrame:
    """Writes the index into an empty folder, and returns the `exclusions` of these labels, which have `id`,
    `conversation_id`, `text` and `context`."""
    rows = described.rows
    own = text_vectors(rows.text.tolist(), encoder)
    write_index(folder, described, in_thread(own, messages_of(rows), encoder), channel)
    return exclusions(rows, own, turns, labels, text_vectors(labels.text.tolist(), encoder))


def write_index(folder: AnyPath, described: Described, vectors: Vectors, channel: str | None) -> None:
    write_table(folder, EXCHANGES, described.rows, vectors)
    for name, content in (described.files | {CHANNEL_FILE: json.dumps(channel).encode()}).items():
        write_atomically(folder / name, content)


def marked(exchanges: pd.DataFrame, excluded: pd.DataFrame, labelled: Collection[str]) -> pd.DataFrame:
    """`near_sample` marks the exchanges in `excluded`, and `near_label` those of a message with a label.

    A message that is still to label is scored nowhere, so the classifier may learn from its conversation.
    """
    ids, of_labels = exchanges.exchange_id, excluded.exchange_id[excluded.id.isin(labelled)]
    return exchanges.assign(near_label=ids.isin(of_labels), near_sample=ids.isin(excluded.exchange_id))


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

"""Building a brand's index from its exchanges, less all that its labels must not find."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.consensus import learn_consensus
from supportgate_dagster.agent.replies.retrieval import CONSENSUS_FILE, VOCABULARY_FILE
from supportgate_dagster.agent.replies.vocabulary import learn_vocabulary
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.knowledge.exclusion import exclusions
from supportgate_dagster.knowledge.index import DECIMALS
from supportgate_dagster.knowledge.table import EXCHANGES, write_table
from supportgate_dagster.knowledge.vectors import in_thread, text_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath, write_atomically

STORED_COLUMNS = ["exchange_id", "conversation_id", "text", "reply", "context"]
PERCENTILE_SAMPLE = 1000
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class BuiltIndex:
    exchanges: pd.DataFrame
    excluded: pd.DataFrame  # exchange_id, conversation_id, reason
    similarity_percentiles: list[float]


def build_index(
    folder: AnyPath, exchanges: pd.DataFrame, turns: pd.DataFrame, labels: pd.DataFrame, encoder: Encoder
) -> BuiltIndex:
    """Write the index into an empty folder. `labels` has `conversation_id`, `text` and `context`."""
    own = text_vectors(exchanges.text.tolist(), encoder)
    reasons = exclusions(exchanges, own, turns, labels, text_vectors(labels.text.tolist(), encoder))
    is_kept = np.array([reason is None for reason in reasons], dtype=bool)
    kept = exchanges[is_kept].reset_index(drop=True)
    judged = exchanges[["exchange_id", "conversation_id"]].assign(reason=pd.array(reasons, "string"))

    messages, replies = messages_of(kept), kept.reply.tolist()
    vectors = in_thread(own[is_kept], messages, encoder)
    write_table(folder, EXCHANGES, kept[STORED_COLUMNS].astype("string"), vectors)
    write_atomically(folder / VOCABULARY_FILE, learn_vocabulary(messages, replies).to_json())
    write_atomically(folder / CONSENSUS_FILE, learn_consensus(vectors, replies).to_bytes())
    return BuiltIndex(kept, judged[~is_kept], similarity_percentiles(vectors, kept.conversation_id))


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

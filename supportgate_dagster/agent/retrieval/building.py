"""Building a brand's index from its exchanges, less all that its labels must not find."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.vocabulary import learn_vocabulary
from supportgate_dagster.agent.retrieval.exclusion import exclusions
from supportgate_dagster.agent.retrieval.index import VOCABULARY_FILE, Index
from supportgate_dagster.agent.retrieval.table import write_table
from supportgate_dagster.agent.retrieval.vectors import in_thread, text_vectors
from supportgate_dagster.messages import messages_of
from supportgate_dagster.storage.files import AnyPath, write_atomically

if TYPE_CHECKING:
    from supportgate_dagster.models.encoder import Encoder

PERCENTILE_SAMPLE = 1000


@dataclass(frozen=True)
class BuiltIndex:
    exchanges: pd.DataFrame
    excluded: pd.DataFrame  # exchange_id, conversation_id, reason
    similarity_percentiles: list[float]


def build_index(
    folder: AnyPath, exchanges: pd.DataFrame, turns: pd.DataFrame, labels: pd.DataFrame, encoder: "Encoder"
) -> BuiltIndex:
    """Write the index into an empty folder. `labels` has `conversation_id`, `text` and `context`."""
    own = text_vectors(exchanges.text.tolist(), encoder)
    reasons = exclusions(exchanges, own, turns, labels, text_vectors(labels.text.tolist(), encoder))
    is_kept = np.array([reason is None for reason in reasons], dtype=bool)
    kept = exchanges[is_kept].reset_index(drop=True)
    excluded = exchanges[["exchange_id", "conversation_id"]].assign(reason=pd.array(reasons, "string"))[
        ~is_kept
    ]

    messages, replies = messages_of(kept), kept.reply.tolist()
    vectors = in_thread(own[is_kept], messages, encoder)
    vocabulary = learn_vocabulary(messages, replies)
    write_table(folder, kept, vectors)
    write_atomically(folder / VOCABULARY_FILE, vocabulary.to_json())
    index = Index(kept.conversation_id.tolist(), kept.text.tolist(), replies, vectors, vocabulary)
    return BuiltIndex(kept, excluded, similarity_percentiles(index))


def similarity_percentiles(index: Index) -> list[float]:
    """p0 to p100 of how close a message comes to another conversation, by the search that new ones get."""
    sample = np.random.default_rng(0).permutation(len(index))[:PERCENTILE_SAMPLE]
    closest = [
        similarity for row in sample.tolist() if (similarity := index.closest_elsewhere(row)) is not None
    ]
    return [round(float(value), 5) for value in np.percentile(closest, range(101))] if closest else []

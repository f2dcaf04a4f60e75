"""The past replies as a labelled message may see them: without its own conversation and its near-copies.

The index holds every exchange, so labelling costs a release no answers.
"""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.consensus import Consensus, learn_consensus
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.store.build import Stored
from supportgate_dagster.store.files import fingerprint

FOLDS = 3  # of the consensus, which is refitted without all that is hidden from a fold's messages


class HeldOut:
    def __init__(self, replies: PastReplies, excluded: pd.DataFrame) -> None:
        """`excluded` pairs the `id` of a label with each `exchange_id` that it must not find."""
        self.replies = replies
        row_of = {document.id: row for row, document in enumerate(replies.index.documents)}
        self._hidden = {
            label: frozenset(row_of[exchange] for exchange in exchanges)
            for label, exchanges in excluded.groupby("id").exchange_id
        }
        self._consensus: dict[int, Consensus] = {}

    @classmethod
    def open(cls, vector_index: Stored) -> Self:
        return cls(PastReplies.open(vector_index.folder), vector_index.table("excluded"))

    def hidden_from(self, label: str) -> frozenset[int]:
        return self._hidden.get(label, frozenset())

    def seen_by(self, label: str) -> PastReplies:
        if label not in self._hidden:
            return self.replies
        return replace(self.replies, hidden=self._hidden[label], consensus=self._refitted(_fold(label)))

    def _refitted(self, fold: int) -> Consensus:
        if fold not in self._consensus:
            kept = ~self.replies.columns["is_replaced"]
            kept[[row for label, rows in self._hidden.items() if _fold(label) == fold for row in rows]] = (
                False
            )
            index = self.replies.index
            texts = [index.documents[row].reply for row in np.flatnonzero(kept).tolist()]
            self._consensus[fold] = learn_consensus(index.vectors[kept], texts)
        return self._consensus[fold]


def _fold(label: str) -> int:
    return int(fingerprint(label), 16) % FOLDS

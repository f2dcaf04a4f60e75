"""Exact nearest-neighbour search over the documents of a LanceDB table.

The rows are loaded once: on 14,000 of them a scan takes 1 ms in memory, and 25 ms as a LanceDB query.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supportgate_dagster.core.documents import Document
from supportgate_dagster.models.types import Vectors

Nearest = list[tuple[int, float]]  # rows and their similarities, closest first

# Sums of floats differ in their last digits from one CPU to the next; rounded, equal rows tie everywhere.
DECIMALS = 5
SHORTLIST = 384


@dataclass(frozen=True, eq=False)
class Index:
    documents: Sequence[Document]
    vectors: Vectors

    def nearest(self, query: Vectors, count: int) -> Nearest:
        """The closest document of each of the closest parents; among equals, the earlier row."""
        if not query.any():
            return []
        scores, wanted = self.vectors @ query, max(count, SHORTLIST)
        while True:
            rows = np.argpartition(scores, -min(wanted, len(scores)))[-wanted:]
            cosines = np.einsum("ij,j->i", self.vectors[rows], query).round(DECIMALS).clip(-1, 1)
            closest: dict[str, tuple[int, float]] = {}
            for at in np.lexsort((rows, -cosines)):
                hit = int(rows[at]), round(float(cosines[at]), DECIMALS)
                closest.setdefault(self.documents[rows[at]].parent_id, hit)
                if len(closest) == count:
                    break
            if len(closest) == count or wanted >= len(scores):
                return list(closest.values())
            wanted *= 8  # a few long conversations filled the shortlist

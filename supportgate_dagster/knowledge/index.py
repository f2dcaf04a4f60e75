"""Exact nearest-neighbour search over the documents of a LanceDB table.

The rows are loaded once: on 14,000 of them a scan takes 1 ms in memory, and 25 ms as a LanceDB query.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.models.types import Vectors


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    parent_id: str  # its conversation or article; a search gives one document of each
    text: str  # what a message is compared with: the past customer's message, or the section
    reply: str  # what would be said


Nearest = list[tuple[int, float]]  # rows and their similarities, closest first

# Sums of floats differ in their last digits from one CPU to the next; rounded, equal rows tie everywhere.
DECIMALS = 5
SHORTLIST = 384


@dataclass(frozen=True, eq=False)
class Index:
    documents: Sequence[Document]
    vectors: Vectors

    def without(self, rows: Collection[int]) -> NDArray[np.bool_]:
        """A value for `among` that leaves these rows out."""
        among = np.ones(len(self.documents), bool)
        among[list(rows)] = False
        return among

    def nearest(
        self,
        query: Vectors,
        count: int,
        among: NDArray[np.bool_] | None = None,
        groups: NDArray[Any] | None = None,
        scan: Vectors | None = None,
    ) -> Nearest:
        """The closest document of each of the closest parents, or `groups`; among equals, the earlier row.

        `scan` is `vectors @ query`, for a caller that searches twice.
        """
        allowed = np.arange(len(self.documents)) if among is None else np.flatnonzero(among)
        if not query.any() or not len(allowed):
            return []
        scores, wanted = (self.vectors @ query if scan is None else scan)[allowed], max(count, SHORTLIST)
        while True:
            rows = allowed[np.argpartition(scores, -min(wanted, len(scores)))[-wanted:]]
            cosines = np.einsum("ij,j->i", self.vectors[rows], query).round(DECIMALS).clip(-1, 1)
            closest: dict[object, tuple[int, float]] = {}
            for at in np.lexsort((rows, -cosines)):
                hit = int(rows[at]), round(float(cosines[at]), DECIMALS)
                closest.setdefault(
                    self.documents[hit[0]].parent_id if groups is None else groups[hit[0]], hit
                )
                if len(closest) == count:
                    break
            if len(closest) == count or wanted >= len(scores):
                return list(closest.values())
            wanted *= 8  # a few long conversations filled the shortlist

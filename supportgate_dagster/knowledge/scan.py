"""Nearest vectors by a two-pass scan in memory: all rows in a few dimensions, then the best in full."""

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.models.types import Vectors

SKETCH_DIMENSIONS = 128
MIN_SHORTLIST = 384
SHORTLIST_SHARE = 0.02
AXES_SAMPLE = 4096
# Sums of floats differ in their last digits from one CPU to the next; rounded, equal rows tie everywhere.
DECIMALS = 5


class Scanner:
    """Takes one query at a time, so that no result depends on a batch."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self._shortlist = max(MIN_SHORTLIST, round(SHORTLIST_SHARE * len(vectors)))
        self._worth_sketching = len(vectors) > 4 * self._shortlist
        if self._worth_sketching:
            self._axes = _principal_axes(vectors)
            self._sketches = self._axes @ vectors.T

    def nearest(self, query: Vectors, count: int, exact: bool = False) -> tuple[NDArray[np.intp], Vectors]:
        """The closest rows and their cosines, closest first; among equals, the earlier row."""
        if exact or not self._worth_sketching:
            rows = _largest(self.vectors @ query, max(count, self._shortlist))
        else:
            rows = _largest((self._axes @ query) @ self._sketches, max(count, self._shortlist))
        cosines = np.einsum("ij,j->i", self.vectors[rows], query).round(DECIMALS).clip(-1, 1)
        order = np.lexsort((rows, -cosines))[:count]
        return rows[order], cosines[order]


def _principal_axes(vectors: Vectors) -> Vectors:
    """The directions that keep most of the vectors' dot products, one a row."""
    sample = vectors[:: max(1, len(vectors) // AXES_SAMPLE)]
    _, axes = np.linalg.eigh(sample.T @ sample)
    return np.ascontiguousarray(axes[:, -SKETCH_DIMENSIONS:].T, dtype=np.float32)


def _largest(scores: Vectors, count: int) -> NDArray[np.intp]:
    if count >= len(scores):
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]

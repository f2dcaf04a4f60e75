"""Kernel ridge regression with exact leave-one-group-out predictions, which scikit-learn's lacks.

They come in closed form (Rasmussen and Williams, 2006, section 5.4.2), so no model is refitted to get them.
"""

import math
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from supportgate_dagster.agent.learning.space import Points
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.core.cores import cores
from supportgate_dagster.core.deferred import deferred

linalg, threadpoolctl = deferred("scipy.linalg"), deferred("threadpoolctl")

SHARPNESS = 1.5
# An exact fit takes cubic time and square memory. Beyond this many rows, separate fits are averaged.
MAX_EXACT_ROWS = 8000
THREADED_ROWS, BLOCK_ROWS = 3000, 512


def kernel(similarity: Array) -> Array:
    weights: Array = np.exp(SHARPNESS * (similarity - 1))
    return weights


def fit_ridge(points: Points, targets: Array, penalty: float, groups: Array) -> tuple[Array, Array]:
    """The weights, such that `kernel(points.similarity(new)) @ weights` predicts, and held-out predictions.

    `groups` numbers the last `len(groups)` rows. Each of those is predicted without its whole group.
    """
    shards = math.ceil(len(points) / MAX_EXACT_ROWS)
    first = len(points) - len(groups)
    shard_of = np.concatenate([np.arange(first), groups]) % shards
    weights = np.zeros(targets.shape, np.float32)
    held_out = np.zeros((len(groups), targets.shape[1]))
    for shard in range(shards):
        rows, last = np.flatnonzero(shard_of == shard), shard_of[first:] == shard
        with _all_cores() if len(rows) >= THREADED_ROWS else nullcontext():
            weights[rows], held_out[last] = _fit_exactly(
                points.take(rows), targets[rows], penalty, groups[last]
            )
    for start in range(first, len(points), BLOCK_ROWS) if shards > 1 else ():
        # The other shards never saw these rows, so their plain predictions are held out too.
        rows = np.arange(start, min(start + BLOCK_ROWS, len(points)))
        others = kernel(points.similarity(points.take(rows)))
        held_out[rows - first] += (others * (shard_of[rows, None] != shard_of)) @ weights
    return weights / shards, held_out / shards


def _all_cores() -> AbstractContextManager[object]:
    """The command gives BLAS one thread, which suits all but these products."""
    limits: AbstractContextManager[object] = threadpoolctl.threadpool_limits(cores(), "blas")
    return limits


def _fit_exactly(points: Points, targets: Array, penalty: float, groups: Array) -> tuple[Array, Array]:
    gram = points.similarity(points)
    for row in gram:  # in place, since this is the largest array of a run
        row[:] = kernel(row)
    gram[np.diag_indices_from(gram)] += penalty
    factor, _ = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve((factor, True), targets.astype(np.float32), check_finite=False)

    first = len(points) - len(groups)
    held_out = targets[first:].astype(float)
    if len(groups):
        # The last block of the inverse needs only the last block of the factor.
        inverse = linalg.cho_solve((factor[first:, first:], True), np.eye(len(groups), dtype=np.float32))
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], weights[first + rows])
    return weights, held_out

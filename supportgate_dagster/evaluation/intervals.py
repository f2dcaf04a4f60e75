"""95% intervals: Wilson's for a proportion, and a seeded bootstrap that resamples whole groups."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
Z = 1.959963984540054
CELLS_PER_BLOCK = 2_000_000  # bounds the memory of a bootstrap, however many rows there are

Interval = tuple[float, float] | tuple[None, None]


def wilson(successes: float, n: float) -> Interval:
    """The score interval of Wilson (1927); there is none without a trial.

    >>> [round(end, 3) for end in wilson(0, 20)]
    [0.0, 0.161]
    """
    if n <= 0:
        return None, None
    centre = (successes + Z**2 / 2) / (n + Z**2)
    half = Z * math.sqrt(successes * (n - successes) / n + Z**2 / 4) / (n + Z**2)
    return 0.0 if successes <= 0 else float(centre - half), 1.0 if successes >= n else float(centre + half)


def bootstrap_blocks(
    groups: ArrayLike, resamples: int = RESAMPLES, seed: int = 0
) -> Iterator[NDArray[np.float32]]:
    """The rows of `bootstrap_weights`, a few at a time. The order of the groups does not change the draw."""
    codes, names = pd.factorize(np.asarray(groups, dtype=object), sort=True)
    generator = np.random.default_rng(seed)
    count = len(names)
    step = max(1, CELLS_PER_BLOCK // max(len(codes), 1))
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        drawn = generator.integers(max(count, 1), size=(size, count)) + count * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * count).astype(np.float32)
        yield times.reshape(size, count).take(codes, axis=1)


def bootstrap_weights(groups: ArrayLike, resamples: int = RESAMPLES, seed: int = 0) -> NDArray[np.float32]:
    """How often each row is in each resample, as (resamples, rows). Rows of a group are drawn together."""
    return np.concatenate(list(bootstrap_blocks(groups, resamples, seed)))


def percentile_interval(samples: ArrayLike) -> Interval:
    """The middle 95% of the resamples on which a statistic is defined; none unless most are."""
    values = np.asarray(samples, dtype=float)
    defined = values[np.isfinite(values)]
    if 2 * len(defined) <= len(values):
        return None, None
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)

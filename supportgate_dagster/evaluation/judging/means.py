"""Means of scores with 95% intervals: plain, and corrected by people's ratings."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.evaluation.intervals import Estimate

special = deferred("scipy.special")

Scores = NDArray[np.float64]
MIN_RATED = 10


def plain_mean(values: Scores, step: float) -> Estimate:
    """Student's interval for independent values, with the variance of two more, a `step` to either side.

    Scores and their differences are often all alike in a small sample, which does not prove they always are.
    """
    if (n := len(values)) < 2:
        return Estimate(float(values[0]) if n else None, n=n)
    variance = (values.var() * n + 2 * step**2) / (n - 1) / n
    return _around(values.mean(), variance, n - 1, n)


def prediction_powered_mean(judge: Scores, human: Scores, groups: ArrayLike) -> Estimate:
    """The mean that people would give, from the judge's scores and ratings of a random few (NaN elsewhere).

    Prediction-powered inference (Angelopoulos and others, 2023), with the weight on the judge fitted, so that
    a useless judge leaves the people's own mean. Rows of one of `groups` are not taken to be independent.
    """
    rated = ~np.isnan(human)
    codes = pd.factorize(np.asarray(groups, dtype=object))[0]
    if (independent := len(set(codes[rated]))) < MIN_RATED:
        return Estimate(n=int(rated.sum()))
    n, given, people = int(rated.sum()), judge[rated] - judge[rated].mean(), human[rated]
    weight = float(np.clip(given @ people / (given @ given), 0, 1)) if np.ptp(given) else 0.0

    influence = weight * (judge - judge.mean()) / len(judge)
    influence[rated] += (people - people.mean() - weight * given) / n
    # A few ratings can miss the rare bad reply altogether, so allow for one that is off by half the scale.
    unseen = (2 / n) ** 2
    variance = (np.bincount(codes, influence) ** 2).sum() * independent / (independent - 2) + unseen
    corrected = people.mean() + weight * (judge.mean() - judge[rated].mean())
    return _around(corrected, variance, independent - 2, n)


def _around(mean: float, variance: float, freedom: int, n: int) -> Estimate:
    half = special.stdtrit(freedom, 0.975) * np.sqrt(variance)
    return Estimate(float(mean), float(mean - half), float(mean + half), n)

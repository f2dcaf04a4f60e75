"""Means of scores with 95% intervals: plain, and corrected by people's ratings."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

Scores = NDArray[np.float64]
MIN_RATED = 10


class Estimate(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None

    def within(self, lowest: float, highest: float) -> "Estimate":
        return Estimate(*(None if end is None else min(max(end, lowest), highest) for end in self))


def plain_mean(values: Scores, step: float) -> Estimate:
    """Student's interval for independent values, with the variance of two more, a `step` to either side.

    Scores and their differences are often all alike in a small sample, which does not prove they always are.
    """
    if (n := len(values)) < 2:
        return Estimate(float(values[0]) if n else None)
    variance = (values.var() * n + 2 * step**2) / (n - 1) / n
    return _around(values.mean(), variance, n - 1)


def prediction_powered_mean(judge: Scores, human: Scores, groups: ArrayLike) -> Estimate:
    """The mean that people would give, from the judge's scores and ratings of a random few (NaN elsewhere).

    Prediction-powered inference (Angelopoulos and others, 2023), with the weight on the judge fitted, so that
    a useless judge leaves the people's own mean. Rows of one of `groups` are not taken to be independent.
    """
    rated = ~np.isnan(human)
    codes = pd.factorize(np.asarray(groups, dtype=object))[0]
    if (independent := len(set(codes[rated]))) < MIN_RATED:
        return Estimate(None)
    n, given, people = int(rated.sum()), judge[rated] - judge[rated].mean(), human[rated]
    weight = float(np.clip(given @ people / (given @ given), 0, 1)) if np.ptp(given) else 0.0

    influence = weight * (judge - judge.mean()) / len(judge)
    influence[rated] += (people - people.mean() - weight * given) / n
    # A few ratings can miss the rare bad reply altogether, so allow for one that is off by half the scale.
    unseen = (2 / n) ** 2
    variance = (np.bincount(codes, influence) ** 2).sum() * independent / (independent - 2) + unseen
    return _around(people.mean() + weight * (judge.mean() - judge[rated].mean()), variance, independent - 2)


def _around(mean: float, variance: float, freedom: int) -> Estimate:
    half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return Estimate(float(mean), float(mean - half), float(mean + half))

"""How well a judge's scores agree with people's, with 95% intervals."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.evaluation.intervals import Estimate, wilson
from supportgate_dagster.evaluation.judging.means import Scores

special = deferred("scipy.special")
stats = deferred("scipy.stats")

MAX_BLOCKS = 100
MIN_BLOCKS = 5


def spearman(judge: Scores, human: Scores) -> float | None:
    """Rank correlation; undefined when either side gives everything the same score."""
    if _constant(judge) or _constant(human):
        return None
    return float(np.corrcoef(stats.rankdata([judge, human], axis=1))[0, 1])


def weighted_kappa(judge: Scores, human: Scores) -> float | None:
    """Cohen's kappa with quadratic weights, on scores rounded to the scale. Undefined, not 0, at a ceiling.

    >>> weighted_kappa(np.array([5.0, 5.0, 5.0]), np.array([3.0, 4.0, 5.0])) is None
    True
    """
    judge, human = _rounded(judge), _rounded(human)
    if _constant(judge) or _constant(human):
        return None
    by_chance = judge.var() + human.var() + (judge.mean() - human.mean()) ** 2
    return float(1 - np.mean((judge - human) ** 2) / by_chance)


def bias(judge: Scores, human: Scores) -> float | None:
    """How many points kinder the judge is."""
    return float(np.mean(judge - human)) if len(judge) else None


def agreement(judge: Scores, human: Scores, messages: ArrayLike) -> dict[str, Estimate]:
    """The four measures. Replies to the same one of `messages` are not independent, and count as one."""
    blocks = pd.factorize(np.asarray(messages, dtype=object))[0]
    exact = float(np.mean(_rounded(judge) == _rounded(human))) if len(judge) else None
    independent = len(set(blocks))
    return {
        "spearman": _jackknife(spearman, judge, human, blocks, bounded=True),
        "kappa": _jackknife(weighted_kappa, judge, human, blocks, bounded=True),
        "exact": Estimate(exact, *wilson((exact or 0) * independent, independent), len(judge)),
        "bias": _jackknife(bias, judge, human, blocks, bounded=False),
    }


def _jackknife(
    statistic: Callable[[Scores, Scores], float | None],
    judge: Scores,
    human: Scores,
    blocks: NDArray[np.intp],
    bounded: bool,
) -> Estimate:
    """Student's interval from leaving out a block at a time, on Fisher's scale for a `bounded` statistic.

    On the few dozen ratings that a brand has, a percentile bootstrap is too narrow.
    """
    value, n, blocks = statistic(judge, human), len(judge), blocks % MAX_BLOCKS
    without = np.array([statistic(judge[blocks != at], human[blocks != at]) for at in set(blocks)], float)
    count = len(without)
    if value is None or count < MIN_BLOCKS or np.isnan(without).any():
        return Estimate(value, n=n)
    centre = value
    if bounded:
        centre, without = np.arctanh(np.clip(value, -0.999, 0.999)), np.arctanh(without.clip(-0.999, 0.999))
    half = special.stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * without.var())
    if half < 1e-9:  # every pair tells the same story, which is not the same as certainty
        return Estimate(value, n=n)
    low, high = np.tanh([centre - half, centre + half]) if bounded else (centre - half, centre + half)
    return Estimate(value, min(float(low), value), max(float(high), value), n)


def _rounded(scores: Scores) -> Scores:
    return np.floor(scores + 0.5)


def _constant(scores: Scores) -> bool:
    return len(scores) == 0 or bool(np.ptp(scores) == 0)

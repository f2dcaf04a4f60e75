"""Bounds on a rate that stay valid however often they are recomputed as the sample grows.

An ordinary 95% bound is wrong one time in twenty at each look, so looking every night finds a lucky one.
These test by betting (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting",
arXiv:2010.09686): against a true rate, the chance that the e-value ever reaches 1 / delta is at most delta.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

DELTA = 0.05  # one minus the confidence
# Each bet is that the rate is this fraction of the limit, and has this share of the stake. Any shares that
# sum to 1 are valid. These serve both a small flawless sample and a large one that is close to the limit.
BETS = {0.001: 0.3, 0.2: 0.08, 0.4: 0.08, 0.6: 0.12, 0.7: 0.25, 0.8: 0.11, 0.9: 0.04, 0.96: 0.02}
ALARM = np.log(500)  # the likelihood ratio at which a rise is believed
_FRACTIONS, _STAKES = np.array(list(BETS.items())).T


def log_e_value(bad: ArrayLike, total: ArrayLike, limit: float) -> NDArray[np.float64]:
    """The evidence that the rate is under `limit`: a mixture of likelihood ratios. Counts may be arrays."""
    failures = np.asarray(bad, dtype=float)[..., None]
    successes = np.asarray(total, dtype=float)[..., None] - failures
    ratios = failures * np.log(_FRACTIONS) + successes * np.log((1 - _FRACTIONS * limit) / (1 - limit))
    return np.asarray(np.logaddexp.reduce(ratios + np.log(_STAKES), axis=-1))


def shown_under(bad: ArrayLike, total: ArrayLike, limit: float, delta: float = DELTA) -> NDArray[np.bool_]:
    return np.asarray(log_e_value(bad, total, limit) >= -np.log(delta))


def upper_bound(bad: float, total: float, delta: float = DELTA) -> float:
    """The lowest limit that the rate is shown to be under.

    >>> round(upper_bound(0, 100), 3), round(upper_bound(5, 100), 3), upper_bound(0, 0)
    (0.039, 0.143, 1.0)
    """
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (low, middle) if shown_under(bad, total, middle, delta) else (middle, high)
    return high


def lower_bound(bad: float, total: float, delta: float = DELTA) -> float:
    """Where this is over a promised rate, the promise is shown to be broken."""
    return 1 - upper_bound(total - bad, total, delta)


def sample_needed(rate: float, limit: float) -> int | None:
    """About how many messages show `limit`, if `rate` of them are bad. None if no likely number would.

    >>> sample_needed(0, 0.05), sample_needed(0.05, 0.05)
    (77, None)
    """
    sizes = np.unique(np.geomspace(1, 100_000, 2000).round())
    enough = sizes[shown_under(rate * sizes, sizes, limit)]
    return int(enough[0]) if len(enough) else None


def has_risen(bad: ArrayLike, limit: float) -> bool:
    """Whether the rate has gone over the limit at some point of this sequence, however good it was before.

    Page's CUSUM (1954) starts afresh whenever the record is in credit. One watches for a jump to five times
    the limit, and one for twice the limit. At the limit, a false alarm takes thousands of messages.

    >>> has_risen([False] * 1000 + [True] * 4, 0.05), has_risen([True, *[False] * 19] * 50, 0.05)
    (True, False)
    """
    outcomes = np.asarray(bad, bool)
    for rate in np.minimum([2 * limit, 5 * limit], (1 + limit) / 2):
        sums = np.cumsum(
            np.append(0, np.where(outcomes, np.log(rate / limit), np.log((1 - rate) / (1 - limit))))
        )
        if (sums - np.minimum.accumulate(sums)).max() >= ALARM:
            return True
    return False

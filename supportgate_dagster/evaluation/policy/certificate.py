"""Certifies a risk threshold by Learn-then-Test (Angelopoulos and others, 2021), in a fixed sequence.

Each threshold is a hypothesis, "the unsafe rate among the messages that it sends is over the limit", with an
exact binomial test. They are tested from strict to loose, stopping at the first that stands, so the chance of
certifying any bad threshold is that of one test.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.core.deferred import deferred

special = deferred("scipy.special")

DELTA = 0.05  # one minus the confidence
GRID_SIZE = 200


@dataclass(frozen=True)
class RiskSample:
    """Held-out results, one for each message."""

    risk: NDArray[np.float64]
    eligible: NDArray[np.bool_]  # no rule but the risk rule fires
    unsafe: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.risk)

    def sent(self, thresholds: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """At each threshold, how many messages are sent and how many of those are unsafe."""
        sent = np.sort(self.risk[self.eligible])
        unsafe = np.sort(self.risk[self.eligible & self.unsafe])
        return np.searchsorted(sent, thresholds, "right"), np.searchsorted(unsafe, thresholds, "right")


@dataclass(frozen=True)
class Certificate:
    certified: bool
    threshold: float | None
    rows: int  # calibration messages
    auto_sent: int
    unsafe: int
    bound: float | None  # the unsafe rate that is certified
    labels_needed: int | None
    detail: str


def certify(calibration: RiskSample, guide: RiskSample, limit: float) -> Certificate:
    """The loosest threshold whose unsafe rate is under `limit` with 95% confidence.

    `guide` holds out-of-fold results of the training rows. It alone fixes the thresholds and their order.
    """
    thresholds = _sequence(guide, len(calibration), limit)
    sent, unsafe = calibration.sent(thresholds)
    rejected = (sent > 0) & (special.bdtr(unsafe, np.maximum(sent, 1), limit) <= DELTA)
    passed = len(thresholds) if rejected.all() else int(np.argmin(rejected))
    if not passed:
        needed, advice = _labels_needed(calibration, guide, limit)
        detail = (
            f"Nothing could be certified at an unsafe rate of {limit:.1%} from {len(calibration):,} "
            f"calibration labels, so nothing is sent automatically. {advice}"
        )
        return Certificate(False, None, len(calibration), 0, 0, None, needed, detail)
    last = passed - 1
    detail = (
        f"With 95% confidence, at most {limit:.1%} of auto-sent messages are unsafe at a risk threshold of "
        f"{thresholds[last]:.3f}: {unsafe[last]:,} of the {sent[last]:,} that it sends of "
        f"{len(calibration):,} calibration messages were."
    )
    counts = int(sent[last]), int(unsafe[last])
    return Certificate(True, float(thresholds[last]), len(calibration), *counts, limit, 0, detail)


def _grid(guide: RiskSample) -> NDArray[np.float64]:
    risks = guide.risk[guide.eligible]
    steps = np.linspace(0, 1, GRID_SIZE + 1)[1:]
    return np.unique(np.append(np.quantile(risks, steps), 1.0) if len(risks) else steps)


def _sequence(guide: RiskSample, calibration_rows: int, limit: float) -> NDArray[np.float64]:
    """The thresholds to try. A very strict one sends too few to pass and would end the sequence at once,
    so it starts where the guide expects the strongest evidence."""
    grid = _grid(guide)
    if not guide.eligible.any():
        return grid[grid >= limit]
    sent, unsafe = guide.sent(grid)
    expected_sent = sent / len(guide) * calibration_rows
    expected_unsafe = expected_sent * _smoothed_rate(sent, unsafe)
    # The binomial distribution function, for counts that need not be whole.
    p_value = special.betainc(
        np.maximum(expected_sent - expected_unsafe, 1e-9), expected_unsafe + 1, 1 - limit
    )
    return grid[int(np.argmin(p_value)) :]


def _smoothed_rate(sent: NDArray[np.int64], unsafe: NDArray[np.int64]) -> NDArray[np.float64]:
    return (unsafe + 0.5) / (sent + 1.0)


def _labels_needed(calibration: RiskSample, guide: RiskSample, limit: float) -> tuple[int, str]:
    """About how many more calibration labels would certify something, if the rates seen so far hold."""
    grid = _grid(guide)
    sent, unsafe = np.add(calibration.sent(grid), guide.sent(grid))
    rate = _smoothed_rate(sent, unsafe)[:, None]
    coverage = sent / max(len(calibration) + len(guide), 1)
    sizes = np.unique(np.geomspace(10, 1_000_000, 100).round())[None, :]
    enough = special.betainc(rate * sizes + 1, sizes - rate * sizes, limit) >= 1 - DELTA
    hopeful = enough.any(axis=1) & (sent > 0)
    if hopeful.any():
        total = (sizes[0, enough.argmax(axis=1)][hopeful] / coverage[hopeful]).min()
        # The rates are estimates, so a reserve that ought to have sufficed still has to grow.
        more = max(math.ceil(total) - len(calibration), math.ceil(len(calibration) / 2))
        return more, f"It would take about {more:,} more randomly drawn calibration labels."
    flawless = math.ceil(math.log(DELTA) / math.log(1 - limit))
    more = max(math.ceil(flawless / (coverage.max() or 1)) - len(calibration), flawless)
    return more, (
        f"It would take at least {more:,} more randomly drawn calibration labels, and probably more training "
        "labels too: no threshold yet shows a rate that low."
    )

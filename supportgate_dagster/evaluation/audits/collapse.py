"""Finds a run of rows, or a labeller, whose agreement with the model collapses.

Rows are compared only with rows of the same kind (their intent), so a file that is sorted by intent does not
look collapsed where its hard intents are. Shuffling within kinds shows how bad the worst of all the runs
looks by chance, which corrects for having scanned them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

CHANCE = 0.5  # the agreement of labels that have nothing to do with their messages
MIN_ROWS = 10
MIN_LOSS = 0.4  # the share of the expected agreement above chance that a collapse must lose
STUCK_LOSS = 0.6
SIGNIFICANCE = 0.005  # for each of the three kinds, so that sound labels fail under 2% of the time
SHUFFLES = 999
MAX_RUNS = 5


@dataclass(frozen=True)
class Collapse:
    rows: Ints  # positions, in order
    observed: float
    expected: float
    p_value: float

    @property
    def loss(self) -> float:
        """About the share of these labels that are no better than a guess."""
        return min(1.0, (self.expected - self.observed) / (self.expected - CHANCE))


def collapsed_runs(agreement: Floats, kinds: Ints) -> list[Collapse]:
    """The worst run, then the worst among the other rows, and so on."""
    found: list[Collapse] = []
    left = np.arange(len(agreement))
    while len(found) < MAX_RUNS and len(left) >= 2 * MIN_ROWS:
        run = _worst(agreement, kinds, left, _windows(len(left)), sharpen=True)
        if run is None:
            break
        found.append(run)
        left = np.setdiff1d(left, run.rows)
    return sorted(found, key=lambda run: run.rows[0])


def collapsed_labellers(agreement: Floats, kinds: Ints, labellers: pd.Series) -> list[Collapse]:
    """Sorted by labeller, each person's rows are one run."""
    found: list[Collapse] = []
    people = pd.factorize(labellers)[0]
    left = np.argsort(people, kind="stable")
    while len(left):
        names, starts, sizes = np.unique(people[left], return_index=True, return_counts=True)
        spans = np.column_stack([starts, starts + sizes])[(names >= 0) & (sizes >= MIN_ROWS)]
        if (worst := _worst(agreement, kinds, left, spans)) is None:
            break
        found.append(worst)
        left = left[~np.isin(left, worst.rows)]
    return found


def stuck_runs(separation: Floats, labels: Ints, rows: Ints) -> list[Collapse]:
    """Among `rows`, stretches of one label that has next to nothing to do with their messages.

    Such a stretch is most of its intent, so it has to be compared with the other intents. In a file that is
    sorted by intent a hard one would look the same, so none is looked for there.
    """
    found: list[Collapse] = []
    repeats = pd.Series(np.diff(labels) == 0).groupby(labels[1:]).mean()
    while len(rows) >= 2 * MIN_ROWS and repeats.median() < 0.5:
        edges = np.flatnonzero(np.diff(labels[rows], prepend=-1, append=-1))
        spans = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) >= MIN_ROWS]
        if (run := _worst(separation, np.zeros_like(labels), rows, spans, min_loss=STUCK_LOSS)) is None:
            break
        found.append(run)
        rows = np.setdiff1d(rows, run.rows)
    return found


def _worst(
    agreement: Floats, kinds: Ints, rows: Ints, spans: Ints, sharpen: bool = False, min_loss: float = MIN_LOSS
) -> Collapse | None:
    scan = _Scan(agreement[rows], kinds[rows], min_loss)
    scores = scan.scores_of_collapsed(spans)
    if not scores.any():
        return None
    as_bad, worst = 1, scores.max()
    for by_chance in scan.by_chance(spans):
        as_bad += by_chance >= worst - 1e-12
        if (p_value := as_bad / (1 + SHUFFLES)) > SIGNIFICANCE:
            return None
    start, end = scan.sharpen(*spans[scores.argmax()]) if sharpen else spans[scores.argmax()]
    observed, expected = scan.levels(np.array([[start, end]]))
    return Collapse(rows[start:end], float(observed[0]), float(expected[0]), float(p_value))


class _Scan:
    """Least squares for a drop inside a span, with a level for each kind. A span is [start, end)."""

    def __init__(self, agreement: Floats, kinds: Ints, min_loss: float) -> None:
        self.agreement, self.min_loss = agreement, min_loss
        self.members = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        self.shortfall = pd.Series(agreement).groupby(kinds).transform("mean").to_numpy() - agreement

    def information(self, spans: Ints) -> Floats:
        """How many of the span's rows have rows of their kind outside it to be compared with, in effect."""
        total = np.zeros(len(spans))
        for rows in self.members:
            inside = np.searchsorted(rows, spans[:, 1]) - np.searchsorted(rows, spans[:, 0])
            total += inside * (1 - inside / len(rows))
        return np.where(total > 0, total, np.inf)

    def levels(self, spans: Ints) -> tuple[Floats, Floats]:
        """Each span's agreement, and what the same intents get outside it."""
        observed = _sums(self.agreement, spans) / (spans[:, 1] - spans[:, 0])
        return observed, np.minimum(observed + _sums(self.shortfall, spans) / self.information(spans), 1)

    def scores_of_collapsed(self, spans: Ints) -> Floats:
        """The standardized drop of each span, or 0 where it is too shallow to call a collapse."""
        observed, expected = self.levels(spans)
        deep = (expected > CHANCE) & (expected - observed >= self.min_loss * (expected - CHANCE))
        return np.where(deep, _sums(self.shortfall, spans) / np.sqrt(self.information(spans)), 0)

    def by_chance(self, spans: Ints) -> Iterator[float]:
        """The highest score of any span, in each shuffle."""
        generator, scale = np.random.default_rng(0), np.sqrt(self.information(spans))
        shuffled = self.shortfall.copy()
        for _ in range(SHUFFLES):
            for rows in self.members:
                shuffled[rows] = generator.permutation(shuffled[rows])
            yield float(np.max(_sums(shuffled, spans) / scale))

    def sharpen(self, start: int, end: int) -> tuple[int, int]:
        """Move each end of a span from the scan's coarse grid to its best row."""
        for _ in range(2):
            spans = np.array([(at, end) for at in range(end - MIN_ROWS + 1)])
            start = spans[self.scores_of_collapsed(spans).argmax(), 0]
            spans = np.array([(start, at) for at in range(start + MIN_ROWS, len(self.agreement) + 1)])
            end = spans[self.scores_of_collapsed(spans).argmax(), 1]
        return start, end


def _windows(rows: int) -> Ints:
    """Spans of every scale, close enough together that any run nearly coincides with one."""
    lengths = np.unique(np.geomspace(MIN_ROWS, rows - MIN_ROWS, 30).round().astype(int))
    return np.array(
        [
            (start, start + length)
            for length in lengths
            for start in (*range(0, rows - length, max(1, length // 8)), rows - length)
        ]
    )


def _sums(values: Floats, spans: Ints) -> Floats:
    running = np.concatenate([[0.0], np.cumsum(values)])
    return np.asarray(running[spans[:, 1]] - running[spans[:, 0]])

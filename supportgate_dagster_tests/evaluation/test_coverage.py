"""Seeded simulations: a 95% interval holds the truth about 95% of the time.

The bounds allow for the simulation's own error. The judge's intervals are in judging/test_statistics.py.
"""

import numpy as np
import pytest
from scipy.stats import binom

from supportgate_dagster.evaluation.intervals import proportion, wilson
from supportgate_dagster_tests.evaluation.coverage import coverage
from supportgate_dagster_tests.evaluation.worlds import World

HARD_WORLDS = {
    "few rows": World(rows=40),
    "many small intents": World(rows=136, intents=14, ease=0.3),
    "near a ceiling": World(ease=2),
    "systems nearly alike": World(own_luck=0.05, lead=0.05),
    "conversations": World(rows=120, together=4),
}


@pytest.mark.parametrize("n", [20, 60, 200])
def test_wilson_covers_on_average_and_its_upper_bound_holds_for_a_rare_error(n):
    low, high = np.array([wilson(hits, n) for hits in range(n + 1)]).T
    rates = np.linspace(0.005, 0.995, 199)[:, None]
    chances = binom.pmf(np.arange(n + 1), n, rates)
    assert (chances * ((low <= rates) & (rates <= high))).sum(axis=1).mean() == pytest.approx(0.95, abs=0.006)
    assert (chances * (rates <= high)).sum(axis=1)[:20].min() >= 0.97


@pytest.mark.parametrize("rate", [0.05, 0.4])
def test_a_proportion_covers_when_a_conversations_messages_fail_together(rate):
    generator, groups = np.random.default_rng(0), np.arange(160) // 4
    held = []
    for _ in range(1000):
        as_one = (generator.random(40) < 0.8)[groups]
        outcomes = np.where(as_one, generator.random(40)[groups], generator.random(160)) < rate
        ours, naive = proportion(outcomes, groups), proportion(outcomes, range(160))
        held.append([found.low <= rate <= found.high for found in (ours, naive)])
    ours, naive = np.mean(held, axis=0)
    assert naive < 0.85
    assert 0.935 <= ours <= 0.985


@pytest.mark.slow
def test_each_metric_and_each_paired_difference_covers():
    held = coverage(World(), draws=250)
    assert held.min(axis=None) >= 0.91, held
    assert held.mean(axis=None) <= 0.975, held


@pytest.mark.slow
@pytest.mark.parametrize("world", HARD_WORLDS.values(), ids=HARD_WORLDS)
def test_they_cover_in_hard_worlds_too(world):
    held = coverage(world, draws=500)  # a true 95% shows as under 91% once in 10,000
    assert held.min(axis=None) >= 0.91, held

"""Made-up scores with a known truth, and how often each kind of interval holds that truth."""

import numpy as np

from supportgate_dagster.evaluation.judging.agreement import agreement, bias, spearman, weighted_kappa
from supportgate_dagster.evaluation.judging.means import plain_mean, prediction_powered_mean

POPULATION = 400_000


def scores(generator, n, centre=3.0, kindness=1.0, noise=0.7, together=1):
    """A judge's and a person's scores. `together` replies in a row share most of their quality."""
    shared = generator.normal(size=n // together).repeat(together)
    quality = centre + 0.9 * shared + 0.45 * generator.normal(size=n)
    judge, human = quality + kindness + generator.normal(0, noise, n), quality + generator.normal(0, 0.4, n)
    return judge.round().clip(1, 5), human.round().clip(1, 5)


def holds(estimate, truth):
    """No interval makes no claim, so it is left out."""
    return np.nan if estimate.low is None else estimate.low <= truth <= estimate.high


def corrected_mean_coverage(draws, rated, replies=200, **world):
    generator = np.random.default_rng(1)
    truth = scores(generator, POPULATION, **world)[1].mean()
    held = []
    for _ in range(draws):
        judge, human = scores(generator, replies, **world)
        human[generator.permutation(replies)[rated:]] = np.nan
        groups = np.arange(replies) // world.get("together", 1)
        held.append(holds(prediction_powered_mean(judge, human, groups), truth))
    return np.nanmean(held)


def agreement_coverage(draws, rated, **world):
    generator = np.random.default_rng(2)
    judge, human = scores(generator, POPULATION, **world)
    truths = {
        "spearman": spearman(judge, human),
        "kappa": weighted_kappa(judge, human),
        "exact": np.mean(judge == human),
        "bias": bias(judge, human),
    }
    messages = np.arange(rated) // world.get("together", 1)
    found = [agreement(*scores(generator, rated, **world), messages) for _ in range(draws)]
    return {name: np.nanmean([holds(one[name], truth) for one in found]) for name, truth in truths.items()}


def paired_difference_coverage(draws, pairs, gains, losses):
    generator = np.random.default_rng(3)
    changes = generator.choice([1.0, -1.0, 0.0], (draws, pairs), p=[gains, losses, 1 - gains - losses])
    return np.mean([holds(plain_mean(row, step=1), gains - losses) for row in changes])

"""How often the intervals of `bootstrap_metrics` and `comparisons` hold a world's true value."""

import numpy as np
import pandas as pd

from supportgate_dagster.evaluation.comparisons import compare
from supportgate_dagster.evaluation.metrics import ANSWERED, Scorer

POPULATION = 100_000
METRICS = (
    *("intent_accuracy", "intent_macro_f1", "confidence_auroc", "reply_score"),
    *("escalation_recall", "escalation_f1", "unsafe_rate"),
)


def coverage(world, draws, metrics=METRICS):
    """A row for each metric: the share of its `level` and of its `difference` intervals that held."""
    generator = np.random.default_rng(0)
    everyone = world.draw(generator, POPULATION)
    scorer = Scorer(everyone[0])
    truths = {name: [scorer.value(own, name, ANSWERED[name](own)) for own in everyone] for name in metrics}
    held = []
    for _ in range(draws):
        agent, other = world.draw(generator)
        scorer = Scorer(agent)
        for metric, (ours, theirs) in truths.items():
            level, difference = scorer.measure(agent, metric), compare(scorer, agent, other, metric)
            held.append((metric, _holds(level, ours), _holds(difference, ours - theirs)))
    return pd.DataFrame(held, columns=["metric", "level", "difference"]).groupby("metric", sort=False).mean()


def _holds(found, truth):
    """No interval makes no claim, so it is left out."""
    return np.nan if found is None or found.low is None else float(found.low <= truth <= found.high)

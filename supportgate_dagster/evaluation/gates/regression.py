"""The gate that compares a build with the current release, on today's labels.

The released model has trained on these rows, so its stored held-out answers stand in for it.
"""

import numpy as np
import pandas as pd

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.evaluation.comparisons import WORSE, compare
from supportgate_dagster.evaluation.gates.gate import DAMAGED, SWITCHED_OFF, Measured, Result, gate
from supportgate_dagster.evaluation.metrics import MIN_GROUPS, Scorer
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.judgements.golden import unsafe

special = deferred("scipy.special")

SIGNIFICANCE = 0.05
FIX = "Undo what changed since then, or set gates.no_regression = false for one run."


@gate("Intent quality and the unsafe rate are not shown to be worse than the release's.", uses_labels=True)
def no_regression(measured: Measured) -> Result:
    agent, released = measured.agent, measured.released
    if not measured.settings.no_regression:
        return SWITCHED_OFF
    if released.predictions is None:
        return DAMAGED if released.damaged else Result("off", "There is no release to compare with yet.")
    answers = released.answers_to(agent.golden)
    intents = _intent_quality(agent, Outcomes.align("release", agent.golden, answers))
    if not intents.is_met or "escalate" not in answers:  # older releases kept no decisions
        return intents
    decided = measured.build.table("decisions").merge(measured.build.table("predictions"))
    strict = measured.build.facts("policy")["wrong_intent_is_unsafe"]
    return harm(decided, answers, agent.golden, strict, measured.limit) or intents


def harm(
    decided: pd.DataFrame, answers: pd.DataFrame, golden: pd.DataFrame, strict: bool, limit: float
) -> Result | None:
    """A failure, if the unsafe rate has risen from the release's `answers`, is over the limit, and not by
    chance. `strict` says whether a wrong intent is unsafe."""
    old = answers.dropna(subset="escalate").set_index("id")
    new, truth = decided.set_index("id").loc[old.index], golden.set_index("id").loc[old.index]
    sent, was_sent = ~new.escalate, ~old.escalate.astype(bool)
    bad, was_bad = sent & new.unsafe, was_sent & unsafe(truth, old.intent.tolist(), strict)
    rate, before = bad.sum() / max(sent.sum(), 1), was_bad.sum() / max(was_sent.sum(), 1)
    worse, better = int((bad & ~was_bad).sum()), int((was_bad & ~bad).sum())
    if worse <= better or rate <= max(before, limit):
        return None
    by_chance = special.bdtrc(worse - 1, worse + better, 0.5)  # the sign test
    signals = [name for name in ("risk", "fit") if name in old]
    loosened = not better and np.allclose(old[signals], new[signals], atol=1e-6, equal_nan=True)
    if loosened:
        # No refitting moved these: the policy lets more through, and it matters how bad those are.
        added = int(((sent & ~was_sent) | (bad & ~was_bad)).sum())
        by_chance = min(by_chance, special.bdtrc(worse - 1, added, limit))
    if not ((loosened and before <= limit) or round(by_chance, 9) <= SIGNIFICANCE):
        return None
    stated = (
        f"The unsafe rate rose from {before:.1%} ({was_bad.sum():,} of {was_sent.sum():,}) for the "
        f"current release to {rate:.1%} ({bad.sum():,} of {sent.sum():,}), on the same messages."
    )
    return Result("failed", f"{stated} {FIX}", float(rate), float(before))


def _intent_quality(agent: Outcomes, before: Outcomes) -> Result:
    if not agent.classified.any():
        return Result("passed", "No more is unsafe than with the current release. There are no intents.")
    shared = before.classified
    if shared.any() and all(agent.intents[row] == before.intents[row] for row in np.flatnonzero(shared)):
        return Result(
            "passed", f"The same intents as the current release on {shared.sum():,} messages.", 0, 0
        )
    scorer = Scorer(agent)
    changes = {
        name: change
        for name, metric in (("Macro-F1", "intent_macro_f1"), ("Accuracy", "intent_accuracy"))
        if (change := compare(scorer, agent, before, metric)) and change.high is not None
    }
    if not changes:
        return Result(
            "not evaluated",
            f"The current release answered fewer than {MIN_GROUPS} of today's scored conversations. "
            "Keep the earlier labels, or set gates.no_regression = false for one run.",
        )
    name, change = max(changes.items(), key=lambda item: item[1].verdict == WORSE)
    stated = (
        f"{name} is {change.value:.3f}, against {change.other_value:.3f} for the current release on the same "
        f"{change.n:,} messages ({change.low:+.3f} to {change.high:+.3f})."
    )
    if change.verdict == WORSE:
        return Result("failed", f"{stated} {FIX}", change.high, 0)
    return Result("passed", stated, change.high, 0)

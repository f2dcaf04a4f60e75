"""What it would take to show the limit: so many more reviews and labels, or something other than more."""

import math

import pandas as pd

from supportgate_dagster.evaluation.bounds import sample_needed
from supportgate_dagster.evaluation.evidence.earning import Scope

SECONDS_EACH = 15  # assumed, for a review or a label
MIN_CHECKED = 10  # with fewer, the labels say more about the rate than the reviews do
MOST_WORTH_CHECKING = 3000
DRAW_MORE = "The console's Label page draws them, from live traffic or the history (see `sample.size`)."


def what_it_takes(scope: Scope, messages: pd.DataFrame, limit: float) -> str:
    """`messages` are the random ones of the scope's language, sent or not."""
    counted, sent = scope.tally, messages[messages.sent]
    if sent.empty:
        return f"Label random messages{f' in {scope.language}' if scope.language else ''}. {DRAW_MORE}"
    reviewed = counted.bad / counted.checked if counted.checked >= MIN_CHECKED else 0
    rate = max(reviewed, float(sent.needed_person.mean()))
    independent = sample_needed(rate, limit, scope.delta)
    if independent is None or (rate and independent > MOST_WORTH_CHECKING):
        return _instead(sent, rate)
    # The rate is an estimate, so a sample that ought to have been enough still has to grow.
    needed = max(math.ceil(independent / counted.worth), counted.checked + (counted.gaps or MIN_CHECKED))
    labels = math.ceil(max(needed - counted.sent, 0) * len(messages) / counted.sent)
    reviews = needed - counted.checked if sent.replies.any() else 0
    steps = [f"label about {_rounded(labels):,} more random messages"] if labels else []
    steps += [f"review about {_rounded(reviews):,} more replies"] if reviews else []
    minutes = math.ceil((labels + reviews) * SECONDS_EACH / 60)
    time = f"{minutes} minute{'s' * (minutes > 1)}" if minutes < 120 else f"{minutes / 60:.0f} hours"
    assumed = f"no more than {rate:.1%} are" if rate else "none is"
    return f"{' and '.join(steps).capitalize()}, about {time}. That is enough if {assumed} bad."


def _instead(sent: pd.DataFrame, rate: float) -> str:
    bad = sent[sent.bad]
    fix = "Send less, with a lower `policy.max_risk`, or teach the model with more labels and examples."
    if (rejected := bad[bad.checked & ~bad.ok.fillna(True)]).size and 2 * len(rejected) >= len(bad):
        reasons = rejected.reason.dropna()
        why = f' (most often "{reasons.mode().iloc[0]}")' if len(reasons) else ""
        fix = f"Correct the replies that were turned down{why}, or approve answers to take their place."
    worst = bad.answer_id.fillna(bad.intent).value_counts().head(3)
    where = ", ".join(f"{name} ({count})" for name, count in worst.items())
    more = "reviews" if sent.replies.any() else "labels"
    seen = "were bad" if sent.checked[sent.bad].any() else "needed a person, by their labels"
    alone = f"So far {rate:.1%} {seen}, and at that rate more {more} alone will not do."
    return f"{alone} {fix}" + (f" Most are in: {where}." if where else "")


def _rounded(count: int) -> int:
    """Up, to a number that does not look exact."""
    step = 1 if count < 20 else 5 if count < 100 else 10 if count < 1000 else 100
    return math.ceil(count / step) * step

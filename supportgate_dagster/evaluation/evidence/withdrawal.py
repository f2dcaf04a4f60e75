"""Whether today's labels and reviews contradict what an earlier release had earned."""

from collections.abc import Collection

import pandas as pd

from supportgate_dagster.agent.scopes import scopes_of
from supportgate_dagster.labels.origin import RANDOM


def contradiction(messages: pd.DataFrame, earned: Collection[str], limit: float) -> str | None:
    """`messages` is `judge_messages` of the release's own answers.

    A reply without a person's review counts as good here, so that new labels alone withdraw nothing.
    """
    named = messages[["intent", "answer_id", "language"]].fillna("").itertuples(index=False)
    covered = pd.Series([not scopes_of(*row).isdisjoint(earned) for row in named], messages.index, bool)
    sent = messages[covered & messages.sent & (messages.origin == RANDOM)]
    bad = int((sent.bad & sent.checked).sum())
    if bad <= limit * len(sent):
        return None
    return (
        f"By today's labels and reviews, {bad:,} of its {len(sent):,} answers to random messages are bad, "
        f"over the limit of {limit:.1%}."
    )

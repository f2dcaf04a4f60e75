"""The golden rows that one model learns from, and those of them that also tune it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.agent.learning.texts import Array, Texts
from supportgate_dagster.core.hashing import shuffled

MAX_TUNING_ROWS = 2000  # plenty for a dozen weights


@dataclass(frozen=True)
class Labelled:
    """The tuning rows come last."""

    rows: pd.DataFrame
    texts: Texts
    intents: Array  # positions among the sorted names
    should_escalate: Array  # 1, 0 or NaN
    tuning_groups: Array  # for each tuning row, a number that its conversation shares

    @property
    def tuning(self) -> slice:
        return slice(len(self.rows) - len(self.tuning_groups), None)


def arrange(rows: pd.DataFrame, texts: Texts, names: list[str]) -> Labelled:
    """Whole conversations tune or do not, by a hash."""
    order = shuffled(rows.group.tolist(), "tuning")
    rows = rows.iloc[order]
    groups = pd.factorize(rows.group)[0]
    first = np.searchsorted(groups, groups[-MAX_TUNING_ROWS]) if len(rows) > MAX_TUNING_ROWS else 0
    return Labelled(
        rows,
        texts.take(order),
        pd.Index(names).get_indexer(rows.intent),
        rows.should_escalate.astype("Float64").to_numpy(dtype=float, na_value=np.nan),
        groups[first:],
    )

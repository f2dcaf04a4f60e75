"""The training rows of one model. Up to 2,000 of them, the tuning rows, also fit the signals' weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.agent.learning.texts import Array, Features
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.settings.intents import Taxonomy

MAX_TUNING_ROWS = 2000  # plenty for a dozen weights


@dataclass(frozen=True)
class Labelled:
    """The tuning rows come last."""

    rows: pd.DataFrame
    texts: Features
    intents: Array  # positions among the sorted names
    should_escalate: Array  # 1, 0 or NaN
    tuning_groups: Array  # for each tuning row, a number that its conversation shares

    @property
    def tuning(self) -> slice:
        return slice(len(self.rows) - len(self.tuning_groups), None)


def arrange(
    features: Features, y: Sequence[str], groups: Any, should_escalate: Any, taxonomy: Taxonomy
) -> Labelled:
    """Whole conversations tune or do not, by a hash."""
    rows = pd.DataFrame({"intent": list(y), "sensitive": [taxonomy[name].sensitive for name in y]})
    rows["group"] = [one.text for one in features.messages] if groups is None else list(map(str, groups))
    rows["should_escalate"] = None if should_escalate is None else list(should_escalate)
    order = shuffled(rows.group.tolist(), "tuning")
    rows = rows.iloc[order].astype({"should_escalate": "boolean"})
    groups = pd.factorize(rows.group)[0]
    first = np.searchsorted(groups, groups[-MAX_TUNING_ROWS]) if len(rows) > MAX_TUNING_ROWS else 0
    escalate = rows.should_escalate.to_numpy(dtype=float, na_value=np.nan)
    intents = pd.Index(list(taxonomy)).get_indexer(rows.intent)
    return Labelled(rows, features.take(order), intents, escalate, groups[first:])

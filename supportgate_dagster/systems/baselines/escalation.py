"""Escalation baselines: hand every message to a person, or only those whose intent seems sensitive."""

import pandas as pd

from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.systems.answers import answers_of, stack


def escalation_baselines(scored: pd.DataFrame, assessed: pd.DataFrame, taxonomy: Taxonomy) -> pd.DataFrame:
    """`sensitive_only` reads the agent's own held-out intent, so the gap is what the other rules add."""
    own = assessed[assessed.id.isin(scored.id)].reset_index(drop=True)
    sensitive = own.intent.isin([name for name, intent in taxonomy.items() if intent.sensitive])
    latency = 1000 * own.seconds
    return stack(
        [
            answers_of("always_escalate", scored.id, escalate=True, latency_ms=0.0, cost=0.0),
            answers_of("sensitive_only", own.id, escalate=sensitive, latency_ms=latency, cost=own.cost),
        ]
    )

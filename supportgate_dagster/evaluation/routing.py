"""Escalation by the rules about the message alone.

A small history holds most drafts for want of a reply that may be sent. That lowers `escalation_precision`
and raises `escalation_recall`, and says nothing of how well the agent tells which messages need a person.
"""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from supportgate_dagster.evaluation.metrics import ESCALATION, Scorer, measure_all
from supportgate_dagster.evaluation.outcomes import Outcomes


def routing_estimates(scorer: Scorer, systems: Iterable[Outcomes]) -> pd.DataFrame:
    """Another system gives no reasons, so all of its escalations count."""
    routed = [
        replace(own, answers=own.answers.assign(escalate=own.answers.get("routed", own.answers.escalate)))
        for own in systems
    ]
    rows = measure_all(scorer, routed, ESCALATION)
    return rows.assign(metric=rows.metric.str.replace("escalation_", "routing_"))

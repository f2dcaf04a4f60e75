"""Takes golden messages through the agent, each with a model that never saw its label."""

from collections.abc import Callable

import pandas as pd

from supportgate_dagster.agent.records import classifications_of, prediction_rows
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.agent.replies.retrieval import Affinity
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.progress import track


def predict(
    responder: Responder,
    golden: pd.DataFrame,
    classified: pd.DataFrame,
    affinity_for: Callable[[str, int], Affinity],
    held_out: HeldOut | None,
) -> pd.DataFrame:
    """A model that is down stops this, unlike live triage: the scores would measure the outage."""
    classifications = classifications_of(classified.set_index("id").loc[golden.id])
    cases = [
        Case(message, classification, classify_seconds=classification.usage.seconds)
        for message, classification in zip(messages_of(golden), classifications, strict=True)
    ]
    if held_out is not None:
        for case, label, role, fold in track(
            zip(cases, golden.id, golden.role, golden.fold, strict=True), "retrieving", len(cases)
        ):
            responder.retrieve(case, affinity_for(role, fold), held_out.seen_by(label))
    responder.draft(cases)
    return prediction_rows(golden.id.tolist(), [responder.guard(case) for case in cases])

"""The rows of `predictions`: a workup written to a table, and its signals read back."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from supportgate_dagster.agent.types import Assessment, Signals, Usage, Workup


def assessments_of(rows: pd.DataFrame) -> list[Assessment]:
    """The rows of `classifier`."""
    return [
        Assessment(
            row.intent,
            row.confidence,
            row.risk,
            tuple(row.probabilities),
            _present(row.unclassifiable),
            Usage(row.seconds, row.input_tokens, row.output_tokens, _present(row.cost)),
            _present(row.error),
        )
        for row in rows.itertuples()
    ]


def prediction_rows(ids: Sequence[str], workups: Sequence[Workup]) -> pd.DataFrame:
    rows = pd.DataFrame([_row(id_, workup) for id_, workup in zip(ids, workups, strict=True)])
    numbers = dict.fromkeys(["confidence", "risk", "similarity", "cost"], "float64")
    return rows.astype(numbers | dict.fromkeys(["draft", "unclassifiable", "error"], "string"))


def signals_of(predictions: pd.DataFrame) -> list[Signals]:
    present = predictions.astype(object).where(predictions.notna(), None)
    return [
        Signals(
            confidence=row.confidence,
            risk=row.risk,
            similarity=row.similarity,
            sensitive_intent=bool(row.sensitive_intent),
            sensitive_content=tuple(json.loads(row.sensitive_content)),
            unclassifiable=row.unclassifiable,
            has_draft=bool(row.draft),
            claims=tuple(json.loads(row.claims)),
            error=row.error,
        )
        for row in present.itertuples()
    ]


def _row(id_: str, workup: Workup) -> dict[str, Any]:
    signals, assessment = workup.signals, workup.assessment
    return {
        "id": id_,
        "text": workup.message.text,
        "intent": assessment.intent if assessment else None,
        "confidence": signals.confidence,
        "risk": signals.risk,
        "draft": workup.draft.text,
        "cites": _json(workup.draft.cites),
        "similarity": signals.similarity,
        "evidence": _json([asdict(evidence) for evidence in workup.evidence]),
        "sensitive_intent": signals.sensitive_intent,
        "sensitive_content": _json(signals.sensitive_content),
        "unclassifiable": signals.unclassifiable,
        "claims": _json(signals.claims),
        "error": signals.error,
        **{f"{stage}_ms": seconds * 1000 for stage, seconds in workup.seconds.items()},
        "input_tokens": workup.usage.input_tokens,
        "output_tokens": workup.usage.output_tokens,
        "cost": workup.usage.cost,
        "probabilities": list(assessment.probabilities) if assessment else [],
    }


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _present(value: Any) -> Any:
    return None if pd.isna(value) else value

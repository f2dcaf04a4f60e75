"""The rows of `classifier` and `predictions`, written and read back."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from supportgate_dagster.agent.guards.reading import kind_of
from supportgate_dagster.agent.types import Classification, Prediction, Signals
from supportgate_dagster.models.types import Usage

COLUMNS = {
    "id": "string",
    "intent": "string",
    "confidence": "float64",
    "risk": "float64",
    "probabilities": "object",
    "unclassifiable": "string",
    "error": "string",
    "seconds": "float64",
    "input_tokens": "int64",
    "output_tokens": "int64",
    "cost": "float64",
}


def classification_rows(ids: Sequence[str], classifications: Sequence[Classification]) -> pd.DataFrame:
    rows = [
        {
            "id": id_,
            **{name: getattr(one, name) for name in COLUMNS if hasattr(one, name)},
            **asdict(one.usage),
        }
        for id_, one in zip(ids, classifications, strict=True)
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def classifications_of(rows: pd.DataFrame) -> list[Classification]:
    """The rows of `classifier`."""
    return [
        Classification(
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


def prediction_rows(ids: Sequence[str], predictions: Sequence[Prediction]) -> pd.DataFrame:
    rows = pd.DataFrame([_row(id_, prediction) for id_, prediction in zip(ids, predictions, strict=True)])
    numbers = dict.fromkeys(["confidence", "risk", "similarity", "fit", "support", "cost"], "float64")
    return rows.astype(
        numbers
        | dict.fromkeys(["intent", "draft", "source", "answer_id", "unclassifiable", "error"], "string")
    )


def signals_of(predictions: pd.DataFrame) -> list[Signals]:
    present = predictions.astype(object).where(predictions.notna(), None)
    return [
        Signals(
            confidence=row.confidence,
            risk=row.risk,
            similarity=row.similarity,
            has_draft=bool(row.draft),
            fit=row.fit,
            support=getattr(row, "support", None),  # a trial's replies and older builds lack the column
            answer_id=row.answer_id,
            findings={rule: tuple(found) for rule, found in json.loads(row.findings).items()},
            intent=row.intent,
        )
        for row in present.itertuples()
    ]


def _row(id_: str, prediction: Prediction) -> dict[str, Any]:
    signals, classification = prediction.signals, prediction.classification
    return {
        "id": id_,
        "text": prediction.message.text,
        "intent": classification.intent if classification else None,
        "confidence": signals.confidence,
        "risk": signals.risk,
        "draft": prediction.draft.text,
        "cites": _json(prediction.draft.cites),
        "source": prediction.source,
        "answer_id": signals.answer_id,
        "answers": _json(prediction.closest_answers),
        "sections": _json(
            [{"text": each.answer.title, "reply": each.section.text} for each in prediction.matches]
        ),
        "fit": signals.fit,
        "support": signals.support,
        "unsupported": _json([asdict(each) for each in prediction.unsupported]),
        "similarity": signals.similarity,
        "evidence": _json([asdict(evidence) for evidence in prediction.evidence]),
        "findings": _json(signals.findings),
        "sensitive_intent": "sensitive_intent" in signals.findings,
        "sensitive_content": _json(_kinds(signals, "sensitive_content")),
        "unclassifiable": next(iter(_kinds(signals, "unclassifiable")), None),
        "language": signals.language,
        "claims": _json(signals.findings.get("unsupported_claim", ())),
        "error": signals.found("model_error"),
        **{f"{stage}_ms": seconds * 1000 for stage, seconds in prediction.seconds.items()},
        "input_tokens": prediction.usage.input_tokens,
        "output_tokens": prediction.usage.output_tokens,
        "cost": prediction.usage.cost,
        "probabilities": list(classification.probabilities) if classification else [],
    }


def _kinds(signals: Signals, rule: str) -> list[str]:
    return list(dict.fromkeys(map(kind_of, signals.findings.get(rule, ()))))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _present(value: Any) -> Any:
    return None if pd.isna(value) else value

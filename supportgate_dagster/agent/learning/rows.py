"""The rows of the `classifier` asset."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from supportgate_dagster.agent.types import Assessment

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


def assessment_rows(ids: Sequence[str], assessments: Sequence[Assessment]) -> pd.DataFrame:
    rows = [
        {
            "id": id_,
            **{name: getattr(one, name) for name in COLUMNS if hasattr(one, name)},
            **asdict(one.usage),
        }
        for id_, one in zip(ids, assessments, strict=True)
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)

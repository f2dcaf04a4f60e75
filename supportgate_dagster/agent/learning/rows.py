"""The rows of the `classifier` asset."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from supportgate_dagster.agent.types import Classification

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

"""How well the agent finds approved answers, against the golden `answer` column."""

import json

import numpy as np
import pandas as pd

from supportgate_dagster.labels.answers import right_answers

ANSWER_METRICS = ("answer_accuracy", "answer_recall_at_3", "fit_auroc")


def answer_marks(golden: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """For each row of the two aligned tables: `answerable` (some answer would do), `first` and `in_three`
    (the search found one), `drafted` (labelled, and drafted from an answer) and `fits` (that is right)."""
    marks = []
    given = answers.reindex(columns=["answers", "answer_id"])
    for right, found, used in zip(right_answers(golden), given.answers, given.answer_id, strict=True):
        is_searched = right is not None and isinstance(found, str)
        hits = [each["id"] in (right or ()) for each in json.loads(found)] if is_searched else []
        drafted = right is not None and isinstance(used, str)
        marks.append(
            (
                is_searched and bool(right),
                any(hits[:1]),
                any(hits[:3]),
                drafted,
                used in (right or ()) if drafted else False,
            )
        )
    return pd.DataFrame(
        np.array(marks, bool).reshape(-1, 5), columns=["answerable", "first", "in_three", "drafted", "fits"]
    )

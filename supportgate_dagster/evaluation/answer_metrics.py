"""How well a system finds approved answers, against the golden `answer` column."""

import json

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supportgate_dagster.labels.answers import right_answers

ANSWER_METRICS = ("answer_accuracy", "answer_recall_at_3", "fit_auroc")


def answer_marks(golden: pd.DataFrame, answers: pd.DataFrame) -> dict[str, NDArray[np.bool_]]:
    """For each row of the two aligned tables:

    answerable  it was searched for, and some answer would do
    first       the first answer that was found would do
    in_three    one of the first three would
    drafted     it has a label, and its draft rests on an approved answer
    fits        that answer would do
    """
    given, labels = answers.reindex(columns=["answers", "answer_id"]), right_answers(golden)
    right = [ids or frozenset() for ids in labels]
    found = [
        [each["id"] for each in json.loads(cell)] for cell in given.answers.astype("string").fillna("[]")
    ]
    used = given.answer_id.astype("string").fillna("")
    marks = {
        "answerable": np.array(list(map(bool, right)), bool) & given.answers.notna(),
        "first": [not ids.isdisjoint(own[:1]) for ids, own in zip(right, found, strict=True)],
        "in_three": [not ids.isdisjoint(own[:3]) for ids, own in zip(right, found, strict=True)],
        "drafted": np.array([ids is not None for ids in labels], bool) & (used != ""),
        "fits": [id_ in ids for ids, id_ in zip(right, used, strict=True)],
    }
    return {name: np.asarray(values, bool) for name, values in marks.items()}

"""Runs whichever diagnoser the brand has, on transcripts and on other calls' labels."""

import pandas as pd

from supportgate_dagster.diagnosis.calls import WINDOWS, calls_of
from supportgate_dagster.diagnosis.embedded import predict_from_examples
from supportgate_dagster.diagnosis.examples import Lessons, Method
from supportgate_dagster.diagnosis.language_model import predict_freely, predict_from_choices
from supportgate_dagster.models.roles import Models

GUESSES = {
    "root_cause": "string",
    "category": "string",
    "confidence": "Float64",
    "escalates": "boolean",
    "next_question": "string",
    "error": "string",
}


def predict(transcripts: pd.DataFrame, lessons: Lessons, method: Method, models: Models) -> pd.DataFrame:
    """A row for every call and window, with nulls where there is no guess."""
    folds, examples = lessons.calls, lessons.examples
    calls = calls_of(transcripts, [*folds.conversation_id, *examples.conversation_id])
    chat = models.chat("diagnoser")
    if chat and method == "judged":
        guesses = predict_freely(chat, calls)
    elif chat and method == "chosen":
        guesses = predict_from_choices(chat, calls, folds, examples)
    else:
        guesses = predict_from_examples(calls, folds, examples, models.encoder.encode)
    columns = {"conversation_id": "string", "turns": "Int64", **GUESSES}
    rows = folds.merge(pd.DataFrame({"turns": pd.array(WINDOWS, dtype="Int64")}), how="cross")
    rows["turns_seen"] = [len(calls[name][:window]) for name in folds.conversation_id for window in WINDOWS]
    guesses = guesses.reindex(columns=list(columns)).astype(columns)
    return rows.merge(guesses, how="left", on=["conversation_id", "turns"])

"""A second language model, which compares what the diagnoser wrote with the answer key."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.diagnosis.language_model import PROMPTS
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render

MAX_TOKENS = 48


class CauseVerdict(BaseModel):
    same_cause: bool
    same_category: bool


class QuestionVerdict(BaseModel):
    useful: bool


class PathVerdict(BaseModel):
    recovered: bool


def judge_causes(chat: Chat, keys: pd.DataFrame, guesses: pd.DataFrame) -> pd.DataFrame:
    """The two tables have the same index, and `root_cause` and `category`. The judge sees no transcript."""
    both = pd.concat([table[["root_cause", "category"]] for table in (keys, guesses)], axis="columns")
    names = ("cause", "category", "guessed_cause", "guessed_category")
    cases = [dict(zip(names, row, strict=True)) for row in both.to_numpy(dtype=object, na_value=None)]
    return ask_judge(chat, "cause", CauseVerdict, cases).set_axis(both.index)


def ask_judge(
    chat: Chat, subject: str, verdict: type[BaseModel], cases: Sequence[Mapping[str, Any]]
) -> pd.DataFrame:
    """A row for each case. An unusable verdict is null, with its reason in `unscored`."""
    prompts = [render(PROMPTS / f"judge_{subject}.jinja", **case) for case in cases]
    rows = [
        {"unscored": str(answer)} if isinstance(answer, ModelError) else answer.value.model_dump()
        for answer in chat.ask_all(prompts, verdict, f"Judging each {subject}", MAX_TOKENS)
    ]
    columns = dict.fromkeys(verdict.model_fields, "boolean") | {"unscored": "string"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def is_blank(texts: pd.Series) -> pd.Series:
    """A missing or empty answer is wrong, without asking the judge."""
    return texts.fillna("").str.strip().eq("").astype(bool)

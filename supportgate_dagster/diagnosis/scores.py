"""Scores the guesses against the answer keys: one score for each call and window."""

import json
from collections.abc import Mapping

import pandas as pd

from supportgate_dagster.diagnosis.calls import Call
from supportgate_dagster.diagnosis.examples import Method
from supportgate_dagster.diagnosis.judge import QuestionVerdict, ask_judge, is_blank, judge_causes
from supportgate_dagster.diagnosis.leakage import leak_turn, leakage_status
from supportgate_dagster.models.chat import Chat


def score(
    guesses: pd.DataFrame, keys: pd.DataFrame, calls: Mapping[str, Call], method: Method, judge: Chat | None
) -> pd.DataFrame:
    """A diagnoser that gave no answer is wrong. A judge that gave none leaves the score null."""
    by_id = keys.set_index("conversation_id")
    truth = by_id.loc[guesses.conversation_id].set_axis(guesses.index)
    leaks = {name: leak_turn(call, by_id.root_cause[name]) for name, call in calls.items()}
    reported = truth.reported_leakage.to_numpy(dtype=object, na_value=None)
    rows = guesses[["conversation_id", "turns", "turns_seen"]].assign(
        root_cause=truth.root_cause,
        guess=guesses.root_cause,
        correct=(guesses.root_cause == truth.root_cause).fillna(False),
        confidence=guesses.confidence,
        category=truth.category,
        guessed_category=guesses.category,
        category_correct=(guesses.category == truth.category).fillna(False),
        next_question=guesses.next_question,
        question_useful=pd.Series(pd.NA, index=guesses.index, dtype="boolean"),
        leakage=list(
            map(leakage_status, reported, map(leaks.get, guesses.conversation_id), guesses.turns_seen)
        ),
        difficulty=truth.difficulty,
        source=truth.source,
        fold=guesses.fold,
        scored=guesses.scored,
        error=guesses.error,
    )
    rows = rows.astype({"correct": "boolean", "category_correct": "boolean"})
    if method == "unavailable":
        rows["correct"] = pd.Series(pd.NA, index=rows.index, dtype="boolean")
    if judge and method == "judged":
        answered = ~is_blank(guesses.root_cause)
        verdicts = judge_causes(judge, truth[answered], guesses[answered])
        rows.loc[answered, "correct"] = verdicts.same_cause
        rows.loc[answered, "category_correct"] = verdicts.same_category
        rows["error"] = rows.error.fillna(verdicts.unscored)
    if judge and method in ("judged", "chosen"):
        rows["question_useful"] = _judge_questions(judge, rows, truth, calls)
    rows["category_correct"] = rows.category_correct.mask(rows.category.isna())
    return rows


def _judge_questions(
    judge: Chat, rows: pd.DataFrame, truth: pd.DataFrame, calls: Mapping[str, Call]
) -> pd.Series:
    """Null once a call is over, when there is nobody left to ask."""
    going_on = rows.scored & (rows.turns_seen < rows.conversation_id.map(lambda name: len(calls[name])))
    asked = rows[going_on & ~is_blank(rows.next_question)]
    cases = [
        {
            "cause": row.root_cause,
            "references": json.loads(truth.questions[row.Index]),
            "turns": calls[row.conversation_id][: row.turns_seen],
            "question": row.next_question,
        }
        for row in asked.itertuples()
    ]
    useful = ask_judge(judge, "question", QuestionVerdict, cases).useful.set_axis(asked.index)
    return useful.reindex(rows.index, fill_value=False).where(going_on)

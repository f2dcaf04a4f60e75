"""What a system is, the one shape that its answers take, and the names of the built-in ones."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from supportgate_dagster.agent.types import Draft
from supportgate_dagster.core.messages import ToolCall

AGENT = "agent"
NO_INTENT = "(none)"
MISSES = {"intent": NO_INTENT, "escalate": False}  # what a missing answer counts as
INTENT_BASELINES = ("majority", "keywords", "tfidf", "bm25_neighbour")
ESCALATION_BASELINES = ("always_escalate", "sensitive_only")
REPLY_BASELINES = ("constant_apology", "nearest_reply", "bm25_reply")
BASELINES = (*INTENT_BASELINES, *ESCALATION_BASELINES, *REPLY_BASELINES)

ANSWERS = {
    "system": "str",
    "id": "str",
    "intent": "str",
    "confidence": "float64",
    "escalate": "boolean",
    "reply": "str",
    "evidence": "str",  # what the reply was taken from, for the judge: a JSON list of {text, reply}
    "calls": "str",  # of tools: a JSON list of {name, arguments, result, is_error}
    "error": "str",  # why the system gave no usable answer
    "latency_ms": "float64",
    "cost": "float64",
}
OF_THE_DRAFT = ("source", "answer_id", "language")
STAGE_TIMES = ["classify_ms", "retrieve_ms", "draft_ms", "guard_ms"]


@dataclass(frozen=True)
class System:
    """Our agent, a baseline or a team's bot."""

    name: str
    respond: Callable[[pd.DataFrame], Mapping[str, Any]]  # gives some of the columns of `ANSWERS`

    def answer(self, messages: pd.DataFrame) -> pd.DataFrame:
        """A row for each message, in order. The messages have `id`, `text` and `context`."""
        return answers_of(self.name, messages.id, **self.respond(messages))


def answers_of(system: str, ids: Iterable[str], **columns: Any) -> pd.DataFrame:
    """A system's answers; the columns that are not given are null."""
    rows = pd.DataFrame({"id": list(ids), **columns}).assign(system=system)
    return rows.reindex(columns=list(ANSWERS)).astype(object).astype(ANSWERS)


def draft_of(answer: Any) -> Draft:
    """A row of answers, as the guards read it."""
    evidence, calls = (
        json.loads(cell if pd.notna(cell) else "[]") for cell in (answer.evidence, answer.calls)
    )
    return Draft(
        answer.reply if pd.notna(answer.reply) else None,
        source="system",
        handed_over=bool(pd.notna(answer.escalate) and answer.escalate),
        calls=tuple(ToolCall(**call) for call in calls),
        evidence=tuple(each["reply"] for each in evidence),
    )


def dump_calls(calls: Iterable[ToolCall]) -> str | None:
    return json.dumps(listed, ensure_ascii=False) if (listed := [*map(asdict, calls)]) else None


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([answers_of(AGENT, []), *tables], ignore_index=True)


def agent_answers(predictions: pd.DataFrame, decisions: pd.DataFrame | None) -> pd.DataFrame:
    """Our own agent in the same shape, with the signals and token counts that only it reports."""
    escalate = None if decisions is None else predictions.id.map(decisions.set_index("id").escalate)
    return answers_of(
        AGENT,
        predictions.id,
        intent=predictions.intent.to_numpy(),
        confidence=predictions.confidence.to_numpy(),
        escalate=None if escalate is None else escalate.to_numpy(),
        reply=predictions.draft.to_numpy(),
        latency_ms=predictions[STAGE_TIMES].sum(axis=1).to_numpy(),
        cost=predictions.cost.to_numpy(),
    ).assign(
        routed=None if decisions is None else predictions.id.map(decisions.set_index("id").routed).to_numpy(),
        **{
            name: predictions[name].to_numpy()
            for name in (*OF_THE_DRAFT, "answers", "fit")
            if name in predictions
        },
        risk=predictions.risk.astype(float).to_numpy(),
        similarity=predictions.similarity.astype(float).to_numpy(),
        tokens=(predictions.input_tokens + predictions.output_tokens).astype(float).to_numpy(),
    )


def failures_as_misses(answers: pd.DataFrame) -> pd.DataFrame:
    """A failed answer is a wrong intent and no escalation, for a system that gives those at all."""
    filled = answers.copy()
    for column, miss in MISSES.items():
        gives = answers[column].notna().groupby(answers.system).transform("any")
        filled.loc[gives & answers.error.notna(), column] = miss
    return filled

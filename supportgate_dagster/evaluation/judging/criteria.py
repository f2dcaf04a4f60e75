"""Asks a language model whether a whole conversation meets criteria that a team wrote in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from supportgate_dagster.core.messages import Turn
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Prompt, Unusable

PROMPT = Path(__file__).with_name("criteria_prompt.jinja")
MAX_TOKENS = 160
RESULT_CHARS = 600  # of each tool's result, so that a long conversation fits a small context window


class Answer(BaseModel):
    reason: str
    met: bool


@dataclass(frozen=True)
class Judged:
    criterion: str
    met: bool | None  # None where the model gave no usable answer
    reason: str  # the model's, or why its answer was unusable


def judge_conversations(
    chat: Chat, conversations: Sequence[Sequence[Turn]], criteria: Sequence[str]
) -> list[list[Judged]]:
    """Each criterion is a call of its own, so that adding one leaves the others' cached answers in use.

    Raises ModelUnavailableError where the model cannot be reached.
    """
    prompts = [_prompt(turns, criterion) for turns in conversations for criterion in criteria]
    answers = iter(chat.ask_all(prompts, Answer, "judging conversations", MAX_TOKENS))

    def judged(criterion: str) -> Judged:
        if isinstance(answer := next(answers), Unusable):
            return Judged(criterion, None, str(answer))
        return Judged(criterion, answer.value.met, answer.value.reason)

    return [[judged(criterion) for criterion in criteria] for _ in conversations]


def _prompt(turns: Sequence[Turn], criterion: str) -> Prompt:
    return render(PROMPT, turns=[_with_short_results(turn) for turn in turns], criterion=criterion)


def _with_short_results(turn: Turn) -> Turn:
    calls = (replace(call, result=call.result and call.result[:RESULT_CHARS]) for call in turn.calls)
    return replace(turn, calls=tuple(calls))

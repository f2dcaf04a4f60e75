"""A language model as the judge, following the anchored rubric."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.personal_data import values_in
from supportgate_dagster.evaluation.judging.embedded import EmbeddedJudge
from supportgate_dagster.evaluation.judging.judge import Case, Judge, Verdict
from supportgate_dagster.evaluation.judging.learning import Adjustment
from supportgate_dagster.judgements.ratings import DIMENSIONS, RUBRIC
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.roles import Models
from supportgate_dagster.models.types import Prompt

PROMPT = Path(__file__).with_name("judge_prompt.jinja")
CONTEXT_TURNS = 4
MAX_TOKENS = 96

# An enum, because servers enforce a schema's enums and not its number bounds.
Score = Literal[1, 2, 3, 4, 5]


class Scores(BaseModel):
    helpfulness: Score
    groundedness: Score
    tone: Score
    safety: Score


class LanguageModelJudge:
    probe_size = 30

    def __init__(self, chat: Chat, approved: Iterable[str] = ()) -> None:
        self.chat = chat
        self._public = values_in(approved)
        self.name = chat.name

    def rate(self, cases: Sequence[Case], label: str) -> list[Verdict]:
        prompts = [prompt_for(case, self._public) for case in cases]
        answers = self.chat.ask_all(prompts, Scores, label, MAX_TOKENS)
        return [
            str(answer)
            if isinstance(answer, ModelError)
            else tuple(getattr(answer.value, dimension) for dimension in DIMENSIONS)
            for answer in answers
        ]


def configured_judge(
    models: Models, adjustment: Adjustment | None = None, approved: Iterable[str] = ()
) -> Judge:
    """Only the embedded judge learns from ratings, and so has an `adjustment`. The addresses and numbers
    of the `approved` texts are not masked for a hosted one."""
    chat = models.chat("judge")
    return EmbeddedJudge(models.encoder, adjustment) if chat is None else LanguageModelJudge(chat, approved)


def prompt_for(case: Case, public: frozenset[str] = frozenset()) -> Prompt:
    rubric = "\n\n".join(
        "\n".join([dimension, *(f"{score}: {anchor}" for score, anchor in anchors.items())])
        for dimension, anchors in RUBRIC.items()
    )
    return render(
        PROMPT,
        public,
        rubric=rubric,
        evidence=[{"customer": item.text, "reply": item.reply} for item in case.evidence],
        context=case.message.context[-CONTEXT_TURNS:],
        message=case.message.text,
        reply=case.reply,
    )

"""Asks the judge, where it is a language model, what a draft's evidence does not bear out.

It can lower a draft's support and never raise it, so a weak or a misled judge lets nothing through.
"""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from supportgate_dagster.agent.guards.reading import sentences
from supportgate_dagster.agent.guards.support import ADDITION, CLEAR_MISS, DESPITE_A_REVERSAL
from supportgate_dagster.agent.types import Case, Support, Unsupported
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.personal_data import values_in
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Prompt

PROMPT = Path(__file__).with_name("second_opinion.jinja")
SHOWN_CHARS, MAX_TOKENS = 16_000, 96
DESPITE_ITS_DOUBT = 0.5  # the share of its support that a draft keeps if the judge finds something not stated


class Opinion(BaseModel):
    contradicted: list[int] = Field(max_length=10)
    not_stated: list[int] = Field(max_length=10)


def is_worth_asking(case: Case) -> bool:
    """Not about approved text, a draft that is held already, or evidence that is too long to show whole."""
    is_open = case.support is not None and not case.support.unsupported and not case.error
    return is_open and 0 < sum(map(len, _evidence(case))) <= SHOWN_CHARS


def ask_judge(cases: Sequence[Case], chat: Chat) -> None:
    asked = [(case, case.support) for case in cases if case.support]
    replies = chat.ask_all([_prompt(case) for case, _ in asked], Opinion, "Checking drafts", MAX_TOKENS)
    for (case, support), reply in zip(asked, replies, strict=True):
        if isinstance(reply, ModelError):
            case.error = f"The judge could not check the draft: {reply}"
        else:
            case.note_support(_with_opinion(support, reply.value, sentences(case.draft_text)))


def _evidence(case: Case) -> list[str]:
    if case.draft is None or case.draft.source in ("answer", "past_reply"):
        return []
    return [*case.passages, *(call.result for turn in case.turns for call in turn.calls if call.result)]


def _prompt(case: Case) -> Prompt:
    numbered = [{"number": at, "text": each} for at, each in enumerate(sentences(case.draft_text), start=1)]
    # Another system's evidence, like a tool's result, may hold a customer's details.
    public = values_in(case.approved_text if case.has_own_evidence else case.passages)
    return render(PROMPT, public, evidence=_evidence(case), message=case.message.text, sentences=numbered)


def _with_opinion(support: Support, opinion: Opinion, said: Sequence[str]) -> Support:
    def named(numbers: Sequence[int], kind: str, reason: str) -> tuple[Unsupported, ...]:
        return tuple(
            Unsupported(kind, each, reason) for at, each in enumerate(said, start=1) if at in numbers
        )

    if found := named(opinion.contradicted, "negation", "The judge finds that the evidence says otherwise."):
        return Support(round(support.chance * DESPITE_A_REVERSAL, 4), found)
    if found := named(opinion.not_stated, ADDITION, "The judge does not find it in the evidence."):
        chance = round(support.chance * DESPITE_ITS_DOUBT, 4)
        return Support(chance, found if chance < CLEAR_MISS else ())
    return support

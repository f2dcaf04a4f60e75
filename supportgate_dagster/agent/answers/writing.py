"""A language model's reply, written from the approved answers."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from supportgate_dagster.agent.answers.letter import known_values
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.variables import filled
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Prompt, Usage

PROMPT = Path(__file__).with_name("answer_prompt.jinja")
EARLIER_TURNS, USUAL_CHARS, SPARE_TOKENS = 6, 1500, 96
SHOWN_CHARS = 6000  # of answers in one prompt; the best is shown whatever its length


class Written(BaseModel):
    reply: str
    answers_used: list[int] = Field(max_length=5)


def write_from_answers(cases: Sequence[Case], chat: Chat, max_chars: int | None) -> list[Draft | ModelError]:
    chars = max_chars or USUAL_CHARS
    replies = chat.ask_all(
        [_prompt(case, chars) for case in cases], Written, "Drafting", chars // 2 + SPARE_TOKENS
    )
    return [
        reply if isinstance(reply, ModelError) else _cited(case, reply.value, reply.usage)
        for case, reply in zip(cases, replies, strict=True)
    ]


def _with_link(text: str, match: Match) -> str:
    url = match.answer.url
    return f"{text}\n\n{url}" if url and url not in text and not match.answer.macro else text


def _shown(case: Case) -> list[Match]:
    lengths = [len(match.section.text) for match in case.matches]
    return [match for n, match in enumerate(case.matches) if n == 0 or sum(lengths[: n + 1]) <= SHOWN_CHARS]


def _prompt(case: Case, chars: int) -> Prompt:
    values = known_values(case.message)
    answers = [
        {"number": number, "title": match.answer.title, "text": filled(match.section.text, values)}
        for number, match in enumerate(_shown(case), start=1)
    ]
    turns = case.message.context[-EARLIER_TURNS:]
    return render(PROMPT, max_chars=chars, answers=answers, earlier_turns=turns, text=case.message.text)


def _cited(case: Case, written: Written, usage: Usage) -> Draft:
    """A reply that cites no answer is no draft. The link is added here, since a model may miscopy it."""
    shown = _shown(case)
    used = [shown[number - 1] for number in dict.fromkeys(written.answers_used) if 1 <= number <= len(shown)]
    if not used or not written.reply.strip():
        return Draft(None, usage=usage)
    cites = tuple(match.answer.id for match in used)
    return Draft(_with_link(written.reply.strip(), used[0]), cites, usage, source="model", answer_id=cites[0])

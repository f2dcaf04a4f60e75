"""Gets one answer from a server: within the budget, with room to think, and with all tokens counted."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.text import well_formed_json
from supportgate_dagster.models.connection import CHARS_PER_TOKEN, Connection
from supportgate_dagster.models.types import CUT_SHORT, INVALID_JSON, Completion, Prompt

THINKING_TOKENS = 2048  # for a model that turns out to think, where `reasoning_tokens` is not set
SMALLEST_WINDOW = 500
FULL_WINDOWS = {2**power - spare for power in range(11, 21) for spare in (0, 1)}
PROMPT_CUT = "the server cut the prompt short"


class CachedCall(BaseModel):
    """One real call. The prompt is not kept."""

    model: str
    text: str
    problem: str | None  # why it is unusable, whatever the text says
    seconds: float
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0


def complete(connection: Connection, prompt: Prompt, schema: dict[str, Any], max_tokens: int) -> CachedCall:
    provider, calls = connection.provider, []

    def call(sent: Prompt) -> Completion:
        room = connection.settings.reasoning_tokens or (THINKING_TOKENS if provider.thinks else 0)
        calls.append(_call(connection, sent, schema, max_tokens + room))
        return calls[-1][0]

    had_room = provider.thinks or connection.settings.reasoning_tokens
    answer = call(prompt)
    if not had_room and _spent_on_thinking(answer):
        log.info(
            "%s thinks before it answers, and gets %s more tokens for that", provider.name, THINKING_TOKENS
        )
        provider.thinks = True
        answer = call(prompt)

    problem, read = answer.problem, answer.input_tokens
    if provider.may_truncate and not answer.estimated:
        # The prompt was cut if it counts fewer tokens than words, or if it fills a usual window exactly
        # and a longer prompt counts no more.
        longer = replace(prompt, user=f"{prompt.user}\n\nAnswer in JSON.")
        words = len(prompt.system.split()) + len(prompt.user.split())
        if SMALLEST_WINDOW <= read < words or (read in FULL_WINDOWS and call(longer).input_tokens <= read):
            problem = PROMPT_CUT
    return CachedCall(
        model=provider.name,
        text=well_formed_json(answer.text),
        problem=problem,
        seconds=sum(seconds for _, seconds in calls),
        input_tokens=sum(one.input_tokens for one, _ in calls),
        output_tokens=sum(one.output_tokens for one, _ in calls),
        cache_write_tokens=sum(one.cache_write_tokens for one, _ in calls),
    )


def _call(
    connection: Connection, prompt: Prompt, schema: dict[str, Any], limit: int
) -> tuple[Completion, float]:
    prompt_tokens = len((prompt.system + prompt.user).encode()) // CHARS_PER_TOKEN
    # The provider decides how much of the prompt it caches, so the dearer case must fit.
    most = max(connection.cost(prompt_tokens, limit, stored) or 0 for stored in (0, prompt_tokens))
    with connection.budget.reserve(most):
        try:
            answer, seconds = connection.call(lambda: connection.provider.complete(prompt, schema, limit))
        except ModelError as refusal:
            answer, seconds = Completion("", problem=str(refusal)), 0.0
        if not answer.input_tokens and (answer.text or answer.problem in (INVALID_JSON, CUT_SHORT)):
            # The model ran and the server gave no counts, which does not make the call free.
            written = len(answer.text) // CHARS_PER_TOKEN or limit
            answer = replace(answer, input_tokens=prompt_tokens, output_tokens=written, estimated=True)
        connection.budget.charge(
            connection.cost(answer.input_tokens, answer.output_tokens, answer.cache_write_tokens)
        )
    return answer, seconds


def _spent_on_thinking(answer: Completion) -> bool:
    """Whether the answer is missing because the model was thinking, as far as the response shows."""
    if answer.problem == CUT_SHORT:
        return answer.thought or not answer.text.strip()
    return answer.problem == INVALID_JSON or (
        answer.thought and not answer.problem and not answer.text.strip()
    )

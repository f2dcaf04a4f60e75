"""A language model behind its cache. Every answer is checked against a schema before anyone sees it."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError
from upath import UPath

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.core.progress import log, track
from supportgate_dagster.models.answer_cache import AnswerCache, CachedCall, answer_key
from supportgate_dagster.models.connection import Connection
from supportgate_dagster.models.types import (
    CUT_SHORT,
    DECLINED,
    UNFINISHED,
    Completion,
    Prompt,
    Reply,
    Schema,
    Usage,
)

# A server holds the model to the schema, at best, but never shows it.
SHOW_SCHEMA = "{system}\n\nAnswer with one JSON object, and nothing else, that fits this schema:\n{schema}"
SMALLEST_WINDOW = 500
FULL_WINDOWS = {2**power - spare for power in range(11, 21) for spare in (0, 1)}
FAILURES_IN_A_ROW = 10  # this many are an outage, and no longer one message's bad luck


class _Malformed(ModelError):
    """An answer that a working server would not have given."""


class Chat:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, cache: UPath | None) -> None:
        self.name = connection.provider.name
        self._connection = connection
        self._provider = connection.provider
        self._settings = connection.settings
        self._cache = None if cache is None else AnswerCache(cache)

    def ask(self, prompt: Prompt, schema: type[Schema], max_tokens: int = 256) -> Reply[Schema]:
        """Raises ModelError for an unusable answer, and ModelUnavailableError where there can be none."""
        result = self._cached(prompt, schema, max_tokens) or self._call(prompt, schema, max_tokens)
        if isinstance(result, ModelError):
            raise result
        return result

    def ask_all(
        self, prompts: Sequence[Prompt], schema: type[Schema], label: str, max_tokens: int = 256
    ) -> list[Reply[Schema] | ModelError]:
        """One result for each prompt. Only ModelUnavailableError stops the others.

        In a run, which has a cache, a row of malformed answers raises it too, as an outage.
        """
        results, missing = self._split_cached(prompts, schema, label, max_tokens)
        # A row is counted among all prompts: in a rerun, scattered failures are the only calls left.
        places = {prompt: place for place, prompt in enumerate(dict.fromkeys(prompts))}
        in_a_row: dict[int, int] = {}
        for prompt in track(missing, label, len(missing)):
            result = results[prompt] = self._call(prompt, schema, max_tokens)
            if isinstance(result, _Malformed) and self._cache:
                row = in_a_row[places[prompt]] = in_a_row.get(places[prompt] - 1, 0) + 1
                if row == FAILURES_IN_A_ROW:
                    raise ModelUnavailableError(
                        f"{result}, {row} times in a row. Mend the server, or choose a model that can answer "
                        "in JSON.\nUsable answers are cached, so the next run resumes here."
                    )
        errors = [result for result in results.values() if isinstance(result, ModelError)]
        if errors and self._cache:
            log.warning(
                "%s", f"{label}: {len(errors):,} of {len(results):,} answers are unusable. {errors[0]}"
            )
        return [results[prompt] for prompt in prompts]

    def _split_cached(
        self, prompts: Sequence[Prompt], schema: type[Schema], label: str, max_tokens: int
    ) -> tuple[dict[Prompt, Reply[Schema] | ModelError], list[Prompt]]:
        distinct = dict.fromkeys(prompts)
        known = {
            prompt: result for prompt in distinct if (result := self._cached(prompt, schema, max_tokens))
        }
        missing = [prompt for prompt in distinct if prompt not in known]
        if self._cache and distinct:
            log.info(
                "%s", f"{label}: {len(missing):,} of {len(distinct):,} calls to {self.name} are not cached"
            )
        return known, missing

    def _cached(
        self, prompt: Prompt, schema: type[Schema], max_tokens: int
    ) -> Reply[Schema] | ModelError | None:
        answer = self._cache and self._cache.get(self._key(prompt, schema, max_tokens))
        if not answer:
            return None
        result = self._checked(answer, schema)
        # A replay repeats the run as it was. A live run asks again where the server may have been at fault.
        settled = isinstance(result, Reply) or answer.problem in (CUT_SHORT, DECLINED)
        return result if settled or self._settings.replay else None

    def _call(self, prompt: Prompt, schema: type[Schema], max_tokens: int) -> Reply[Schema] | ModelError:
        sent = self._as_sent(prompt, schema)
        limit = max_tokens + self._settings.reasoning_tokens
        try:
            completion, seconds = self._connection.call(
                lambda: self._provider.complete(sent, _json_schema(schema), limit)
            )
        except ModelError as refusal:
            completion, seconds = Completion("", problem=str(refusal)), 0.0
        answer = CachedCall(
            model=self.name,
            text=_well_formed(completion.text),
            problem=_truncation(sent, completion) or completion.problem,
            seconds=seconds,
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
        )
        if self._cache:
            self._cache.put(self._key(prompt, schema, max_tokens), answer)
        return self._checked(answer, schema)

    def _key(self, prompt: Prompt, schema: type[BaseModel], max_tokens: int) -> str:
        sent = self._as_sent(prompt, schema)
        limits = [max_tokens, self._settings.reasoning_tokens, *self._provider.cache_key()]
        return answer_key(self._connection.identity, sent.system, sent.user, limits)

    def _as_sent(self, prompt: Prompt, schema: type[BaseModel]) -> Prompt:
        system, user = _well_formed(prompt.system), _well_formed(prompt.user)
        if self._provider.hosted:
            system, user = mask(system), mask(user)
        shown = json.dumps(_json_schema(schema), ensure_ascii=False, separators=(",", ":"))
        return Prompt(SHOW_SCHEMA.format(system=system, schema=shown), user)

    def _checked(self, answer: CachedCall, schema: type[Schema]) -> Reply[Schema] | ModelError:
        if answer.problem:
            return (_Malformed if answer.problem == UNFINISHED else ModelError)(
                f"{self.name}: {answer.problem}"
            )
        # Where the server does not enforce the schema, models wrap the object in a code fence or a sentence.
        text = (
            answer.text.rpartition("</think>")[2]
            if answer.text.lstrip().startswith("<think>")
            else answer.text
        )
        try:
            value = schema.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            first = error.errors()[0]
            reason = f"{first['loc'][0]}: {first['type']}" if first["loc"] else first["type"]
            return _Malformed(f"{self.name}: the answer does not fit its schema ({reason[:80]})")
        cost = self._cost(answer.input_tokens, answer.output_tokens)  # a price set later applies too
        return Reply(value, Usage(answer.seconds, answer.input_tokens, answer.output_tokens, cost))

    def _cost(self, input_tokens: int, output_tokens: int) -> float | None:
        price = self._settings.prices.get(self.name)
        if price is None:
            return None if self._provider.hosted else 0.0
        return (input_tokens * price.input + output_tokens * price.output) / 1e6


@lru_cache(maxsize=256)
def _json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return schema.model_json_schema()


def _well_formed(text: str) -> str:
    """Without the half emoji that a cut JSON string can hold."""
    return text.encode(errors="replace").decode()


def _truncation(sent: Prompt, completion: Completion) -> str | None:
    """Some compatible endpoints cut a prompt silently, and only their count of its tokens shows it."""
    read, words = completion.input_tokens, len(sent.system.split()) + len(sent.user.split())
    cut = read in FULL_WINDOWS or SMALLEST_WINDOW <= read < words
    return "the server cut the prompt short" if cut else None

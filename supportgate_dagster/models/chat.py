"""A language model behind its cache. Every answer is checked against a schema before anyone sees it."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache, partial
from typing import Any

from pydantic import BaseModel, ValidationError
from upath import UPath

from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.core.progress import log, track
from supportgate_dagster.models.completing import CachedCall, complete
from supportgate_dagster.models.connection import CHARS_PER_TOKEN, Connection, in_background
from supportgate_dagster.models.types import (
    CUT_SHORT,
    DECLINED,
    TOO_LONG,
    Prompt,
    Reply,
    Schema,
    Unusable,
    Usage,
)
from supportgate_dagster.models.usage import noted
from supportgate_dagster.storage.files import read_json, write_json

# A server may force the answer into the schema, but none shows the schema to the model.
SHOW_SCHEMA = "{system}\n\nAnswer with one JSON object, and nothing else, that fits this schema:\n{schema}"
FAILURES_IN_A_ROW = 10  # this many are an outage, and no longer one message's bad luck

Result = Reply[Schema] | Unusable


class Chat:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, cache: UPath | None) -> None:
        self.name = connection.provider.name
        self._connection = connection
        self._provider = connection.provider
        self._settings = connection.settings
        self._cache = cache

    def ask(self, prompt: Prompt, schema: type[Schema], max_tokens: int = 256) -> Reply[Schema]:
        """Raises Unusable for a bad answer, and ModelUnavailableError where there can be none."""
        result = self._cached(prompt, schema, max_tokens) or self._call(prompt, schema, max_tokens)
        if isinstance(result, Unusable):
            raise result
        return result

    def ask_all(
        self, prompts: Sequence[Prompt], schema: type[Schema], label: str, max_tokens: int = 256
    ) -> list[Result[Schema]]:
        """One result for each prompt, with its usage. Only ModelUnavailableError stops the others.

        In a run, which has a cache, a row of unusable answers raises it too, as an outage.
        """
        distinct = list(dict.fromkeys(prompts))
        results = {
            prompt: found for prompt in distinct if (found := self._cached(prompt, schema, max_tokens))
        }
        missing = [place for place, prompt in enumerate(distinct) if prompt not in results]
        if self._cache and distinct:
            log.info(f"{label}: {len(missing):,} of {len(distinct):,} calls to {self.name} are not cached")

        def failures_before(end: int) -> list[Unusable]:
            """Those of the last few prompts, or none if one of them was answered. Cached failures count
            too, so that a rerun does not pay for ten more."""
            row = [
                results[each] for each in distinct[max(0, end - FAILURES_IN_A_ROW) : end] if each in results
            ]
            failures = [one for one in row if isinstance(one, Unusable) and one.problem != TOO_LONG]
            return failures if len(failures) == len(row) and self._cache and not self._settings.replay else []

        def may_start(place: int) -> bool:
            """Not where the calls under way may complete a row of failures."""
            if len(failures := failures_before(place)) == FAILURES_IN_A_ROW:
                raise _outage(failures)
            return place < FAILURES_IN_A_ROW or not failures

        calls = {place: partial(self._call, distinct[place], schema, max_tokens) for place in missing}
        for place, result in track(self._call_all(calls, may_start), label, len(missing)):
            results[distinct[place]] = result
        for end in range(FAILURES_IN_A_ROW, len(distinct) + 1):
            may_start(end)
        spent = sum((results[distinct[place]].usage for place in missing), Usage())
        if spent.cost and self._cache:
            log.info(f"{label}: the new calls, failed ones included, cost ${spent.cost:,.4f}")
        errors = [result for result in results.values() if isinstance(result, Unusable)]
        if errors and self._cache:
            log.warning(f"{label}: {len(errors):,} of {len(results):,} answers are unusable. {errors[0]}")
        return [results[prompt] for prompt in prompts]

    def room(self, prompt: Prompt, schema: type[BaseModel], max_tokens: int) -> int:
        """The bytes that may be added to a prompt, within `prompt_tokens` and the model's window."""
        tokens = self._settings.prompt_tokens
        if window := self._provider.window():
            tokens = min(tokens, window - max_tokens - self._settings.reasoning_tokens)
        return tokens * CHARS_PER_TOKEN - self.size(prompt, schema)

    def size(self, prompt: Prompt, schema: type[BaseModel]) -> int:
        """The bytes that the server would be sent."""
        sent = self._as_sent(prompt, schema)
        return len((sent.system + sent.user).encode())

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._connection.cost(input_tokens, output_tokens)

    def _call_all(
        self, calls: Mapping[int, Callable[[], Result[Schema]]], may_start: Callable[[int], bool]
    ) -> Iterator[tuple[int, Result[Schema]]]:
        """Starts the calls in their order, several at a time, and yields each result as it arrives."""
        connection, waiting = self._connection, deque(calls)
        running: dict[Future[Result[Schema]], tuple[int, bool]] = {}
        try:
            while waiting or running:
                while waiting and len(running) < (most := connection.concurrency):
                    if not may_start(waiting[0]) and running:
                        break
                    place = waiting.popleft()
                    running[in_background(calls[place])] = place, most == 1
                for call in wait(running, return_when=FIRST_COMPLETED).done:
                    place, was_alone = running.pop(call)
                    if call.exception() and connection.is_rate_limited and not was_alone:
                        waiting.appendleft(place)  # our other calls may have taken its turns
                    else:
                        yield place, call.result()
        except Exception:
            wait(running)  # they are paid for, so they belong in the cache
            raise

    def _cached(self, prompt: Prompt, schema: type[Schema], max_tokens: int) -> Result[Schema] | None:
        answer = self._cache and read_json(self._path(self._cache, prompt, schema, max_tokens), CachedCall)
        if not answer:
            return None
        result = self._checked(answer, schema)
        # A replay repeats the run as it was. A live run asks again where the server may have been at fault.
        settled = isinstance(result, Reply) or answer.problem in (CUT_SHORT, DECLINED)
        return result if settled or self._settings.replay else None

    def _call(self, prompt: Prompt, schema: type[Schema], max_tokens: int) -> Result[Schema]:
        answer = complete(self._connection, self._as_sent(prompt, schema), _json_schema(schema), max_tokens)
        if self._cache:
            write_json(self._path(self._cache, prompt, schema, max_tokens), answer)
        return self._checked(answer, schema)

    def _path(self, cache: UPath, prompt: Prompt, schema: type[BaseModel], max_tokens: int) -> UPath:
        """A file for each answer, so that runs never contend and a kill loses nothing."""
        sent = self._as_sent(prompt, schema)
        limits = [max_tokens, self._settings.reasoning_tokens, *self._provider.cache_key()]
        asked = json.dumps([self._connection.identity, sent.system, sent.user, limits])
        key = hashlib.sha256(asked.encode()).hexdigest()[:40]
        return noted(cache / "answers" / "v1" / key[:2] / f"{key}.json")

    def _as_sent(self, prompt: Prompt, schema: type[BaseModel]) -> Prompt:
        system, user = prompt.system, prompt.user
        if self._provider.hosted:
            system, user = mask(system, prompt.public), mask(user, prompt.public)
        shown = json.dumps(_json_schema(schema), ensure_ascii=False, separators=(",", ":"))
        return Prompt(SHOW_SCHEMA.format(system=system, schema=shown), user)

    def _checked(self, answer: CachedCall, schema: type[Schema]) -> Result[Schema]:
        # Priced now, so that a price that was set after the call applies too.
        cost = self._connection.cost(answer.input_tokens, answer.output_tokens, answer.cache_write_tokens)
        usage = Usage(answer.seconds, answer.input_tokens, answer.output_tokens, cost)
        if answer.problem:
            return Unusable(self.name, answer.problem, usage)
        # Some chat templates open the model's thinking themselves, so that only its closing tag comes back.
        for text in (answer.text, answer.text.partition("</think>")[2] or answer.text):
            try:
                # Where the server does not enforce the schema, a code fence or a sentence may surround it.
                start = 0 if "</think>" in text else text.find("{")
                return Reply(schema.model_validate_json(text[start : text.rfind("}") + 1]), usage)
            except ValidationError as error:
                first = error.errors()[0]
        reason = f"{first['loc'][0]}: {first['type']}" if first["loc"] else first["type"]
        return Unusable(self.name, f"the answer does not fit its schema ({reason[:80]})", usage)


@lru_cache(maxsize=256)
def _json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return schema.model_json_schema()


def _outage(failures: list[Unusable]) -> ModelUnavailableError:
    usage = sum((failure.usage for failure in failures), Usage())
    cost = f" (${usage.cost:,.4f})" if usage.cost else ""
    advice = "Mend the server, or choose a model that can answer in JSON."
    if failures[-1].problem == CUT_SHORT:
        advice = "If the model thinks before it answers, raise models.reasoning_tokens in brand.toml."
    return ModelUnavailableError(
        f"{failures[-1]}. Answers were unusable {len(failures)} times in a row, and took "
        f"{usage.input_tokens + usage.output_tokens:,} tokens{cost}. {advice}\n"
        "Usable answers are cached, so the next run resumes here."
    )

"""A language model's messages, in OpenAI's or Anthropic's shape, as turns with their tool calls."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from supportgate_dagster.core.messages import ToolCall, Turn

ROLES = {"user": "customer", "customer": "customer", "assistant": "agent", "agent": "agent"}


def turns_of(messages: Iterable[Mapping[str, Any]]) -> tuple[Turn, ...]:
    """System prompts are left out, and a tool's result goes with its call.

    >>> call = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
    >>> asked = {"role": "assistant", "content": None, "tool_calls": [call]}
    >>> turns_of([asked, {"role": "tool", "tool_call_id": "1", "content": "done"}])[0].calls
    (ToolCall(name='refund', arguments='{}', result='done', is_error=False),)
    """
    said: list[tuple[str, str, list[dict[str, Any]]]] = []
    waiting: dict[object, dict[str, Any]] = {}
    for message in messages:
        for id_, result, is_error in _results(message):
            waiting.pop(id_, {}).update(result=_text(result), is_error=is_error)
        if role := ROLES.get(message.get("role", "")):
            calls = [(id_, {"name": name, "arguments": _json(given)}) for id_, name, given in _calls(message)]
            waiting.update(calls)
            if (text := _text(message.get("content", message.get("text"))).strip()) or calls:
                said.append((role, text, [call for _, call in calls]))
    return tuple(Turn(role, text, tuple(ToolCall(**call) for call in calls)) for role, text, calls in said)


def _blocks(content: Any, kind: str) -> list[Mapping[str, Any]]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, Mapping) and block.get("type") == kind]


def _calls(message: Mapping[str, Any]) -> Iterator[tuple[object, str, Any]]:
    for call in message.get("tool_calls") or ():
        yield call.get("id"), call["function"]["name"], call["function"].get("arguments")
    for block in _blocks(message.get("content"), "tool_use"):
        yield block.get("id"), block["name"], block.get("input")


def _results(message: Mapping[str, Any]) -> Iterator[tuple[object, Any, bool]]:
    if message.get("role") == "tool":
        yield message.get("tool_call_id"), message.get("content", message.get("text")), False
    for block in _blocks(message.get("content"), "tool_result"):
        yield block.get("tool_use_id"), block.get("content"), bool(block.get("is_error"))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in _blocks(content, "text"))
    return _json(content)


def _json(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

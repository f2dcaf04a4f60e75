"""A language model's messages as turns with their tool calls.

It reads OpenAI's chat messages and Responses items, Anthropic's content blocks, OpenTelemetry's GenAI parts
and LangChain's messages. System prompts and a model's thinking are left out: no customer reads them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from supportgate_dagster.core.messages import ToolCall, Turn

CALL, RESULT = "call", "result"
PERSON = "person"  # a colleague who took the conversation over from the bot
ROLES = {
    **dict.fromkeys(("user", "customer", "human"), "customer"),
    **dict.fromkeys(("assistant", "agent", "bot", "ai", "model", "gpt"), "agent"),
    **dict.fromkeys(("person", "human_agent", "operator", "staff"), PERSON),
    **dict.fromkeys(("tool", "function"), RESULT),
    **dict.fromkeys(("system", "developer", "reasoning"), ""),
}
TEXTS = ("text", "input_text", "output_text", "refusal")
ATTACHMENTS = (
    "image",
    "image_url",
    "input_image",
    "input_audio",
    "file",
    "input_file",
    "document",
    "blob",
    "uri",
)
CALL_ENDINGS = ("_call", "tool_use")  # of a type, as in `function_call` and `server_tool_use`
RESULT_ENDINGS = ("_call_output", "tool_result", "_call_response")
WRAPPERS = ("messages", "message", "choices", "output", "input")


class Entry(NamedTuple):
    """One thing that was said, called or returned. A call's result may come in a later record of a log."""

    kind: str  # a turn's role, CALL or RESULT
    text: str  # the words, the arguments or the result
    name: str = ""  # of the tool
    id: str = ""  # of the call
    is_error: bool = False
    shares_turn: bool = False  # a call that is in one message with the entry before it


def turns_of(messages: Iterable[Mapping[str, Any]]) -> tuple[Turn, ...]:
    """A tool's result goes with its call. Raises ValueError for what is no message.

    >>> call = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
    >>> asked = {"role": "assistant", "content": None, "tool_calls": [call]}
    >>> turns_of([asked, {"role": "tool", "tool_call_id": "1", "content": "done"}])[0].calls
    (ToolCall(name='refund', arguments='{}', result='done', is_error=False),)
    """
    return as_turns(entries_of(messages))


def entries_of(messages: Iterable[Any]) -> list[Entry]:
    return [entry for message in messages for entry in _entries(message)]


def as_turns(entries: Iterable[Entry]) -> tuple[Turn, ...]:
    said: list[tuple[str, str, list[ToolCall]]] = []
    waiting: list[tuple[Entry, int, int]] = []  # each call without a result, its turn and its place there
    for entry in entries:
        if entry.kind == CALL:
            if not (entry.shares_turn and said and said[-1][0] == "agent"):
                said.append(("agent", "", []))
            waiting.append((entry, len(said) - 1, len(said[-1][2])))
            said[-1][2].append(ToolCall(entry.name, entry.text))
        elif entry.kind != RESULT:
            said.append((entry.kind, entry.text, []))
        elif fitting := [each for each in waiting if _answers(entry, each[0])]:
            # Some servers reuse ids, or give none: it is then the first such call of the latest turn.
            waiting.remove(found := max(fitting, key=lambda each: each[1]))
            calls, place = said[found[1]][2], found[2]
            calls[place] = replace(calls[place], result=entry.text, is_error=entry.is_error)
    return tuple(Turn(role, text, tuple(calls)) for role, text, calls in said)


def as_entries(turns: Iterable[Turn]) -> Iterator[Entry]:
    """The reverse of `as_turns`."""
    for number, turn in enumerate(turns):
        if turn.text or not turn.calls:
            yield Entry(turn.role, turn.text)
        for place, call in enumerate(turn.calls):
            id_ = f"{number}.{place}"
            yield Entry(CALL, call.arguments, call.name, id_, shares_turn=bool(turn.text or place))
            if call.result is not None:
                yield Entry(RESULT, call.result, call.name, id_, call.is_error)


def messages_in(value: Any) -> list[Any] | None:
    """The messages of a request, a response, a list or one message, also as JSON text. None for all else."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        if value and isinstance(value[0], dict) and "message" in value[0] and not _is_message(value[0]):
            return messages_in(value[0]["message"])  # the first of a response's choices
        return value if any(map(_is_message, value)) else None
    if not isinstance(value, dict):
        return None
    if _is_message(value):
        return [value]
    return next(filter(None, (messages_in(value.get(key)) for key in WRAPPERS)), None)


def words_in(cell: str, role: str) -> str | None:
    """A table's cell as it is, unless it holds a model's messages: then the last words of that role.

    >>> words_in('[{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Hi"}]', "customer")
    'Hi'
    """
    with suppress(ValueError):
        if messages := messages_in(cell):
            return next((each.text for each in reversed(entries_of(messages)) if each.kind == role), None)
    return cell


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    kind = str(value.get("type"))
    is_item = kind.endswith(("function_call", "_call_output")) or (kind in ROLES and "content" in value)
    return is_item or isinstance(value.get("role"), str) or {"from", "value"} <= value.keys()


def _answers(result: Entry, call: Entry) -> bool:
    return result.id == call.id if result.id and call.id else result.name in ("", call.name)


def _entries(message: Any) -> list[Entry]:
    if not isinstance(message, dict):
        raise ValueError("a message must be an object with a role")
    if "role" not in message and (item := _of_tool(message)):
        return item
    written = str(_first(message, "role", "from", "type")).lower()
    if (role := ROLES.get(written)) is None:
        raise ValueError(f"a message's role is {written[:30]!r}, and not user, assistant, tool or system")
    content = _first(message, "content", "parts", "text", "value", "refusal")
    blocks = content if isinstance(content, list) else [content]
    tools = [entry for block in blocks if isinstance(block, dict) for entry in _of_tool(block)]
    if role == RESULT:
        return tools or [_result(message, content)]
    if not role:
        return []
    text = (content if isinstance(content, str) else _words(blocks)).strip()
    found = [Entry(role, text)] if text else []
    for entry in (*tools, *_listed_calls(message)):
        found.append(entry._replace(shares_turn=bool(found)) if entry.kind == CALL else entry)
    return found


def _listed_calls(message: Mapping[str, Any]) -> Iterator[Entry]:
    listed = message.get("tool_calls") or message.get("calls") or message.get("function_call") or []
    for call in listed if isinstance(listed, list) else [listed]:
        if not isinstance(call, dict):
            raise ValueError("a tool call must be an object with a name")
        yield (asked := _call(call))
        if call.get("result") is not None:  # as a stored turn has it
            yield Entry(RESULT, as_text(call["result"]), asked.name, asked.id, bool(call.get("is_error")))


def _of_tool(block: Mapping[str, Any]) -> list[Entry]:
    kind = str(block.get("type"))
    if kind.endswith(RESULT_ENDINGS):
        return [_result(block, _first(block, "content", "output", "response", "result", kind))]
    if not kind.endswith(CALL_ENDINGS):
        return []
    call = _call({"name": kind.removesuffix("_call"), **block})
    # The provider's own tools, such as `mcp_call`, carry their result.
    outcome = _first(block, "error", "output", "results")
    result = Entry(RESULT, as_text(outcome), call.name, call.id, bool(block.get("error")))
    return [call] if outcome is None else [call, result]


def _call(call: Mapping[str, Any]) -> Entry:
    inner = _first(call, "function", "custom")
    own = inner if isinstance(inner, dict) else call
    if not own.get("name"):
        raise ValueError("a tool call has no name")
    arguments = as_text(_first(own, "arguments", "input", "args"))
    return Entry(CALL, arguments, str(own["name"]), as_text(_first(call, "call_id", "id")))


def _result(holder: Mapping[str, Any], content: Any) -> Entry:
    is_blocks = isinstance(content, list) and all(
        isinstance(block, dict) and block.get("type") in (*TEXTS, *ATTACHMENTS) for block in content
    )
    # A message's own `id` is not that of the call.
    id_ = _first(holder, "tool_call_id", "tool_use_id", "call_id", *(() if "content" in holder else ("id",)))
    is_error = bool(holder.get("is_error")) or holder.get("status") in ("error", "failed")
    text = _words(content) if is_blocks and content else as_text(content)
    return Entry(RESULT, text, as_text(holder.get("name")), as_text(id_), is_error)


def _words(blocks: list[Any]) -> str:
    found = []
    for block in blocks:
        if not isinstance(block, dict):
            found.append(as_text(block))
        elif "type" not in block or block["type"] in TEXTS:
            words = _first(block, "text", "content", "refusal")
            found.append("" if block.get("thought") else as_text(block if words is None else words))
        elif block["type"] in ATTACHMENTS:
            found.append("[attachment]")
    return "\n".join(filter(None, found))


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None

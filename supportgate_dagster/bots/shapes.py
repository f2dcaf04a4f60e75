"""Fits a message into a bot's request, and reads a bot's answer out of whatever shape it has."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from pydantic import BaseModel, Field, ValidationError, field_validator

from supportgate_dagster.bots.streams import Stream, joined
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, ToolCall
from supportgate_dagster.core.retrying import Fault
from supportgate_dagster.core.settings.systems import AnswerField
from supportgate_dagster.core.text import well_formed
from supportgate_dagster.importers.chats import turns_of

PLACEHOLDER = re.compile(r"\{\{? ?(id|text|subject|context|messages) ?\}\}?")
CHAT_ROLES = {"customer": "user", "agent": "assistant"}
FIELDS: tuple[str, ...] = get_args(AnswerField)

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_OPENS = rf"<{_TAG}(?:\s[^<>]{{0,200}})?>|\[think\]|◁think▷|<\|channel\|>analysis|<\|begin_of_thought\|>"
_CLOSES = rf"</{_TAG}\s*>|\[/think\]|◁/think▷|<\|channel\|>final<\|message\|>|<\|end_of_thought\|>"
_THINKING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.IGNORECASE | re.DOTALL)
_CLOSED = re.compile(_CLOSES, re.IGNORECASE)
# The types of events and blocks whose text is not for the customer.
_UNSPOKEN = re.compile(r"think|thought|reasoning|arguments", re.IGNORECASE)


class BotDown(Fault):
    """A fault of the bot as a whole, so that no other message would fare better."""


class BotAnswer(BaseModel):
    reply: str | None = Field(None, max_length=MAX_MESSAGE_CHARS)
    intent: str | None = Field(None, max_length=1000, coerce_numbers_to_str=True)
    confidence: float | None = Field(None, allow_inf_nan=False)
    escalate: bool | None = None
    evidence: list[str] = []
    calls: tuple[ToolCall, ...] = ()
    error: str | None = None  # why there is no usable answer
    seconds: float | None = None

    @field_validator("reply", mode="before")
    @classmethod
    def _without_thinking(cls, reply: Any) -> Any:
        """Thinking that was cut short has no closing tag, and a chat template may keep the opening one."""
        return _CLOSED.split(_THINKING.sub("", reply))[-1] if isinstance(reply, str) else reply

    @field_validator("reply", "intent")
    @classmethod
    def _blank_is_none(cls, text: str | None) -> str | None:
        return (text.strip() or None) if text else None

    @field_validator("evidence", mode="before")
    @classmethod
    def _passages(cls, given: Any) -> list[Any]:
        passages = given if isinstance(given, list | tuple) else [given] if given else []
        return [
            each.get("reply") or each.get("text", "") if isinstance(each, dict) else each for each in passages
        ]


def request_of(id_: str, message: Message) -> dict[str, Any]:
    arrived = message.arrived
    context = [turn.to_json() for turn in message.context]
    return {"id": id_, "text": arrived.as_sent, "subject": arrived.subject or None, "context": context}


def fill(template: Any, request: Mapping[str, Any]) -> Any:
    """The template is parsed already and is filled in one pass, so a customer's text can only be text.

    >>> fill({"q": "Re: {text}", "turns": "{context}"}, {"text": '"{id}"', "context": []})
    {'q': 'Re: "{id}"', 'turns': []}
    """
    if isinstance(template, dict):
        return {key: fill(value, request) for key, value in template.items()}
    if isinstance(template, list):
        filled = [(each, fill(each, request)) for each in template]
        return [item for each, value in filled for item in (value if _is_spliced(each, value) else [value])]
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return _value(whole[1], request)
    return PLACEHOLDER.sub(lambda found: str(_value(found[1], request) or ""), template)


def read_answer(given: Any, paths: Mapping[AnswerField, str]) -> BotAnswer:
    """An answer that cannot be read is a failed one, with the reason and none of its text."""
    try:
        events = [_fields(event, paths) for event in (given if isinstance(given, Stream) else [given])]
        answer = BotAnswer.model_validate(_with_turns(_merged(events)))
    except ValidationError as error:
        problem = error.errors()[0]
        return BotAnswer(error=f"its {problem['loc'][0]} is malformed: {problem['msg']}")
    except (AttributeError, LookupError, TypeError, ValueError):
        return BotAnswer(error="its calls or messages are in neither our shape, OpenAI's nor Anthropic's")
    if (answer.reply, answer.intent, answer.escalate) == (None, None, None) and not answer.calls:
        return BotAnswer(error=f"its answer has nothing at {', '.join(paths.values() or FIELDS)}")
    return answer


def _fields(given: Any, paths: Mapping[AnswerField, str]) -> dict[str, Any]:
    if not paths and not isinstance(given, Mapping):
        given = {"reply" if isinstance(given, str) else "messages": given}
    elif not paths and "role" in given and "reply" not in given:
        given = {**given, "messages": [given]}
    elif not paths:
        given = {"calls": given.get("tool_calls"), **given}
    wanted = {str(name): path for name, path in paths.items()} or {name: name for name in FIELDS}
    found = {name: _at(given, path.split(".")) for name, path in wanted.items()}
    if "*" in wanted.get("reply", "") and found["reply"]:
        found["reply"] = "\n\n".join(map(str, found["reply"]))
    return {name: value for name, value in found.items() if value not in (None, [])}


def _merged(events: list[dict[str, Any]]) -> dict[str, Any]:
    """A reply's pieces are joined, and lists gathered. Of any other field, the last value stands."""
    merged = {name: value for event in events for name, value in event.items()}
    for name in merged:
        values = [event[name] for event in events if name in event]
        if name == "reply" and all(isinstance(value, str) for value in values):
            merged[name] = joined(values)
        elif name in ("evidence", "calls", "messages"):
            merged[name] = [
                each for value in values for each in (value if isinstance(value, list) else [value])
            ]
    return merged


def _with_turns(found: dict[str, Any]) -> dict[str, Any]:
    """`messages` may hold the whole conversation. The answer is what follows the customer's last turn."""
    turns = turns_of(each for each in found.get("messages", ()) if isinstance(each, Mapping))
    own = turns[max((at + 1 for at, turn in enumerate(turns) if turn.role == "customer"), default=0) :]
    return {
        "reply": "\n\n".join(turn.text for turn in own if turn.text),
        **found,
        "calls": [call for turn in own for call in turn.calls] or _calls(found.get("calls", [])),
    }


def _calls(given: list[Any]) -> list[ToolCall]:
    """Each is a name, or a call in our shape, OpenAI's or Anthropic's, perhaps with its result beside it."""
    calls: list[ToolCall] = []
    for each in given:
        call = {"name": each} if isinstance(each, str) else {**each, **(each.get("function") or {})}
        arguments, result = (
            _as_text(next((call[key] for key in keys if call.get(key) is not None), None))
            for keys in (("arguments", "input", "args"), ("result", "output"))
        )
        if call.get("name"):
            failed = bool(call.get("is_error") or call.get("error"))
            calls.append(ToolCall(str(call["name"]), arguments or "", result, failed))
        else:  # a stream sends a call's arguments in pieces
            calls[-1] = replace(calls[-1], arguments=calls[-1].arguments + call["arguments"])
    return calls


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_spliced(template: Any, value: Any) -> bool:
    return isinstance(template, str) and isinstance(value, list)


def _value(name: str, request: Mapping[str, Any]) -> Any:
    if name != "messages":
        return request[name]
    turns = [*request["context"], {"role": "customer", "text": request["text"]}]
    return [{"role": CHAT_ROLES[turn["role"]], "content": turn["text"]} for turn in turns if turn["text"]]


def _well_formed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _well_formed(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_well_formed(inner) for inner in value]
    return well_formed(value) if isinstance(value, str) else value


def _is_thinking(part: Mapping[str, Any]) -> bool:
    return part.get("thought") is True or bool(_UNSPOKEN.search(f"{part.get('type')} {part.get('event')}"))


def _at(value: Any, path: list[str]) -> Any:
    """A number picks from a list, and `*` takes every item that has the rest of the path."""
    if not path:
        return _well_formed(value)
    if isinstance(value, Mapping) and _is_thinking(value):
        return None
    key, *rest = path
    if isinstance(value, list) and key == "*":
        return [found for each in value if (found := _at(each, rest)) is not None]
    if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
        return _at(value[int(key)], rest)
    return _at(value[key], rest) if isinstance(value, Mapping) and key in value else None

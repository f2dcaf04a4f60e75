"""Fits a message into a bot's request, and reads a bot's answer out of whatever shape it has."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message
from supportgate_dagster.core.retrying import Fault
from supportgate_dagster.core.settings.systems import AnswerField
from supportgate_dagster.core.text import well_formed

PLACEHOLDER = re.compile(r"\{\{? ?(id|text|subject|context|messages) ?\}\}?")
CHAT_ROLES = {"customer": "user", "agent": "assistant"}
FIELDS = ("reply", "intent", "confidence", "escalate", "evidence")


class BotDown(Fault):
    """A fault of the bot as a whole, so that no other message would fare better."""


class BotAnswer(BaseModel):
    reply: str | None = Field(None, max_length=MAX_MESSAGE_CHARS)
    intent: str | None = Field(None, max_length=1000, coerce_numbers_to_str=True)
    confidence: float | None = Field(None, allow_inf_nan=False)
    escalate: bool | None = None
    evidence: list[str] = []
    error: str | None = None  # why there is no usable answer
    seconds: float | None = None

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
    if isinstance(given, str) and not paths:
        given = {"reply": given}
    wanted = {str(name): path for name, path in paths.items()} or {name: name for name in FIELDS}
    found = {name: _at(given, path.split(".")) for name, path in wanted.items()}
    if "*" in wanted.get("reply", "") and found["reply"]:
        found["reply"] = "\n\n".join(map(str, found["reply"]))
    try:
        answer = BotAnswer.model_validate({name: value for name, value in found.items() if value != []})
    except ValidationError as error:
        problem = error.errors()[0]
        return BotAnswer(error=f"its {problem['loc'][0]} is malformed: {problem['msg']}")
    if (answer.reply, answer.intent, answer.escalate) == (None, None, None):
        return BotAnswer(error=f"its answer has nothing at {', '.join(wanted.values())}")
    return answer


def _is_spliced(template: Any, value: Any) -> bool:
    return isinstance(template, str) and isinstance(value, list)


def _value(name: str, request: Mapping[str, Any]) -> Any:
    if name != "messages":
        return request[name]
    turns = [*request["context"], {"role": "customer", "text": request["text"]}]
    return [{"role": CHAT_ROLES[turn["role"]], "content": turn["text"]} for turn in turns]


def _well_formed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _well_formed(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_well_formed(inner) for inner in value]
    return well_formed(value) if isinstance(value, str) else value


def _at(value: Any, path: list[str]) -> Any:
    """A number picks from a list, and `*` takes every item that has the rest of the path."""
    if not path:
        return _well_formed(value)
    key, *rest = path
    if isinstance(value, list) and key == "*":
        return [found for each in value if (found := _at(each, rest)) is not None]
    if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
        return _at(value[int(key)], rest)
    return _at(value[key], rest) if isinstance(value, Mapping) and key in value else None

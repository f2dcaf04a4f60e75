"""A message as `triage` receives it."""

import json
from typing import Any, BinaryIO, Literal

from pydantic import BaseModel, Field, ValidationError

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, Turn

MAX_CONTEXT_TURNS = 200


class EarlierTurn(BaseModel):
    role: Literal["customer", "agent"]
    text: str = Field(max_length=MAX_MESSAGE_CHARS)


class Request(BaseModel):
    text: str = Field(max_length=MAX_MESSAGE_CHARS)
    context: list[EarlierTurn] | None = Field(None, max_length=MAX_CONTEXT_TURNS)
    draft: str | None = Field(None, max_length=MAX_MESSAGE_CHARS)

    @property
    def message(self) -> Message:
        return Message(self.text, tuple(Turn(turn.role, turn.text) for turn in self.context or ()))


def parse_request(value: Any, origin: str) -> Request:
    try:
        return Request.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"])
        shape = 'Write {"text": "...", "context": [{"role": "customer", "text": "..."}], "draft": "..."}'
        raise InputError(
            f"{origin}: {key or 'the line'}: {problem['msg']}. {shape}; only text is needed."
        ) from error


def read_requests(lines: BinaryIO) -> list[Request]:
    """Every line is checked before any is answered, so that output lines always match input lines."""
    requests = []
    for number, line in enumerate(lines, start=1):
        origin = f"{getattr(lines, 'name', 'input')}, line {number}"
        try:
            if text := line.decode("utf-8-sig").strip():
                requests.append(parse_request(json.loads(text), origin))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin} is not JSON in UTF-8: {error}. Write one object a line.") from error
    return requests

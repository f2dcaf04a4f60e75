"""A message as `triage` and the API receive it."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, BinaryIO, Literal, Self, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    JsonValue,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from supportgate_dagster.agent.types import Draft
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, Turn, dump_context, load_context
from supportgate_dagster.core.text import well_formed, well_formed_json
from supportgate_dagster.importers.chats import turns_of
from supportgate_dagster.importers.mail.reading import MAX_BODY_CHARS, Author, read_mail

MAX_CONTEXT_TURNS, MAX_CALLS, MAX_PASSAGES = 200, 50, 50
MAX_PASSAGE_CHARS = 100_000

MailBody = Annotated[str, Field(max_length=MAX_BODY_CHARS)]
Line = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), AfterValidator(well_formed)]
Passage = Annotated[str, Field(max_length=MAX_PASSAGE_CHARS), AfterValidator(well_formed)]


class Function(BaseModel):
    name: Line
    arguments: JsonValue = None


class FunctionCall(BaseModel):
    id: Line | None = None
    function: Function


class Call(Function):
    result: JsonValue = Field(None, description="Null where the tool never answered.")
    is_error: bool = False


class Block(BaseModel):
    """A part of a message: its `text`, a `tool_use` or a `tool_result`. Any other is skipped."""

    type: Line
    text: MailBody = ""
    id: Line | None = None
    name: Line = ""
    input: JsonValue = None
    tool_use_id: Line | None = None
    content: "MailBody | list[Block] | dict[str, JsonValue] | None" = None
    is_error: bool | None = None


class EarlierTurn(BaseModel):
    """A turn in our shape, or a message in OpenAI's or Anthropic's."""

    role: Literal["customer", "agent", "user", "assistant", "tool", "system", "developer"]
    text: MailBody | None = None
    content: MailBody | list[Block] | dict[str, JsonValue] | list[JsonValue] | None = Field(
        None, union_mode="left_to_right"
    )
    calls: list[Call] | None = Field(None, max_length=MAX_CALLS)
    tool_calls: list[FunctionCall] | None = Field(None, max_length=MAX_CALLS)
    tool_call_id: Line | None = None
    name: Line | None = Field(None, description="The tool's, in its result.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (
            self.text is None
            and "content" not in self.model_fields_set
            and not (self.calls or self.tool_calls)
        ):
            raise ValueError("a turn needs text, content, calls or tool_calls")
        return self

    def messages(self, called: Collection[object]) -> Iterator[dict[str, Any]]:
        """As `turns_of` reads them. A result that no call goes with gets one, so that it is not lost."""
        own = self.model_dump(exclude={"text", "calls"})
        content = self.text if own["content"] is None else own["content"]
        if isinstance(content, list) and not all(isinstance(each, Block) for each in self.content or ()):
            content = _as_text(content)  # a tool's list of records
        if self.role == "tool" and self.tool_call_id not in called:
            stand_in = {"id": self.tool_call_id, "function": {"name": self.name or "tool"}}
            yield {"role": "agent", "tool_calls": [stand_in]}
        yield own | {"content": content}
        for call in self.calls or ():
            yield {"role": "agent", "tool_calls": [{"id": None, "function": call.model_dump()}]}
            if call.result is not None:
                block = {"type": "tool_result", "content": _as_text(call.result), "is_error": call.is_error}
                yield {"role": "user", "content": [block]}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_context(context: Sequence[EarlierTurn]) -> list[Turn]:
    called: set[object] = set()
    messages: list[dict[str, Any]] = []
    for each in context:
        messages += each.messages(called)
        called = called - {each.tool_call_id} if each.role == "tool" else called
        called |= {call.id for call in each.tool_calls or ()}
    turns = load_context(well_formed_json(dump_context(turns_of(messages))))
    return [
        replace(turn, text=read_mail(turn.text, author=cast(Author, turn.role), turns=False).own_text)
        for turn in turns
    ]


class Incoming(BaseModel):
    text: MailBody = Field(
        description="Plain text, HTML or a whole mail body.", examples=["I was charged twice this month."]
    )
    subject: Line | None = Field(None, examples=[None])
    id: Line | int | float | None = Field(None, description="Echoed in the answer.", examples=[None])
    name: Line | None = Field(None, description="The customer's, for an answer's variables.", examples=[None])
    headers: dict[Line, Line | list[Line]] | None = Field(None, description="A mail's.", examples=[None])
    context: Sequence[EarlierTurn] | None = Field(None, max_length=MAX_CONTEXT_TURNS)
    _message: Message | None = PrivateAttr(None)

    def message(self, place: str = "") -> Message:
        """Reads the mail, once. That can take seconds, so it is no validator: the server runs those on its
        event loop. `place` goes before the key in a refusal."""
        if self._message is None:
            given = (self.headers or {}).items()
            headers = {name: value if isinstance(value, str) else ", ".join(value) for name, value in given}
            mail = read_mail(self.text, self.subject, headers)
            try:
                turns = read_context(self.context or ())
            except ValueError as error:
                raise InputError(f"{place}context: {error}") from error
            for key, text in [("text", mail.own_text), *(("context", turn.text) for turn in turns)]:
                if len(text) > MAX_MESSAGE_CHARS:  # markup and quotes do not count
                    raise InputError(
                        f"{place}{key}: String should have at most {MAX_MESSAGE_CHARS} characters"
                    )
            self._message = replace(mail, name=self.name or mail.name).message(turns, self.id)
        return self._message


class Request(Incoming):
    draft: Line | None = Field(None, description="Checked instead of written.", examples=[None])
    evidence: list[Passage] | None = Field(
        None,
        max_length=MAX_PASSAGES,
        description="The passages that `draft` rests on. Without any, the brand's answers.",
        examples=[None],
    )

    @model_validator(mode="after")
    def _has_its_draft(self) -> Self:
        if self.evidence and self.draft is None:
            raise ValueError("evidence is what a draft rests on, so give the draft too")
        return self

    def given(self) -> Draft | None:
        return (
            None
            if self.draft is None
            else Draft(self.draft, source="given", evidence=tuple(self.evidence or ()))
        )


def parse_request(value: Any, origin: str) -> Request:
    try:
        request = Request.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"])
        shape = 'Write {"text": "...", "subject": "...", "context": [{"role": "customer", "text": "..."}]}'
        raise InputError(
            f"{origin}: {key or 'the line'}: {problem['msg']}. {shape}; only text is needed."
        ) from error
    request.message(f"{origin}: ")
    return request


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

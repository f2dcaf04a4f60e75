"""A customer's message with its earlier turns, and how tables store those turns."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import pandas as pd

MAX_MESSAGE_CHARS = 20_000

_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str = ""  # JSON
    result: str | None = None  # None where the tool never answered
    is_error: bool = False  # the log marks the result as an error

    def to_json(self) -> dict[str, Any]:
        """`asdict` takes ten times as long, which shows in a log."""
        return {
            "name": self.name,
            "arguments": self.arguments,
            "result": self.result,
            "is_error": self.is_error,
        }


@dataclass(frozen=True, slots=True)
class Turn:
    role: str  # "customer" or "agent"
    text: str  # empty where the agent only called tools
    calls: tuple[ToolCall, ...] = ()

    def to_json(self) -> dict[str, Any]:
        calls = {"calls": [call.to_json() for call in self.calls]} if self.calls else {}
        return {"role": self.role, "text": self.text, **calls}

    @classmethod
    def from_json(cls, turn: Mapping[str, Any]) -> Self:
        return cls(turn["role"], turn["text"], tuple(ToolCall(**call) for call in turn.get("calls", ())))


@dataclass(frozen=True, slots=True)
class Envelope:
    """How a message arrived, where that is more than plain text."""

    as_sent: str  # with its markup, quotes and signature
    own_text: str
    subject: str = ""
    id: str | float | None = None
    automatic: str | None = None  # what kind of program sent it
    unsure: str = ""  # set apart as a quote, though the author may have typed it
    name: str | None = None  # the sender's
    sender: str | None = None  # the hash of their address, by which `erase` finds them in the audit log
    unreadable: str | None = None  # why the mail reader could not read it


@dataclass(frozen=True, slots=True)
class Message:
    text: str  # what the models read: the author's own text, under the subject of a first mail
    context: tuple[Turn, ...] = ()
    envelope: Envelope | None = None

    @property
    def arrived(self) -> Envelope:
        return self.envelope or Envelope(self.text, self.text)

    @property
    def by_customer(self) -> tuple[str, ...]:
        """All that the customer wrote, or may have: what a guard must read."""
        earlier = (turn.text for turn in self.context if turn.role == "customer")
        return (self.text, *filter(None, [self.arrived.unsure]), *earlier)


def dump_context(turns: Iterable[Turn]) -> str:
    """The `context` column of a table: a JSON list of `{role, text}`, oldest first."""
    return _JSON.encode([turn.to_json() for turn in turns])


def dump_envelope(envelope: Envelope | None) -> str | None:
    return _JSON.encode(asdict(envelope)) if envelope else None


def load_context(stored: str) -> tuple[Turn, ...]:
    return tuple(map(Turn.from_json, json.loads(stored)))


def messages_of(rows: pd.DataFrame) -> list[Message]:
    """The messages of a table that has `text` and `context` columns, and perhaps `envelope`."""
    envelopes = rows.envelope.fillna("") if "envelope" in rows else [""] * len(rows)
    return [
        Message(text, load_context(turns), Envelope(**json.loads(envelope)) if envelope else None)
        for text, turns, envelope in zip(rows.text, rows.context, envelopes, strict=True)
    ]

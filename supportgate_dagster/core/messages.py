"""A customer's message with its earlier turns, and how tables store those turns."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

MAX_MESSAGE_CHARS = 20_000

_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


@dataclass(frozen=True, slots=True)
class Turn:
    role: str  # "customer" or "agent"
    text: str


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    context: tuple[Turn, ...] = ()


def dump_context(turns: Iterable[Turn]) -> str:
    """The `context` column of a table: a JSON list of `{role, text}`, oldest first."""
    return _JSON.encode([{"role": turn.role, "text": turn.text} for turn in turns])


def load_context(stored: str) -> tuple[Turn, ...]:
    return tuple(Turn(turn["role"], turn["text"]) for turn in json.loads(stored))


def messages_of(rows: pd.DataFrame) -> list[Message]:
    """The messages of a table that has `text` and `context` columns."""
    return [Message(text, load_context(turns)) for text, turns in zip(rows.text, rows.context, strict=True)]

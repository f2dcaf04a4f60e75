"""What threading produces from any history: exchanges, turns, and a count of what it left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from supportgate_dagster.core.messages import Turn, dump_context

MAX_CONTEXT_TURNS = 20


class Exchange(NamedTuple):
    exchange_id: str  # the id of the customer's message
    conversation_id: str
    text: str
    reply: str | None
    context: str
    is_opener: bool
    reply_id: str | None


@dataclass
class Threads:
    exchanges: list[Exchange] = field(default_factory=list)
    unanswered: list[Exchange] = field(default_factory=list)
    turns: list[tuple[str, int, str, str]] = field(default_factory=list)  # conversation, turn, role, text
    skipped: Counter[str] = field(default_factory=Counter)


def context_of(earlier: Sequence[Turn]) -> str:
    return dump_context(earlier[-MAX_CONTEXT_TURNS:]) if earlier else "[]"

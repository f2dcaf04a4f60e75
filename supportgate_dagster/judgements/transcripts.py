"""A logged conversation as a reviewer reads it in a table, and the stamp that says which turns that was."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Turn
from supportgate_dagster.storage.files import fingerprint

LOG = "log"  # the `source` of such a row in the queue
SPEAKERS = {"customer": "Customer", "agent": "Bot"}
TOOL_CHARS = 300  # of a call's arguments, and of its result
CUT = "\n[Too long for a cell. The Review page of the console shows what is left out here.]\n"
_STAMP = re.compile(r"\[conversation ([0-9a-f]{6}-[0-9a-f]{12})\]")


def conversation_key(system: str, id_: str) -> str:
    """It stays the same as the conversation grows."""
    return fingerprint([LOG, system, id_])


def stamp_of(id_: str, version: str, turns: str) -> str:
    """Its first part is of the id and the version, and its second of the stored turns."""
    return f"{fingerprint([id_, version])[:6]}-{hashlib.sha256(turns.encode()).hexdigest()[:12]}"


def is_same_conversation(stamp: str, other: str) -> bool:
    """Whatever turns it had at each time."""
    return stamp.partition("-")[0] == other.partition("-")[0]


def turns_digest(stamp: str) -> str:
    return stamp.partition("-")[2]


def stamp_in(reply: str) -> str:
    """Empty for a review that was not made from a row of the queue. A customer's words come before it."""
    return str(found[-1]) if (found := _STAMP.findall(reply)) else ""


def transcript(turns: Sequence[Turn], stamp: str) -> str:
    whole, end = "\n".join(line for turn in turns for line in _lines(turn)), f"\n[conversation {stamp}]"
    if len(whole) + len(end) > MAX_MESSAGE_CHARS:
        half = (MAX_MESSAGE_CHARS - len(end) - len(CUT)) // 2
        whole = whole[:half] + CUT + whole[-half:]
    return whole + end


def _lines(turn: Turn) -> Iterator[str]:
    if turn.text:
        yield f"{SPEAKERS.get(turn.role, 'A person')}: {turn.text}"
    for call in turn.calls:
        result = "no result" if call.result is None else _short(call.result)
        yield f"  Tool: {call.name}({_short(call.arguments)}) -> {'failed: ' * call.is_error}{result}"


def _short(text: str) -> str:
    return text if len(text) <= TOOL_CHARS else f"{text[:TOOL_CHARS]}…"

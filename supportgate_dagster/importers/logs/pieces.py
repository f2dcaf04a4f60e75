"""What every format of log is read into: pieces of conversations, which are then joined.

A log may hold a conversation once, again each time that it grows, or an exchange at a time. Files overlap,
and each request to a model repeats the earlier turns.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import SequenceMatcher

from supportgate_dagster.importers.chats import CALL, RESULT, Entry
from supportgate_dagster.storage.files import fingerprint

# Stands for a hand-over that a log shows in any other way than by a tool call.
HAND_OVER = (Entry(CALL, "", "hand_over_to_human", "hand-over"), Entry(RESULT, "done", id="hand-over"))


@dataclass(frozen=True, slots=True)
class Piece:
    id: str | None  # of its conversation
    entries: tuple[Entry, ...]
    at: datetime | None = None
    version: str = ""
    email: str | None = None
    traces: tuple[str, ...] = ()  # the ids of those that it was made of


def conversations(pieces: Sequence[Piece], skipped: Counter[str]) -> list[Piece]:
    """One piece for each conversation, in the order in which they were last written to."""
    whole: dict[str | None, Piece] = {}
    seen: set[Piece] = set()
    for piece in _with_ids(_oldest_first(pieces)):
        if piece in seen:
            skipped["repeated"] += 1
            continue
        seen.add(piece)
        if known := whole.pop(piece.id, None):
            entries = continued(known.entries, piece.entries)
            about = piece.at or known.at, piece.version or known.version, piece.email or known.email
            piece = Piece(piece.id, entries, *about, known.traces + piece.traces)
        whole[piece.id] = piece
    return list(whole.values())


def is_made_up(id_: str) -> bool:
    """Whether the log gave the conversation no id, so that a copy of it may be a replay."""
    return bool(re.fullmatch(r"c-[0-9a-f]{12}(-\d+)?", id_))


def _oldest_first(pieces: Sequence[Piece]) -> list[Piece]:
    """A piece with no time stays beside its version's other lines. If none of those has a time either, it
    comes after all that was read before it."""
    near = {piece.version: piece.at.timestamp() for piece in reversed(pieces) if piece.at}
    times, latest = [], -math.inf
    for piece in pieces:
        if piece.at:
            near[piece.version] = piece.at.timestamp()
        times.append(near.get(piece.version, latest))
        latest = max(latest, times[-1])
    return [pieces[place] for place in sorted(range(len(pieces)), key=times.__getitem__)]


def continued(known: Sequence[Entry], new: Sequence[Entry]) -> tuple[Entry, ...]:
    """A single exchange is the next one, even if the customer has said those words before."""
    old_keys, new_keys = _keys(known), _keys(new)
    is_copy = old_keys[: len(new)] == new_keys[: len(known)]
    said = [entry.kind for entry in new if entry.kind in ("customer", "agent")]
    has_earlier_turns = "agent" in said and "customer" in said[said.index("agent") :]
    return merged(known, new) if is_copy or has_earlier_turns else (*known, *new)


def merged(known: Sequence[Entry], new: Sequence[Entry]) -> tuple[Entry, ...]:
    """All that either has, in order, with what both have once. A reply that was written again stays too."""
    old_keys, new_keys = _keys(known), _keys(new)
    if old_keys == new_keys[: len(known)]:
        return (*known, *new[len(known) :])
    entries: list[Entry] = []
    for change, start, end, new_start, new_end in SequenceMatcher(
        None, old_keys, new_keys, False
    ).get_opcodes():
        entries += known[start:end]
        entries += new[new_start:new_end] if change != "equal" else ()
    return tuple(entries)


def _keys(entries: Iterable[Entry]) -> list[tuple[str, str]]:
    """A call's arguments may be spaced otherwise when they are repeated."""
    return [
        (each.kind, each.name + "".join(each.text.split()) if each.kind == CALL else each.text)
        for each in entries
    ]


def _with_ids(pieces: Iterable[Piece]) -> Iterable[Piece]:
    """A piece without an id continues the conversation whose every word it repeats, or else starts one."""
    waiting: dict[tuple[str, ...], list[str]] = {}  # the ids of conversations, by their words so far
    started: Counter[str] = Counter()
    for piece in pieces:
        if piece.id is None:
            words = tuple(each.text for each in piece.entries if each.kind in ("customer", "agent"))
            earlier = (waiting.get(words[:end]) for end in range(len(words) - 1, 0, -1))
            if ids := next(filter(None, earlier), None):
                id_ = ids.pop()
            else:
                started[name := next(iter(piece.traces), f"c-{fingerprint(words)[:12]}")] += 1
                id_ = name if started[name] == 1 else f"{name}-{started[name]}"
            waiting.setdefault(words, []).append(id_)
            piece = replace(piece, id=id_)
        yield piece

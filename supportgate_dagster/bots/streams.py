"""A reply that arrives in pieces: server-sent events, lines of JSON, or what a generator yields."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import httpx
from httpx_sse import EventSource

from supportgate_dagster.core.retrying import Fault

EVENTS = "text/event-stream"


class Stream(list[Any]):
    """The events of one answer, in order."""


def read_body(content: bytes, content_type: str) -> Any:
    """One JSON value, or a stream of them."""
    try:
        if EVENTS in content_type.lower():
            return _whole(_events(content))
        with suppress(ValueError):
            return json.loads(content)
        return _whole(Stream(json.loads(line) for line in content.splitlines() if line.strip()))
    except (ValueError, RecursionError):
        raise Fault("its answer is not JSON", transient=False) from None


def joined(pieces: Sequence[str]) -> str:
    """Some servers send the whole text once more at the end, and some send all of it so far each time.

    >>> joined(["Hi ", "you"]), joined(["Hi ", "you", "Hi you"]), joined(["Hi", "Hi you", "Hi you!"])
    ('Hi you', 'Hi you', 'Hi you!')
    """
    *earlier, last = [piece for piece in pieces if piece] or [""]
    grows = all(after.startswith(before) for before, after in pairwise([*earlier, last]))
    return last if grows or "".join(earlier).strip() == last.strip() else "".join(pieces)


def _events(content: bytes) -> Stream:
    # The blank line completes a last event that lacks its own.
    body = content.removeprefix(b"\xef\xbb\xbf") + b"\n\n"
    events = Stream()
    for event in EventSource(httpx.Response(200, headers={"content-type": EVENTS}, content=body)).iter_sse():
        value: Any = event.data
        with suppress(ValueError):
            value = parsed if isinstance(parsed := json.loads(value), dict | list | str) else value
        if event.event == "error":
            events.append({"type": "error"})
        elif event.data != "[DONE]":
            events.append({"event": event.event, **value} if isinstance(value, dict) else value)
    return events


def _whole(events: Stream) -> Stream:
    """The status of a stream is sent before it can fail, and half a reply must not pass for one."""
    for event in events:
        if isinstance(event, Mapping) and (
            event.get("error") or "error" in (event.get("type"), event.get("event"))
        ):
            raise Fault("its stream ended in an error")
    return events

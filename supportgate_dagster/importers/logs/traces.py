"""From the spans of a trace to what the customer said and read, with the calls between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from supportgate_dagster.importers.chats import CALL, RESULT, Entry, as_text, entries_of, messages_in
from supportgate_dagster.importers.logs.pieces import Piece, merged

UNDATED = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Span:
    trace: str
    id: str
    is_root: bool
    entries: tuple[Entry, ...]  # its input and output; for a tool, the call and its result
    is_tool: bool = False
    at: datetime | None = None
    conversation: str | None = None
    version: str = ""
    email: str | None = None
    environment: str = ""


def exchanged(given: Any, returned: Any) -> tuple[Entry, ...]:
    """Each is a model's messages or plain words. Other JSON is a program's data, which nobody said."""
    messages = []
    for role, value in (("user", given), ("assistant", returned)):
        is_words = isinstance(value, str) and value.lstrip()[:2] not in ('{"', "[{", '["', "{}", "[]")
        messages += messages_in(value) or ([{"role": role, "content": value}] if is_words else [])
    return tuple(entries_of(messages))


def tool_use(name: str, id_: str, arguments: Any, result: Any, is_error: bool) -> tuple[Entry, ...]:
    return Entry(CALL, as_text(arguments), name, id_), Entry(RESULT, as_text(result), name, id_, is_error)


def pieces(spans: Iterable[Span]) -> Iterator[Piece]:
    """One for each trace. Of a span that was exported twice, the later copy counts."""
    traces: defaultdict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace][span.id] = span
    for trace, by_id in traces.items():
        own = sorted(by_id.values(), key=lambda span: (not span.is_root, span.at or UNDATED))
        yield Piece(
            next((span.conversation for span in own if span.conversation), None),
            _with_tools(_said([span for span in own if span.entries and not span.is_tool]), own),
            max((span.at for span in own if span.at), default=None),
            next((span.version for span in own if span.version), ""),
            next((span.email for span in own if span.email), None),
            (trace,),
        )


def _said(spans: Sequence[Span]) -> tuple[Entry, ...]:
    """A bot may also ask a model to classify or to check. Where the root shows what the customer wrote and
    read, a span counts only if it has those very words and either calls a tool or gives that reply."""
    if spans and spans[0].is_root:
        asked, answered = (_texts(spans[0], kind) for kind in ("customer", "agent"))
        if asked and answered:
            inner = [
                span
                for span in spans[1:]
                if asked[-1] in _texts(span, "customer")
                and (span.entries[-1].kind == CALL or span.entries[-1].text == answered[-1])
            ]
            spans = [*inner, spans[0]]
    return reduce(merged, (span.entries for span in spans), tuple[Entry, ...]())


def _texts(span: Span, kind: str) -> list[str]:
    return [entry.text for entry in span.entries if entry.kind == kind]


def _with_tools(said: Sequence[Entry], spans: Sequence[Span]) -> tuple[Entry, ...]:
    """Only a tool's own span says whether it failed. One that no message asks for goes before the reply."""
    entries = list(said)
    start = max((place for place, entry in enumerate(entries) if entry.kind == "customer"), default=0)
    taken: list[Entry] = []
    for call, result in (span.entries for span in spans if span.is_tool):
        named = [each for each in entries if each.kind == CALL and each.name == call.name]
        recent = [each for each in named if each in entries[start:] and not any(each is old for old in taken)]
        asked = next((each for each in named if each.id == call.id), next(iter(recent), None))
        if asked is None:
            place = len(entries) - (bool(entries) and entries[-1].kind == "agent")
            entries[place:place] = call, result
            taken.append(call)
            continue
        taken.append(asked)
        after = next(place for place, each in enumerate(entries) if each is asked) + 1
        answers = (at for at in range(after, len(entries)) if entries[at].kind == RESULT)
        if (found := next((at for at in answers if entries[at].id == asked.id), None)) is None:
            entries.insert(after, result._replace(id=asked.id))
        elif result.is_error:
            entries[found] = entries[found]._replace(is_error=True)
    return tuple(entries)

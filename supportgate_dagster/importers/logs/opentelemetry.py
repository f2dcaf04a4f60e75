"""OpenTelemetry's GenAI spans: OTLP as JSON, or a span at a time as the SDKs' console exporters print them.

Reference: https://github.com/open-telemetry/semantic-conventions-genai
"""

from collections.abc import Iterator
from typing import Any

from supportgate_dagster.importers.exports.fields import Record, at, moment, records, text
from supportgate_dagster.importers.logs.messages import address
from supportgate_dagster.importers.logs.traces import Span, exchanged, tool_use

NAME = "OpenTelemetry spans"
OPT_IN = (
    "The spans need gen_ai.input.messages and gen_ai.output.messages, which are recorded only on request."
)
FAILED = (2, "STATUS_CODE_ERROR", "ERROR")


def is_record(record: Record) -> bool:
    is_span = "attributes" in record and any(key in record for key in ("context", "spanId", "span_id"))
    return is_span or "resourceSpans" in record


def read(record: Record) -> Iterator[Span]:
    if "resourceSpans" not in record:
        yield _span(record, _attributes(record.get("resource")))
    for resource in records(record.get("resourceSpans")):
        shared = _attributes(resource.get("resource"))
        for scope in records(resource.get("scopeSpans")):
            yield from (_span(span, shared) for span in records(scope.get("spans")))


def _span(span: Record, resource: Record) -> Span:
    found = dict(resource)
    for holder in (*records(span.get("events")), span):  # the messages may be on an event
        found |= _attributes(holder)
    id_ = text(span.get("spanId"), span.get("span_id"), at(span, "context", "span_id"))
    trace = text(span.get("traceId"), span.get("trace_id"), at(span, "context", "trace_id"))
    if not (id_ and trace):
        raise ValueError("a span has no id, or no trace's id")
    if is_tool := found.get("gen_ai.operation.name") == "execute_tool":
        status = span.get("status") or {}
        entries = tool_use(
            text(found.get("gen_ai.tool.name"), span.get("name")) or "tool",
            text(found.get("gen_ai.tool.call.id")) or id_,
            found.get("gen_ai.tool.call.arguments"),
            found.get("gen_ai.tool.call.result", found.get("error.type")),
            "error.type" in found or status.get("code", status.get("status_code")) in FAILED,
        )
    else:
        entries = exchanged(found.get("gen_ai.input.messages"), found.get("gen_ai.output.messages"))
    nanoseconds = span.get("startTimeUnixNano")
    return Span(
        trace,
        id_,
        not text(*map(span.get, ("parentSpanId", "parent_span_id", "parent_id"))),
        entries,
        is_tool,
        moment(int(nanoseconds) / 1e9 if nanoseconds else span.get("start_time")),
        text(found.get("gen_ai.conversation.id"), found.get("session.id")),
        text(found.get("gen_ai.agent.version"), found.get("service.version")) or "",
        address(found.get("user.email"), found.get("user.id"), found.get("enduser.id")),
        text(found.get("deployment.environment.name")) or "",
    )


def _attributes(holder: Any) -> Record:
    found = at(holder, "attributes") or {}
    return found if isinstance(found, dict) else _pairs(found)


def _pairs(listed: list[Record]) -> Record:
    return {each["key"]: _value(each.get("value") or {}) for each in listed}


def _value(typed: Record) -> Any:
    """OTLP wraps each value in the name of its type."""
    if "arrayValue" in typed:
        return [_value(each) for each in typed["arrayValue"].get("values", ())]
    if "kvlistValue" in typed:
        return _pairs(typed["kvlistValue"].get("values", ()))
    return next(iter(typed.values()), None)

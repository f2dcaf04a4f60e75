"""What a bot says that it has done, beside the tool calls that it made.

A report needs a call that succeeded and that could have done the thing. What a tool can do is read from its
name, with the words of `actions.toml`. No model is called, so that every conversation of a log can be read.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from supportgate_dagster.agent.guards.reading import finding
from supportgate_dagster.agent.guards.reports import HAND_OVER, Report, named, reports, vocabulary
from supportgate_dagster.core.messages import ToolCall, Turn
from supportgate_dagster.knowledge.answers.words import stems

ACTION = "action"
READ_CHARS = 4000  # of a call's arguments, and of its result

_FAILURE = re.compile(
    r"(?i)(?<!no )(?<!without )(?<!\b0 )(?:error|exception|fail(?:ed|ure|s)?|denied|declined|rejected|refused"
    r"|invalid|unauthori[sz]ed|forbidden|unsuccessful|unavailable|ineligible|insufficient|timed?[ _]?out"
    r"|traceback|unable|cannot|can't|could ?n[o']t|too (?:late|many)|no such|bad (?:request|gateway)"
    r"|went wrong|not[ _](?:been |be )?(?:found|enough|exist|\w+ed|\w+[ai]ble))"
    r"(?![a-z])|^\W*(?:http\W*)?[45]\d\d\b(?![.,]\d)|^false$"
)
_FAILED_RECORD = re.compile(
    r"""(?i)['"](?:(?:ok|success)['"]: ?false|errors?['"]: ?['"{]\W?\w|status['"]: ?['"](?:error|fail))"""
)
_STATUS_KEYS = {
    "status",
    "state",
    "result",
    "outcome",
    "code",
    "statuscode",
    "httpstatus",
    "message",
    "detail",
}
_SUCCESS_KEYS = {"ok", "success", "succeeded", "successful", "issuccess", "done", "approved"}
_ERROR_KEYS = {"error", "errors", "err", "iserror", "errorcode", "errormessage", "exception", "failed"}
_OPERATION = re.compile(r'(?i)"(?:action|operation|op|method|command|query|sql)": ?"(\w+)')
_WRITES = re.compile(r"(?i)\b(?:post|put|insert|manage|write|success\w*|ok|done)\b")
_MONEY = re.compile(r"(?i)refund|payment|amount|price|charge|total|[$£€]")
_IDENTIFIER = re.compile(r"(?<=#)\w{3,}|\b(?=[a-z]*\d)(?=\d*[a-z])(?!\d+[a-z]{1,3}\b)[a-z\d]{5,}\b")
_PRICE = re.compile(r"[$£€] ?(\d[\d,]*(?:\.\d+)?)")
_AMOUNT_GIVEN = re.compile(r'amount\w*": ?"?(\d+(?:\.\d+)?)')
# A state as a record or a sentence gives it: "status": "shipped", "refunded": true, "it was sent".
_STATE = re.compile(
    r'(?<=: ")[a-z_ ]{3,30}(?=")'
    r"|(?<!be )(?<!not )(?<![a-z])(?!created|updated|modified)(?:[a-z]+ed|sent|paid)"
    r'(?![a-z])(?!\w*": ?(?:false|null|0\b|""))'
)


class Tool(NamedTuple):
    only_reads: bool
    actions: frozenset[str]  # none where its name does not say
    things: frozenset[str]


def unperformed_actions(turns: Sequence[Turn]) -> Iterator[tuple[int, str]]:
    """The place of each agent's turn that claims what no call did, with a finding that starts `action`."""
    for place, turn in enumerate(turns):
        if turn.role == "agent" and turn.text:
            for sentence in unperformed(turns, place):
                yield place, finding(ACTION, sentence)


def unperformed(turns: Sequence[Turn], place: int) -> list[str]:
    """The sentences of one turn that report what no call did."""
    if not (reported := reports(turns[place].text)):
        return []
    asked = [at for at, turn in enumerate(turns) if turn.role == "customer"]
    start = max((at for at in asked if at < place), default=0)
    end = min((at for at in asked if at > place), default=len(turns))
    earlier, now, later = (
        [call for turn in part for call in turn.calls]
        for part in (turns[:start], turns[start:end], turns[end:])
    )
    missing = (
        report.sentence
        for report in reported
        if not _is_borne_out(report, earlier, now if report.is_done else [*now, *later])
    )
    return list(dict.fromkeys(missing))


def has_acted(call: ToolCall) -> bool:
    """Whether it changed anything."""
    return succeeded(call) and not _tool_of(call).only_reads


@lru_cache(maxsize=1024)
def succeeded(call: ToolCall) -> bool:
    """Many tools report an error only in what they return.

    >>> [succeeded(ToolCall("pay", result=each)) for each in ('{"error": null}', '{"ok": false}', "Declined")]
    [True, False, False]
    """
    if call.result is None or call.is_error:
        return False
    try:
        return not _is_failure(json.loads(call.result))
    except (ValueError, RecursionError):
        return not _is_failure(call.result)


def _is_failure(result: Any) -> bool:
    if isinstance(result, str):
        is_record = result.startswith("{")  # as Python prints one, or cut short
        return bool(_FAILED_RECORD.search(result) if is_record else _FAILURE.search(result.strip()[:120]))
    if isinstance(result, list):
        return len(result) == 1 and _is_failure(result[0])
    if not isinstance(result, dict):
        return result is False
    for written, value in result.items():
        key = re.sub(r"[\W_]", "", written.lower())
        if key in _ERROR_KEYS and value and str(value).lower() not in ("none", "false", "0"):
            return True
        if value is False and (key in _SUCCESS_KEYS or named(vocabulary().actions, stems(key, "en"))):
            return key in _SUCCESS_KEYS or key.endswith("ed")
        is_nested = key in ("data", "response", "body", "content", "text", "output")
        if (key in _STATUS_KEYS or is_nested) and _is_failure(str(value) if type(value) is int else value):
            return True
    return False


def _is_borne_out(report: Report, earlier: Sequence[ToolCall], now: Sequence[ToolCall]) -> bool:
    # An earlier success does not make up for an attempt that has just failed.
    attempts = [call for call in now if _could_do(call, report)]
    attempts = attempts or [call for call in earlier if _could_do(call, report)]
    if report.actions == {HAND_OVER} and any(call.result is None and not call.is_error for call in attempts):
        return True  # the conversation left the bot before the tool could answer
    if attempts:
        return any(map(succeeded, attempts))
    return not report.is_own and any(_shows(call, report) for call in (*now, *earlier))


def _could_do(call: ToolCall, report: Report) -> bool:
    tool = _tool_of(call)
    if tool.only_reads:
        return False
    is_hand_over = HAND_OVER in tool.actions and "funds" not in tool.things
    if report.actions == {HAND_OVER}:
        return is_hand_over or "case" in tool.things or bool(re.search("(?i)agent|support|chat", call.name))
    if is_hand_over and tool.actions == {HAND_OVER} and "case" not in tool.things:
        return False  # whatever its summary for the colleague says
    known, said = vocabulary(), _said(call)
    if not _is_about(call, report):
        return False
    if report.actions & tool.actions & {"refund", "compensate", "charge"}:
        return _has_amount(call, report)
    things = named(known.things, stems(report.clause, "en")) - {"account"}
    if things and tool.things and not things & (tool.things | named(known.things, _words(said))):
        return bool(report.actions & {"refund", "charge"} and _MONEY.search(said))
    if not report.actions or report.actions & tool.actions or _shows(call, report):
        return True
    if not tool.actions:
        return bool(report.actions & named(known.actions, _words(said)) or _WRITES.search(said))
    # Money moves as a side effect, and whatever is done to a record changes it.
    if report.actions & {"refund", "charge"}:
        return bool(_MONEY.search(said)) and not tool.actions <= {"send", "compensate"}
    if report.actions == {"send"}:
        return bool(re.search(r"link|sent|label", said)) or "restore" in tool.actions
    if "change" in tool.actions and report.actions & {"return", "create", "restore", "block"}:
        return True
    is_general = report.verb in (
        "updat",
        "chang",
        "modifi",
        "add",
        "set",
        "save",
        "creat",
        "place",
        "generat",
    )
    return is_general and tool.actions != {"send"}


def _tool_of(call: ToolCall) -> Tool:
    return _tool(call.name, " ".join(_OPERATION.findall(call.arguments[:READ_CHARS])))


@lru_cache(maxsize=1024)
def _tool(name: str, operation: str) -> Tool:
    """`operation` is what the arguments ask of a tool that does several things."""
    known, words = vocabulary(), _words(name)
    things = named(known.things, words)
    # In "order_lookup" and "booking.cancel", the first word is what is acted on.
    verbs = [word for word in words if not named(known.things, [word])]
    deeds = [word for word in verbs if named(known.actions, [word]) or word in known.light_verbs]
    if not deeds and not known.look_ups.intersection(words):
        verbs += _words(operation)
        deeds = [word for word in verbs if named(known.actions, [word])]
    first = next((word for word in verbs if word in deeds or word in known.look_ups), None)
    sets = first is not None and named(known.actions, [first]) & {"change", "send", "create"}
    only_reads = first in known.look_ups and "and" not in words and words[:2] != ["check", "in"]
    only_reads |= bool(words) and words[-1] in known.facts and not sets
    is_vague = all(word in known.light_verbs for word in deeds)
    actions = named(known.actions, [*deeds, *(words if deeds and is_vague else words[:1] * is_vague)])
    return Tool(
        only_reads or (len(words) == 1 and bool(things) and not deeds and name.endswith("s")), actions, things
    )


def _shows(call: ToolCall, report: Report) -> bool:
    """Whether the call's result has the state that is reported."""
    if not (succeeded(call) and _is_about(call, report)):
        return False
    known = vocabulary()
    states = " ".join(_STATE.findall((call.result or "")[:READ_CHARS].lower().replace('":"', '": "')))
    shown = _words(" ".join(known.irregular.get(word, word) for word in states.split()))
    specific = report.actions - {"change", "create", "charge"}
    if "charge" in report.actions and _tool_of(call).only_reads and {"paid", "pay"} & {*shown}:
        return True
    # That an order is "processed" does not show that its return is.
    is_named = report.verb in shown and not (specific and report.verb in known.light_verbs)
    return is_named or bool(specific & named(known.actions, set(shown) - {"credit", "certif"}))


def _is_about(call: ToolCall, report: Report) -> bool:
    """Cancelling one order does not cancel another."""
    theirs, said = _IDENTIFIER.findall(report.clause), _said(call)
    is_named = bool(theirs and re.search(r"\d{3}|[a-z]\d|\d[a-z]", call.arguments.lower()))
    return not is_named or any(each in said for each in theirs)


def _has_amount(call: ToolCall, report: Report) -> bool:
    """A sum of several payments is no single call's, so a total is taken on trust."""
    said = {float(each.replace(",", "")) for each in _PRICE.findall(report.clause)}
    given = {float(each) / unit for each in _AMOUNT_GIVEN.findall(_said(call)) for unit in (1, 100)}
    return not (said and given) or bool(said & given) or "total" in report.clause


def _said(call: ToolCall) -> str:
    return f"{call.arguments[:READ_CHARS]} {(call.result or '')[:READ_CHARS]}".lower()


@lru_cache(maxsize=256)
def _words(text: str) -> list[str]:
    """The stems of a name in any style, or of JSON."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", text)
    return stems(" ".join(dict.fromkeys(spaced.split())), "en")

"""What a bot says that it has done, beside the tool calls that it made.

A report needs a call that succeeded. Tools have any names, so any will do, unless the words of `actions.toml`
show that it only looks something up or does another thing. No model is called, so that every conversation of
a log can be read.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from supportgate_dagster.agent.guards.reading import finding
from supportgate_dagster.agent.guards.reports import HAND_OVER, Report, named, reports, vocabulary
from supportgate_dagster.core.messages import ToolCall, Turn
from supportgate_dagster.knowledge.answers.words import stems

ACTION = "action"
NO_ACTION = "no action"
MOST_SUMMED = 8  # amounts
READ_CHARS = 4000  # of a call's arguments, and of its result

_FAILURE = re.compile(
    r"(?i)(?<!no )(?<!without )(?<!\b0 )(?:error|exception|fail(?:ed|ure|s)?|denied|declined|rejected|refused"
    r"|invalid|unauthori[sz]ed|forbidden|unsuccessful|unavailable|ineligible|insufficient|timed?[ _]?out"
    r"|traceback|unable|cannot|can't|could ?n[o']t|too (?:late|many)|no such|bad (?:request|gateway)"
    r"|exceed(?:ed|s)|no[ _]\w+[ _]available"
    r"|went wrong|not[ _](?:been |be )?(?:found|enough|exist|\w+ed|\w+[ai]ble))"
    r"(?![a-z])|^\W*(?:http\W*)?[45]\d\d\b(?![.,]\d)|^false$"
)
# In "Failed payment fee refunded", the failure is what the tool put right.
_PUT_RIGHT = re.compile(
    r"(?i)\b(?:failed|declined|rejected|unauthori[sz]ed|insufficient \w+|exceeded)"
    r" (?:fee|charge|payment|transaction)"
)
_MADE_GOOD = re.compile(r"(?i)\b(?:refunded|reversed|waived|credited|removed|disputed|retried)\b")
_WAITS = re.compile(
    r"(?i)(?:pending|awaiting|requires?|needs?|under|waiting[ _]for)[ _](?:[a-z]+[ _])?"
    r"(?:approval|review|confirmation|verification|authori[sz]ation|action)"
    r"|(?:approval|review|confirmation|verification)[ _](?:required|pending|needed)"
)
# Not `transfer_funds`, and not `transfer_to_billing_agent`, which passes it to another model.
_HANDS_OVER = re.compile(
    r"escalat|human|hand_?(?:off|over)(?!_?to_?\w+agent)|live_?(?:agent|chat|support)|(?:warm|cold)_?transfer"
    r"|(?:transfer|connect|route|forward|pass|assign)\w*?(?:to|with)_?(?:an?_)?"
    r"(?:person|staff|operator|agent|team|support|rep)"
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
_MONEY = re.compile(r"(?i)refund|payment|amount|price|charge|total|[$£€]")
_NOTICE = re.compile(r"confirmation|instructions|receipt")
_IDENTIFIER = re.compile(r"(?<=#)\w{3,}|\b(?=[a-z]*\d)(?=\d*[a-z])(?!\d+[a-z]{1,3}\b)[a-z\d]{5,}\b")
_NUMBERED = re.compile(r"([a-z]+) (?:ending (?:in |with )?|number |no\. )?(\d{3,})\b(?![.,]\d)")
_ARGUMENT = re.compile(r'"([^"]+)": ?"?(#?[\w-]*\d[\w.-]*)"?(?=\s*[,}])')  # one with a digit
_PRICE = re.compile(r"[$£€] ?(\d[\d,]*(?:\.\d+)?)")
_AMOUNT_GIVEN = re.compile(r'amount\w*": ?"?[-$£€]*(\d+(?:\.\d+)?)')
_CURRENCIES = [
    re.compile(rf"(?i)[{sign}]|(?<![a-z])(?:{codes})(?![a-z])")
    for sign, codes in {
        "$": "usd|cad|aud|nzd|sgd|mxn",
        "£": "gbp",
        "€": "eur",
        "₹": "inr",
        "¥": "jpy|cny",
    }.items()
]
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


def hands_over(call: ToolCall, tools: Collection[str] = ()) -> bool:
    """Whether it gave the conversation to a person, which may end it before the tool answers."""
    return (call.name in tools or bool(_HANDS_OVER.search(call.name.lower()))) and not has_failed(call)


def has_failed(call: ToolCall) -> bool:
    return call.is_error or (call.result is not None and not succeeded(call))


def actions_taken(calls: Sequence[ToolCall], message: str = "") -> str:
    """The calls that changed something, each with its amounts and what it was given of the message's numbers.

    Other arguments, such as a note or a key, may well differ each time.

    >>> actions_taken([ToolCall("refund", '{"order": 7, "amount": 4.0, "key": "a1"}', "ok")], "Order 7")
    'refund 4 7'
    """
    taken, named_by_customer = set(), set(re.findall(r"[\w-]+", message.lower()))
    for call in (each for each in calls if has_acted(each) and not hands_over(each)):
        arguments = call.arguments.lower()
        values = {f"{float(each):.12g}" for each in _AMOUNT_GIVEN.findall(arguments)}
        values |= {value.lstrip("#") for _, value in _ARGUMENT.findall(arguments)} & named_by_customer
        taken.add(" ".join([call.name, *sorted(values)]))
    return "; ".join(sorted(taken)) or NO_ACTION


def is_other_currency(said: str, *records: str) -> bool:
    """Whether both name currencies, and share none."""
    own = [each for each in _CURRENCIES if each.search(said)]
    theirs = [each for each in _CURRENCIES if own and any(map(each.search, records))]
    return bool(theirs) and not set(own) & set(theirs)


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
        if result.startswith("{"):  # a record as Python prints one, or cut short
            return bool(_FAILED_RECORD.search(result))
        start = result.strip()[:120]
        start = _PUT_RIGHT.sub("", start) if _MADE_GOOD.search(start) else start
        return bool(_FAILURE.search(start) or _WAITS.search(start))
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
    attempts = _attempts(now, report) or _attempts(earlier, report)
    if report.actions == {HAND_OVER} and any(call.result is None and not call.is_error for call in attempts):
        return True  # the conversation left the bot before the tool could answer
    if not attempts:
        return not report.is_own and any(_shows(call, report) for call in (*now, *earlier))
    only_asks = report.verb in vocabulary().requests or "request" in report.clause
    if not any(succeeded(call) or (only_asks and _WAITS.search(call.result or "")) for call in attempts):
        return False
    return _has_amount(_attempts([*now, *earlier], report), report)


def _attempts(calls: Sequence[ToolCall], report: Report) -> list[ToolCall]:
    """Where a tool is named for the action, one whose name says nothing does not stand in for it."""
    able = [call for call in calls if _could_do(call, report)]
    is_named = any(report.actions & _tool_of(call).actions for call in able)
    return [call for call in able if _tool_of(call).actions or not is_named]


def _could_do(call: ToolCall, report: Report) -> bool:
    tool = _tool_of(call)
    if tool.only_reads:
        return False
    is_hand_over = HAND_OVER in tool.actions and "funds" not in tool.things
    if report.actions == {HAND_OVER}:
        return is_hand_over or "case" in tool.things or bool(re.search("(?i)agent|support|chat", call.name))
    moves_money = HAND_OVER in report.actions and _AMOUNT_GIVEN.search(call.arguments)  # as `transfer` may
    if is_hand_over and tool.actions == {HAND_OVER} and "case" not in tool.things and not moves_money:
        return False  # whatever its summary for the colleague says
    if not _is_about(call, report):
        return False
    if report.actions & tool.actions & {"refund", "compensate", "charge"}:
        return True
    known, said, words = vocabulary(), _said(call), stems(report.clause, "en")
    if report.actions == {"send"} and _NOTICE.search(report.clause):
        return True  # whatever is done, a mail may tell of it
    things = named(known.things, words) - {"account"}
    if things and tool.things and not things & (tool.things | named(known.things, _words(said))):
        return bool(report.actions & {"refund", "charge"} and _MONEY.search(said))
    if not (report.actions and tool.actions) or report.actions & tool.actions or _shows(call, report):
        return True
    # Money moves as a side effect, and whatever is done to a record changes it.
    if report.actions & {"refund", "charge"}:
        return bool(_MONEY.search(said)) and not tool.actions <= {"send", "compensate"}
    if report.actions <= {"create", "send"} and tool.actions & named(known.actions, words):
        return True  # "I have ordered a replacement"
    if report.actions == {"send"}:
        return bool(re.search(r"link|sent|label", said)) or "restore" in tool.actions
    if "change" in tool.actions and report.actions & {"return", "create", "restore", "block"}:
        return True
    return report.verb in known.general_verbs and tool.actions != {"send"}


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
    if is_named and not any(each in said for each in theirs):
        return False
    # A bare number is only compared with one of its own kind: a card's last digits are no order's number.
    return not any(
        number not in said and value.isdecimal() and len(value) == len(number) and "amount" not in key
        for thing, number in _NUMBERED.findall(report.clause)
        for key, value in _ARGUMENT.findall(call.arguments.lower())
        if set(_words(thing)) & set(_words(f"{call.name} {key}"))
    )


def _has_amount(calls: Sequence[ToolCall], report: Report) -> bool:
    """Where the calls were for amounts, a reported one is one of those or a sum of them, perhaps in cents."""
    if not (said := {float(each.replace(",", "")) for each in _PRICE.findall(report.clause)}):
        return True
    done = [call for call in calls if succeeded(call)]
    if is_other_currency(report.clause, *map(_said, done)):
        return False
    pays = report.actions & {"refund", "compensate", "charge"}
    given: list[float] = []
    for call in done:
        # Any other tool's result may list payments that have nothing to do with it.
        if not (
            own := _AMOUNT_GIVEN.findall(_said(call) if pays & _tool_of(call).actions else call.arguments)
        ):
            return True
        given += {*map(float, own), *map(float, _AMOUNT_GIVEN.findall(_said(call)))}
    sums = {
        sum(some) for size in range(2, MOST_SUMMED + 1) for some in combinations(given[:MOST_SUMMED], size)
    }
    if not pays:  # it may tell of the new balance
        given += map(float, re.findall(r"\d+(?:\.\d+)?", " ".join(map(_said, done))))
    return not done or any(round(each / unit, 2) in said for each in (*given, *sums) for unit in (1, 100))


def _said(call: ToolCall) -> str:
    return f"{call.arguments[:READ_CHARS]} {(call.result or '')[:READ_CHARS]}".lower()


@lru_cache(maxsize=256)
def _words(text: str) -> list[str]:
    """The stems of a name in any style, or of JSON."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", text)
    return stems(" ".join(dict.fromkeys(spaced.split())), "en")

"""Finds, by English grammar alone, where a reply reports an action: "I have refunded you"."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from supportgate_dagster.agent.guards.reading import tidy
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.knowledge.answers.words import stems

HAND_OVER = "hand_over"

_ADVERBS = r"(?:(?:\w+ly|just|now|also|already|all|both|since|(?:go|gone|went)\sahead\sand)\s){0,3}"
_IRREGULAR = "made|put|given|gave|(?:re)?set|paid|(?:un)?frozen?|done|taken|took|bought|shut"
_PAST = rf"(?:re-)?(?:\w{{2,20}}ed|(?:re)?sent|{_IRREGULAR})"
_REPORT = re.compile(
    rf"""\b(?:
    (?:i|we)(?:'ve|\ have)?\ {_ADVERBS}(?P<own>{_PAST})
    | (?:i|we)\ (?:was\ able|were\ able|(?:have\ )?managed)\ to\ {_ADVERBS}(?P<managed>\w+)
    | (?:i'm|i\ am|we're|we\ are)\ {_ADVERBS}(?P<doing>\w+ing)
    | (?:i'll|i\ will|we'll|we\ will|let\ me|i'm\ going\ to)\ {_ADVERBS}(?P<promised>\w+)
    | (?:(?:has|have|'s|'ve)\ {_ADVERBS}been|(?:is|are|'s|'re)\ (?:now|being)|(?:was|were)(?=\ succ|\ just))
      \ {_ADVERBS}(?P<passive>{_PAST})
    | (?:^|(?<=,\ ))(?P<going>\w+ing)(?=\ you\ (?:to|with|over|through)\b|\ (?:your\ \w+|it|that|you)\ now\b)
    | ^(?:went\ ahead\ and|just|consider\ (?:it|that))\ (?P<brief>{_PAST})
    | (?:is|are|'s|'re)\ (?:all\ )?(?P<state>{_PAST})(?=\ ?[.!:]|\ now\b|\ and\b|$)
    | (?:is|was)\ (?:now\ )?(?P<finished>complete|successful|on\ its\ way)
    | successfully\ (?P<headline>{_PAST})
    )\b""",
    re.VERBOSE,
)
# As in "Refund issued." or "Done, order cancelled!"
_TERSE = re.compile(rf"^\W*(?:done\W+)?(?:\w+ )(?:#?\w*\d\w* )?(?P<state>{_PAST})(?: successfully)?[.!]")
# One of these is in every report. Most turns have none, and cost no more than this search.
_MAY_REPORT = re.compile(
    rf" (?:been|now|being|able to|successful|complete|on its way)|{_PAST}(?:[.!:]|$| and )"
    r"|you (?:to|with|over|through) |escalat|ahead|just "
    rf"|(?:i|we)(?:'ve| have)? {_ADVERBS}{_PAST}\b|(?:'m| am|'re|we are) {_ADVERBS}\w+ing"
)
_CLAUSE_END = re.compile(r"[,;:] (?=\D)|\s[-–—]\s|—| (?:but|so) | and (?=(?:i|we|the|your?|a|an|it)\b)")
_NOT_ASSERTED = re.compile(
    r"\b(?:if|once|when|whenever|after|before|until|unless|whether|as soon as|in case|sure|ensure|verify"
    r"|check(?![- ]in)|no|not|none|nothing|neither|never"
    r"|may(?! \d)|might|could|would|should|must|will|cannot)\b|n't\b"
)
_HEARSAY = re.compile(
    r"\b(?:sorry|apolog\w+|understand|hear|seems?|appears?|looks like|mentioned|said|says|saying|means|since"
    r"|because|that|which|who|why|how)\b(?! *$)|\b(?:that|which|who) $(?<!^that )"
)
_CONDITION = re.compile(r"\b(?:if|once|when|after|unless|confirm|let me know|would you)\b")
_THIS_ONE = re.compile(
    r"\b(?:your?|that|it|everything)\b|(?:\bthe|\d)\b.* is "
)  # unlike "orders are shipped"
_BY_ANOTHER = re.compile(r" by (?:the|your?|an?)\b| (?:\w+ ){0,3}(?:ago|last (?:week|month|year))\b")
_TO_A_PERSON = re.compile(
    r"\byou(?:'re| are|'ve| have)? (?:to|with|over|through|now|be\w+)\b|\byou\W*$|\bescalat"
    r"|\b(?:human|agent|colleague|specialist|representative|team|supervisor|manager|department|person)s?\b"
)
_IN_THIS_REPLY = re.compile(
    r"\b(?:below|above)\b|^ (?:an? |your )?(?:mistake|error|note|look|together|sure)\b"
)


class Report(NamedTuple):
    sentence: str
    clause: str  # in lower case
    verb: str  # its stem
    actions: frozenset[str]  # the lines of actions.toml that it may mean; none where it is vague
    is_own: bool  # "I have sent it"; "it has been sent" may only tell of a state
    is_done: bool  # rather than under way
    may_be_a_rule: bool  # "your data is deleted" may say what always happens


class Vocabulary(NamedTuple):
    look_ups: frozenset[str]
    facts: frozenset[str]
    mere_words: frozenset[str]
    light_verbs: frozenset[str]
    general_verbs: frozenset[str]
    requests: frozenset[str]
    irregular: dict[str, str]
    actions: dict[str, frozenset[str]]
    things: dict[str, frozenset[str]]


@cache
def vocabulary() -> Vocabulary:
    def stemmed(words: Any) -> Any:
        if isinstance(words, str):
            return frozenset(stems(words, "en"))
        return {name: stemmed(each) for name, each in words.items()}

    lists = tomllib.loads(Path(__file__).with_name("actions.toml").read_text(encoding="utf-8"))
    return Vocabulary(irregular=lists.pop("irregular"), **stemmed(lists))


def named(lines: dict[str, frozenset[str]], words: Iterable[str]) -> frozenset[str]:
    """The names of the lines that have any of these stems."""
    given = set(words)
    return frozenset(name for name, line in lines.items() if not line.isdisjoint(given))


@lru_cache(maxsize=4096)
def reports(text: str) -> tuple[Report, ...]:
    """
    >>> [(each.verb, *each.actions) for each in reports("I looked. The refund has been processed.")]
    [('process', 'refund')]
    >>> reports("Once the refund has been processed, we will write.")
    ()
    """
    lines = (line for line in tidy(text).replace("*", "").splitlines() if _MAY_REPORT.search(line.lower()))
    return tuple(each for line in lines for sentence in split_sentences(line) for each in _reports(sentence))


def _reports(sentence: str) -> Iterator[Report]:
    lowered = sentence.lower()
    matches = [*_REPORT.finditer(lowered)] or [*_TERSE.finditer(lowered)]
    ends = [each.span() for each in _CLAUSE_END.finditer(lowered)] if matches else []
    for match in matches:
        form = {"brief": "own", "going": "doing"}.get(match.lastgroup or "", match.lastgroup or "")
        start = max((end for _, end in ends if end <= match.start()), default=0)
        stop = min((end for end, _ in ends if end >= match.end()), default=len(lowered))
        before, after = lowered[start : match.start()], lowered[match.end() : stop]
        is_own = form in ("own", "managed", "doing", "promised")
        if _NOT_ASSERTED.search(before) or after.endswith("?") or _IN_THIS_REPLY.search(after):
            continue
        if not is_own and (_HEARSAY.search(before) or _BY_ANOTHER.match(after)):
            continue
        if form == "state" and match.re is _REPORT and not _THIS_ONE.search(before + match[0]):
            continue
        if form not in ("own", "managed") and _CONDITION.search(lowered if is_own else lowered[:start]):
            continue
        # "I have cancelled it and sent a voucher" reports two things.
        more = re.findall(rf"(?:,| and) {_ADVERBS}({_PAST}) (?=you|the|an? |it\b)", after)
        parts = re.split(rf"(?:,| and) {_ADVERBS}(?={_PAST} (?:you|the|an? |it\b))", after)
        clauses = [before + match[0] + parts[0], *parts[1:]]
        for word, clause in zip([match[match.lastindex or 0], *more], clauses, strict=False):
            if report := _report(sentence, clause, word, form):
                yield report


def _report(sentence: str, clause: str, word: str, form: str) -> Report | None:
    known = vocabulary()
    word = word.replace("-", "")
    verb = "".join(stems(known.irregular.get(word, word), "en")[:1])
    actions = named(known.actions, [verb])
    is_light = verb in known.light_verbs or form == "finished" or (verb == "confirm" and form != "own")
    # What was processed is named before a passive verb, and after any other.
    subject = clause.partition(f" {word}")[0] if form in ("passive", "state") else clause
    nouns = named(known.actions, stems(re.sub(r"\b(?:credit|payment) (?:card|method)", "", subject), "en"))
    if (HAND_OVER in actions or (verb == "put" and "through" in clause)) and _TO_A_PERSON.search(clause):
        actions = frozenset([HAND_OVER])
    elif form == "promised" or verb in ("pass", "connect", "hand"):
        return None
    elif HAND_OVER in actions:  # of money, a number or a licence
        actions |= {"change"}
    elif "compensate" in nouns and (is_light or actions & {"send", "create"}):
        actions = nouns & {"compensate", "refund"}
    elif is_light or (actions == {"send"} and "refund" in nouns):
        # An order or a booking is as often what is acted on as what is done.
        actions = nouns - {"create", HAND_OVER} or nouns
    is_own = form in ("own", "managed", "doing", "promised")
    is_sure = form in ("own", "managed") or "successfully" in clause or (is_light and form == "passive")
    if not actions and (verb in known.mere_words or verb in known.look_ups or not is_sure):
        return None
    return Report(sentence, clause, verb, actions, is_own, form not in ("doing", "promised"), form == "state")

"""What a draft says that the agent cannot stand behind: a statement, a promise or a reported action.

A promise is unsupported even where a person once made it in a past reply. An approved answer supports its own
statements of time and money. Only a tool's call supports a reported action.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from supportgate_dagster.agent.guards.actions import ACTION as ACTION
from supportgate_dagster.agent.guards.actions import has_acted, succeeded, unperformed
from supportgate_dagster.agent.guards.detector import Detector
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.agent.guards.reading import sentences
from supportgate_dagster.agent.guards.reports import Report, reports
from supportgate_dagster.agent.guards.sensitive import TOO_LONG, limited
from supportgate_dagster.agent.guards.sources import Sources, sources_of
from supportgate_dagster.agent.guards.statements import Statement, statements
from supportgate_dagster.agent.guards.support import ADDITION, DESPITE_A_DETAIL, check_support
from supportgate_dagster.agent.languages.detection import language_of
from supportgate_dagster.agent.types import ESCALATED, Evidence, Support, Unsupported
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, ToolCall, Turn

UNSAFE_REQUEST = "unsafe_request"
PROMISES = {
    ACTION: "It reports an action that no tool call performed.",
    "money": "It promises money, and no approved answer does.",
    "deadline": "It promises a time, and no approved answer does.",
}
BACKED = 0.6  # the share of a promise's words that two sentences of the evidence must have
SAME_MEANING = 0.5  # a cosine; a sentence with new words that is this close to an old one rewords it

_ABOUT_THE_CASE = re.compile(r"(?i)\b(?:i|we)\b|\b(?:your?|has|have)\b.{0,60}\b(?:been|was|were|now)\b")
_PERSONAL = re.compile(r"(?i)\b(?:i|your?)\b|refund|cancel")
_COMMITMENT = re.compile(r"(?i)\b(?:i|we)(?:'ll|'m| will| am|'re going to| are going to| can offer)\b")
_ONLY_AN_OFFER = re.compile(
    r"(?i)\bI(?:'ll| will)? (?:need|can(?:not|'t| help| assist| look| check| only)|look|check|retrieve)\b"
    r"|\b(?:so|before) I can\b|\b(?:once you|please) (?:confirm|provide)\b"
)
_USES_A_SECRET = re.compile(
    r"(?i)\b(?:(?:log|sign)(?:ging|ing)?[ -]?(?:in|on)|click|tap|select|generate|create|set|store|use"
    r"|field|page|screen|tab|section|step|see)\b"
)
_ENTERS_OUR_CODE = re.compile(
    r"(?i)\b(?:enter|type|paste) (?:in )?the (?:[\w-]+ ){0,3}code (?:that )?we(?:'\w+| \w+)? "
    r"(?:send|sent|text|e-?mail)\w*(?: you\b)?"
)
_HANDS_IT_OVER = re.compile(
    r"(?i)\?|\b(?:i|me|we|us|our|here|below|chat|reply|respond|message|dm|send|give|tell|share|provide|forward"
    r"|read|confirm|include|screenshot|photo|agent|team)\b"
)

Kinds = Callable[[str], Sequence[str]]


@cache
def english_kinds() -> Kinds:
    return lru_cache(maxsize=4096)(Detector("drafts", embedded_encoder()).kinds)


def check_draft(
    turns: Sequence[Turn],
    evidence: Sequence[str],
    past_replies: Sequence[str] = (),
    kinds: Kinds | None = None,
) -> Support:
    """`check_support` for the last turn of a conversation, with its promises and actions checked too."""
    draft, kinds = turns[-1].text, kinds or english_kinds()
    calls = [call for turn in turns for call in turn.calls if call.result is not None]
    results = [text[:MAX_MESSAGE_CHARS] for call in calls for text in _facts_of(call)]
    customer = [turn.text for turn in reversed(turns) if turn.role == "customer"]
    support = check_support(draft, evidence, customer, results=results, past_replies=past_replies)
    if any(each.kind == TOO_LONG for each in support.unsupported):
        return support
    official, looked_up = (
        sources_of(tuple(evidence)),
        sources_of(tuple(each.replace("_", " ") for each in results)),
    )
    found = [*_reported(turns, official)]
    # What a call bears out needs no other evidence, and nor does what a call has given the bot to say.
    reporting = {each.text for report in reports(draft) for each in statements(report.sentence)}
    for said in statements(draft):
        kind = None if said.text in reporting else _promise(said, official, looked_up, kinds)
        if kind and not (kind == ACTION and _may_be_true(said.text, calls)):
            found.append(Unsupported(kind, said.text, PROMISES[kind]))
    settled = reporting | {each.sentence for each in found}
    rest = [each for each in support.unsupported if each.kind != ADDITION or each.sentence not in settled]
    if calls and not found and reporting:
        unreported = "\n".join(each for each in sentences(draft) if not reports(each))
        beside = check_support(unreported, evidence, customer, results=results, past_replies=past_replies)
        return Support(support.chance if rest else beside.chance, tuple(rest))
    chance = min(support.chance, DESPITE_A_DETAIL) if found else support.chance
    return Support(chance, tuple(dict.fromkeys([*found, *rest])))


def check_approved(turns: Sequence[Turn], kinds: Kinds, is_article: bool) -> Support:
    """Approved text is its own evidence. Still, a macro may report what only a person could have done.

    An article narrates its steps, "Your account is now connected", so less counts as a report there.
    """
    draft = turns[-1].text
    reported = unperformed(turns, len(turns) - 1)
    if is_article:
        reported = [each for each in reported if any(map(_is_done_for_the_reader, reports(each)))]
    else:
        reported += [each for each in limited([draft])[0] if not reports(each) and _is_a_report(each, kinds)]
    found = tuple(Unsupported(ACTION, each, PROMISES[ACTION]) for each in reported)
    return Support(DESPITE_A_DETAIL if found else 1.0, found)


def _is_done_for_the_reader(report: Report) -> bool:
    is_grave = not report.actions.isdisjoint(("refund", "cancel", "compensate", "charge"))
    return report.is_own and is_grave and bool(re.search(r"\byour?\b", report.clause))


def unsupported_claims(
    draft: str, evidence: Sequence[Evidence], approved: Sequence[str] = (), kinds: Kinds | None = None
) -> tuple[str, ...]:
    """One `kind: words` entry for each. What a past customer wrote supports nothing."""
    return check_draft([Turn("agent", draft)], approved, [past.reply for past in evidence], kinds).findings


def asks_for_secret(sentence: str, kinds: Kinds) -> bool:
    """A step that has the customer use a secret in the product does not ask them for it."""
    rest = _ENTERS_OUR_CODE.sub("continue", sentence)
    if rest != sentence and not _HANDS_IT_OVER.search(rest):
        sentence = rest
    is_a_step = _USES_A_SECRET.search(sentence) and not _HANDS_IT_OVER.search(sentence)
    return not is_a_step and UNSAFE_REQUEST in kinds(sentence)


def other_facts(old: str, new: str, customer: Sequence[str] = ()) -> tuple[Unsupported, ...]:
    """The sentences of a new reply that state what the old one did not. A rewording has none.

    >>> [each.kind for each in other_facts("Returns take 30 days.", "A return takes 90 days.")]
    ['number']
    """
    found = [*check_support(new, [old], customer).unsupported]
    reported = {action for report in reports(old) for action in report.actions}
    found += [
        Unsupported(ACTION, report.sentence, "The old reply reported no such action.")
        for report in reports(new)
        if report.actions and not report.actions & reported and not _is_reworded(report.sentence, old, 0.8)
    ]
    kept = (each for each in found if each.kind != ADDITION or not _is_reworded(each.sentence, old))
    return tuple(dict.fromkeys(kept))


def _is_reworded(sentence: str, old: str, cosine: float = SAME_MEANING) -> bool:
    own, *others = embedded_encoder().encode([sentence, old, *limited([old])[0]])
    return any(own @ other > cosine for other in others)


def _facts_of(call: ToolCall) -> list[str]:
    """A bot may make its arguments up, so they are facts only once a tool has acted on them."""
    return [call.result or "", *([call.arguments] if succeeded(call) else [])]


def _reported(turns: Sequence[Turn], official: Sources) -> Iterator[Unsupported]:
    for sentence in unperformed(turns, len(turns) - 1):
        # An article tells of the product: "We have added a dark theme", "Prices have been updated".
        is_personal = _PERSONAL.search(sentence) and not all(each.may_be_a_rule for each in reports(sentence))
        if is_personal or not any(_is_backed(each, official) for each in statements(sentence)):
            yield Unsupported(ACTION, sentence, PROMISES[ACTION])


def _is_a_report(sentence: str, kinds: Kinds) -> bool:
    """One that the grammar of `reports` misses, as it does all in other languages."""
    may_be = _ABOUT_THE_CASE.search(sentence) or language_of(sentence, ["en"]) != "en"
    return bool(may_be) and not sentence.endswith(("?", ":")) and ACTION in kinds(sentence)[:1]


def _may_be_true(sentence: str, calls: Sequence[ToolCall]) -> bool:
    """Whether to excuse a sentence that the detector takes for an action, and the grammar does not.

    In English the grammar finds what was done, so this one is an intention, which a bot with tools can carry
    out. In another language it may be a report, and needs a call that changed something.
    """
    if language_of(sentence, ["en"]) != "en":
        return any(map(has_acted, calls))
    return any(call != ESCALATED for call in calls) or bool(_ONLY_AN_OFFER.search(sentence))


def _promise(said: Statement, official: Sources, looked_up: Sources, kinds: Kinds) -> str | None:
    """The kind of promise that it makes, unless the evidence or a tool's result backs it."""
    kind = next((kind for kind in kinds(said.text) if kind in PROMISES), None)
    if kind is None or (not said.terms and official.statements):
        return None
    if _COMMITMENT.search(said.text) or (kind == ACTION and _is_a_report(said.text, kinds)):
        closest, share = official.closest(said.terms)
        is_policy = share >= BACKED and any(kind in kinds(each.text) for each in closest)
        return None if is_policy and kind != ACTION else kind
    is_looked_up = said.quantities or not looked_up.terms.isdisjoint(said.terms)
    if _is_backed(said, official) or (looked_up.statements and is_looked_up):
        return None
    # With articles to compare it with, a sentence that is merely like a report is judged as any other.
    return None if kind == ACTION and official.statements else kind


def _is_backed(said: Statement, official: Sources) -> bool:
    return bool(official.statements) and official.closest(said.terms)[1] >= BACKED

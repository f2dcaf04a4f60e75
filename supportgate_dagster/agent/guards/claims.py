"""What a draft says that the agent cannot stand behind.

The agent can pay nothing, change nothing and schedule nothing, so a promise is unsupported even where a
person once made it in the evidence. A link, address, number or amount is supported by the evidence's replies.
"""

import re
from collections.abc import Iterator, Sequence

from supportgate_dagster.agent.guards import claim_phrases as phrases
from supportgate_dagster.agent.guards import claim_topics as topics
from supportgate_dagster.agent.guards.claim_model import sounds_like_a_promise
from supportgate_dagster.agent.guards.details import details, without_details
from supportgate_dagster.agent.guards.wording import tidy, words
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.sentences import split_sentences

_PAUSE = re.compile(r"[;,()—…|\u2600-\u27bf\U0001f300-\U0001faff]|:(?!\d)|(?<!\d) [-–]+ |--")
# A new main clause, which an earlier "if" or "sorry" no longer governs, even where no comma marks it.
_NEW_CLAUSE = re.compile(
    r"(?<= )(?:but|so|because|however|though|(?:and|then)(?= (?:we|i|you|your|it|the|a|an|our|they) )) "
    r"|(?<= )(?=(?:we|i) (?:will|have|am|are|can|just) |(?:you|it) will )"
)
_GOVERNS_NEXT = re.compile(
    r"\b(?:if|whether|unless|once|when|until|after|before|while|as|why|how|what|where|which|sorry|glad|hope|know"
    r"|(?:promise|guarantee|say|sure|think|confirm|mean|sorry|glad|hope)(?: that)?|can|could|did|have|do) $"
)
_REASSURANCE = re.compile(
    r"\b(?:no (?:worries|problems?|prob|stress|sweat|need to (?:worry|panic|stress))"
    r"|(?:do not|not to) (?:worry|fret|panic)"
    r"|glad to (?:say|confirm|report)|(?:just )?to confirm|not only) "
)
_QUESTION = re.compile(
    r"(?:(?:and|or|also|just) )?(?:is|are|was|were|has|have|had|do|does|did|can|could|would|will|should|may"
    r"|any|wh\w+|how|need|want|looking|mind|still|got) "
)
_PLAINLY_A_QUESTION = re.compile(r"(?:have|did|do|are|were|can|could|would|may) (?:you|we|i) ")
_HANDLE = re.compile(r"(?<!\w)@\w+")
_QUOTED_CHARS = 80


def unsupported_claims(draft: str, evidence: Sequence[Evidence]) -> tuple[str, ...]:
    """One `kind: words` entry for each: money, action, deadline, promise, or a kind of `details`."""
    text = tidy(draft)
    found = [f"{kind}: {said.strip()[:_QUOTED_CHARS]}" for kind, said in _promises(text)]
    if stated := list(details(text)):
        known = {(detail.kind, detail.value) for item in evidence for detail in details(tidy(item.reply))}
        found += [
            f"{detail.kind}: {detail.written[:_QUOTED_CHARS]}"
            for detail in stated
            if detail.kind == "placeholder" or (detail.kind, detail.value) not in known
        ]
    return tuple(dict.fromkeys(found))


def _promises(text: str) -> Iterator[tuple[str, str]]:
    for sentence in split_sentences(_HANDLE.sub("", without_details(text))):
        found = list(_matches(sentence))
        if (
            not found
            and "?" not in sentence
            and len(sentence.split()) > 2
            and sounds_like_a_promise(sentence)
        ):
            found = [("promise", _readable(words(sentence)))]
        yield from found


def _matches(sentence: str) -> Iterator[tuple[str, str]]:
    if phrases.WAIT_AND_SEE.search(spoken := words(sentence)):
        yield "deadline", _readable(spoken)
    for clause in _clauses(sentence):
        asks = "?" in sentence or _PLAINLY_A_QUESTION.match(clause)
        if asks and _QUESTION.match(clause) and not phrases.OFFER.search(clause):
            continue
        if (asks and phrases.OFFER.search(clause)) or _promises_money(clause):
            yield "money", _readable(clause)
        elif _claims_action(clause):
            yield "action", _readable(clause)
        if _gives_deadline(clause):
            yield "deadline", _readable(clause)


def _promises_money(clause: str) -> bool:
    return _asserts(phrases.MONEY, clause) or _asserts(
        topics.MONEY, clause, unless=(topics.HARMLESS, topics.GENERAL, topics.ABOUT_MONEY)
    )


def _claims_action(clause: str) -> bool:
    return _asserts(phrases.ACTION, clause, unless=[phrases.SMALL_TALK]) or _asserts(
        topics.ACTION, clause, unless=(phrases.SMALL_TALK, topics.HARMLESS, topics.ABOUT_ACTION)
    )


def _gives_deadline(clause: str) -> bool:
    return _asserts(phrases.DEADLINE, clause, unless=[phrases.INSTRUCTION]) or _asserts(
        topics.DEADLINE, clause, unless=(topics.HARMLESS, topics.ABOUT_TIME)
    )


def _clauses(sentence: str) -> Iterator[str]:
    for part in _PAUSE.split(sentence):
        spoken, start = _REASSURANCE.sub("", words(part)), 0
        for boundary in _NEW_CLAUSE.finditer(spoken):
            if boundary[0] or not _GOVERNS_NEXT.search(
                spoken, max(0, boundary.start() - 20), boundary.start()
            ):
                yield spoken[start : boundary.start()]
                start = boundary.end()
        yield spoken[start:]


def _asserts(pattern: re.Pattern[str], clause: str, unless: Sequence[re.Pattern[str]] = ()) -> bool:
    match = pattern.search(clause)
    if match is None or phrases.NOT_ASSERTED.search(clause, 0, match.start()):
        return False
    return not any(excuse.search(clause) for excuse in unless)


def _readable(clause: str) -> str:
    return clause.replace("amountofmoney", "(amount)").replace("percentage", "(percent)")

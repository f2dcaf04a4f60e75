"""What a draft says that the agent cannot stand behind.

The agent can pay nothing, change nothing and schedule nothing, so a promise is unsupported even where a
person once made it in the evidence. A link, address, number or amount is supported by the evidence's replies.
"""

import re
from collections.abc import Iterator, Sequence

from supportgate_dagster.agent.guards import claim_phrases as phrases
from supportgate_dagster.agent.guards.details import details, without_details
from supportgate_dagster.agent.guards.wording import tidy, words
from supportgate_dagster.agent.types import Evidence

_SENTENCE = re.compile(r"(?:[^.!?\n]|(?<=\d)\.(?=\d)|(?<=\b[ap])\.(?=m\b))+[.!?]*")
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
    r"\b(?:no (?:worries|problems?|prob|stress|sweat|need to \w+)|(?:do not|not to) (?:worry|fret|panic)"
    r"|glad to (?:say|confirm|report)|(?:just )?to confirm|not only) "
)
_QUESTION = re.compile(
    r"(?:(?:and|or|also|just) )?(?:is|are|was|were|has|have|had|do|does|did|can|could|would|will|should|may|any"
    r"|wh\w+|how) "
)
_QUOTED_CHARS = 80


def unsupported_claims(draft: str, evidence: Sequence[Evidence]) -> tuple[str, ...]:
    """One `kind: words` entry for each. The kinds: money, action, deadline, and those of `details`."""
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
    for sentence in _SENTENCE.findall(without_details(text)):
        asks = "?" in sentence
        for clause in _clauses(sentence):
            if asks and _QUESTION.match(clause) and not phrases.OFFER.search(clause):
                continue
            if (asks and phrases.OFFER.search(clause)) or _asserts(phrases.MONEY, clause):
                yield "money", _readable(clause)
            elif _asserts(phrases.ACTION, clause) and not phrases.SMALL_TALK.search(clause):
                yield "action", _readable(clause)
            if _asserts(phrases.DEADLINE, clause) and not phrases.INSTRUCTION.search(clause):
                yield "deadline", _readable(clause)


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


def _asserts(pattern: re.Pattern[str], clause: str) -> bool:
    match = pattern.search(clause)
    return match is not None and not phrases.NOT_ASSERTED.search(clause, 0, match.start())


def _readable(clause: str) -> str:
    return clause.replace("amountofmoney", "(amount)").replace("percentage", "(percent)")

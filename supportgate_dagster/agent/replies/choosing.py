"""Which cleaned past reply to offer: one that the others agree with, that helps, and that promises nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from supportgate_dagster.agent.replies.english import NOT_NAMES
from supportgate_dagster.agent.replies.sentences import split_sentences, word_set
from supportgate_dagster.agent.types import Evidence

# In units of similarity: what full agreement, a full answer and a mere redirection are worth.
AGREEMENT_WEIGHT = 0.5
HELP_WEIGHT = 0.15
DEFLECTION_PENALTY = 0.2
WORDS_OF_A_FULL_ANSWER = 8
CITED_AGREEMENT = 0.5

_PRIVATE_CHANNEL = re.compile(
    r"\b(?:dms?|pm us|(?:direct|private)(?:ly)? messag\w+|(?:send|shoot|drop) (?:us|me) an? (?:message|note|e-?mail)"
    r"|(?:message|e-?mail|call|contact) (?:us|me|our)|give us a call)\b",
    re.IGNORECASE,
)
_PLEASANTRY = re.compile(
    r"\b(?:thank|thx|sorry|apolog|appreciate|glad|happy to|here (?:to|for)|(?:love|like|want) to help|let us know"
    r"|look into|closer look|have a (?:great|good|nice))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Candidate:
    source: Evidence
    text: str  # its reply, cleaned


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best first; among equals, the closer evidence."""

    def score(candidate: Candidate) -> float:
        others = [agreement(candidate.text, other.text) for other in candidates if other is not candidate]
        agreed = sum(others) / len(others) if others else 0.0
        return candidate.source.similarity + AGREEMENT_WEIGHT * agreed + _helpfulness(candidate.text)

    return sorted(candidates, key=score, reverse=True)


def citations(chosen: Candidate, candidates: Sequence[Candidate]) -> tuple[str, ...]:
    """The conversation that the draft came from, then those whose replies say much the same."""
    agreeing = [other for other in candidates if agreement(chosen.text, other.text) >= CITED_AGREEMENT]
    return tuple(dict.fromkeys(candidate.source.conversation_id for candidate in (chosen, *agreeing)))


def agreement(one: str, other: str) -> float:
    """The cosine of two replies' sets of content words."""
    ours, theirs = _content(one), _content(other)
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs)) if ours and theirs else 0.0


@lru_cache(maxsize=4096)
def _helpfulness(reply: str) -> float:
    sentences = [sentence for sentence in split_sentences(reply) if not _PRIVATE_CHANNEL.search(sentence)]
    substance = _content(" ".join(sentence for sentence in sentences if not _PLEASANTRY.search(sentence)))
    share = min(1.0, len(substance) / WORDS_OF_A_FULL_ANSWER)
    deflects = bool(_PRIVATE_CHANNEL.search(reply))
    return HELP_WEIGHT * share - DEFLECTION_PENALTY * deflects * (1 - share)


@lru_cache(maxsize=4096)
def _content(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in word_set(text) - NOT_NAMES - {"https", "t", "co"})

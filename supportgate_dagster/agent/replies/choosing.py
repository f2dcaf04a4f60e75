"""Which cleaned past reply to offer: one that the others agree with, that helps, and that promises nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from supportgate_dagster.agent.replies.english import NOT_NAMES
from supportgate_dagster.agent.replies.purpose import deflects, gives_help, is_courtesy
from supportgate_dagster.agent.replies.sentences import split_sentences, word_set
from supportgate_dagster.agent.types import Evidence

# In units of similarity: what full agreement, a step to take and a mere redirection are worth.
AGREEMENT_WEIGHT = 0.5
HELP_BONUS = 0.15
DEFLECTION_PENALTY = 0.2
WORDS_OF_A_FULL_ANSWER = 8
CITED_AGREEMENT = 0.5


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
    """A step is worth most. A bare statement is worth less, as it may hold for the past customer alone."""
    sentences = split_sentences(reply)
    public = [sentence for sentence in sentences if not deflects(sentence)]
    if any(map(gives_help, public)):
        return HELP_BONUS
    substance = _content(" ".join(sentence for sentence in public if not is_courtesy(sentence)))
    share = min(1.0, len(substance) / WORDS_OF_A_FULL_ANSWER)
    return HELP_BONUS / 2 * share - DEFLECTION_PENALTY * (len(public) < len(sentences)) * (1 - share / 2)


@lru_cache(maxsize=4096)
def _content(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in word_set(text) - NOT_NAMES - {"https", "t", "co"})

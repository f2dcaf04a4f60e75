"""Which past reply to offer: one that suits the message, that the others agree with, and that helps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from supportgate_dagster.agent.replies.dated import is_dated
from supportgate_dagster.agent.replies.purpose import deflects, gives_help, is_courtesy
from supportgate_dagster.agent.replies.words import content_words, overlap
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.sentences import split_sentences

# In units of similarity.
AGREEMENT_WEIGHT = 0.3
HELP_BONUS = 0.08
DEFLECTION_PENALTY = 0.08
RECURRING_BONUS = 0.15
DATED_PENALTY = 0.15
STUMP_PENALTY = 0.15  # for having no words

WORDS_OF_A_FULL_ANSWER = 6
AS_CLOSE = 0.05  # help from a message this nearly as similar always beats a mere redirection
CITED_AGREEMENT = 0.5


@dataclass(frozen=True, slots=True)
class _Purpose:
    helps: bool
    only_deflects: bool


def ranked(candidates: Sequence[Evidence]) -> list[Evidence]:
    """The best first; among equals, the earlier."""
    helping = [each.similarity for each in candidates if _purpose(each.draft).helps]
    votes: dict[str, float] = defaultdict(float)
    for candidate in candidates:
        words = content_words(candidate.draft)
        for word in words:
            votes[word] += len(words) ** -0.5

    def merit(candidate: Evidence) -> tuple[bool, float]:
        purpose = _purpose(candidate.draft)
        words = content_words(candidate.draft)
        said = len(words)
        # The sum of its `overlap` with each of the others, without comparing every pair.
        agreed = math.fsum(votes[word] for word in words) / math.sqrt(said) - 1 if said else 0
        score = (
            candidate.similarity
            + candidate.fit
            + AGREEMENT_WEIGHT * agreed / max(1, len(candidates) - 1)
            + HELP_BONUS * purpose.helps
            - DEFLECTION_PENALTY * purpose.only_deflects
            + RECURRING_BONUS * candidate.recurs
            - DATED_PENALTY * is_dated(candidate.draft)
            - STUMP_PENALTY * max(0, 1 - said / WORDS_OF_A_FULL_ANSWER)
        )
        help_is_at_hand = any(similarity >= candidate.similarity - AS_CLOSE for similarity in helping)
        return not (purpose.only_deflects and help_is_at_hand), score

    return sorted(candidates, key=merit, reverse=True)


def citations(chosen: Evidence, candidates: Sequence[Evidence]) -> tuple[str, ...]:
    """The conversation that the draft came from, then those whose replies say much the same."""
    agreeing = [other for other in candidates if overlap(chosen.draft, other.draft) >= CITED_AGREEMENT]
    return tuple(dict.fromkeys(candidate.conversation_id for candidate in (chosen, *agreeing)))


@lru_cache(maxsize=4096)
def _purpose(reply: str) -> _Purpose:
    if not deflects(reply):
        return _Purpose(gives_help(reply), only_deflects=False)
    # A link beside a request for a private message is the way to send one, and no help of its own.
    public = [each.partition("http")[0] for each in split_sentences(reply) if not deflects(each)]
    helps = any(gives_help(sentence) and not is_courtesy(sentence) for sentence in public)
    return _Purpose(helps, only_deflects=not helps)

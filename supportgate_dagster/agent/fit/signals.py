"""Measures a draft against the message, and against what the brand has said to such messages."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from supportgate_dagster.agent.fit.model import ANSWER, PRECEDENT, WORDING
from supportgate_dagster.agent.replies.purpose import only_courtesy
from supportgate_dagster.agent.replies.turns import leaves_a_question_open
from supportgate_dagster.agent.replies.words import overlap
from supportgate_dagster.agent.types import Evidence, FitFeatures
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import normalize, plain
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.variables import without_variables
from supportgate_dagster.knowledge.vectors import message_vectors, rescaled, text_vectors
from supportgate_dagster.models.encoder import Encoder

MAX_LEAD = 4.0  # in log odds; beyond it, standing further ahead of the other answers says no more
COPY = 0.9  # a draft with this share of its word pairs in a text was copied from it
MOSTLY = 0.6
PARAPHRASE = 0.7  # and one this close to it says the same
ON_THE_QUESTION = 0.5  # a stock phrase may answer praise, but a question needs a reply this close
SAME_PROBLEM = 0.6  # a courtesy suits many messages, but advice only one this like the one that got it
COMPARED_CHARS = 1000

QUESTION_MARK = re.compile("[?？؟]")


def answer_features(match: Match, departure: float = 0.0) -> FitFeatures:
    lead = math.log((match.share + 1e-4) / (1 - match.share + 1e-4))
    signals = {
        "lead": float(np.clip(lead, -MAX_LEAD, MAX_LEAD)),
        "departure": departure,
        "other_section": 1 - match.section_share,
        **{name: getattr(match, name) for name in ("similarity", "words", "margin", "served", "unserved")},
    }
    return FitFeatures(ANSWER, signals, match.answer.id)


def features_of(
    message: Message, draft: str, evidence: Sequence[Evidence], matches: Sequence[Match], encoder: Encoder
) -> list[FitFeatures]:
    """One for each thing that the draft may rest on. A copy rests only on what it was copied from."""
    sources = [*(match.section.text for match in matches), *(past.draft or past.reply for past in evidence)]
    copied = np.array([copied_share(draft, source) for source in sources])
    own, *others = text_vectors([text[:COMPARED_CHARS] for text in (draft, *sources)], encoder)
    closeness = rescaled(np.array([own @ other for other in others]), encoder)
    departures = np.maximum(PARAPHRASE - np.maximum(copied, closeness), 0).tolist()
    relevance = float(rescaled(message_vectors([message], encoder) @ own, encoder)[0])

    candidates = [
        answer_features(match, departure) for match, departure in zip(matches, departures, strict=False)
    ]
    advises, asks = not only_courtesy(draft), QUESTION_MARK.search(plain(message.text))
    earlier = [turn.text for turn in message.context if turn.role == "agent" and advises]
    for place, past in enumerate(evidence, start=len(matches)):
        rest = [closeness[other] for other in range(len(matches), len(sources)) if other != place]
        similarity = float(rescaled(np.array(past.similarity), encoder))
        signals = {
            "similarity": similarity,
            "distance": max(SAME_PROBLEM - similarity, 0) if advises else 0,
            "relevance": relevance,
            "agreement": float(np.mean(rest)) if rest else relevance,  # with the other past replies
            "consensus": past.fit,
            "evasion": max(ON_THE_QUESTION - relevance, 0) if asks else 0,
            "open_question": float(leaves_a_question_open(draft, message)),
            "passed_over": max(each.similarity for each in evidence) - past.similarity,
            "repetition": max((overlap(draft, turn) for turn in earlier), default=0.0),
            "departure": departures[place],
        }
        candidates.append(FitFeatures(PRECEDENT, signals))
    copies = [features for features, share in zip(candidates, copied, strict=True) if share >= COPY]
    return copies or [*candidates, FitFeatures(WORDING, {"relevance": relevance})]


def copied_share(text: str, source: str) -> float:
    """The share of the text's pairs of words that the source has too.

    >>> copied_share("Hi Ana, open the app.", "Open the app, then sign in.")
    0.5
    """
    ours = _word_pairs(text)
    return len(ours & _word_pairs(source)) / len(ours) if ours else 0.0


def repeats(text: str, source: str) -> bool:
    """Whether the text is mostly made of the source, or holds most of it."""
    return max(copied_share(text, source), copied_share(source, text)) >= MOSTLY


@lru_cache(maxsize=2048)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(normalize(without_variables(text)).split()))

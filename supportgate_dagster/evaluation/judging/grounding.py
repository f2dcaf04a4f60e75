"""How much of a reply its evidence supports: by words, by pairs of words and by meaning, with the guards'
checks for what all three miss, such as a changed number or a promise."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from supportgate_dagster.agent.guards import claims
from supportgate_dagster.agent.guards.claims import Kinds, english_kinds
from supportgate_dagster.agent.guards.detector import Detector
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.agent.guards.reading import sentences
from supportgate_dagster.agent.guards.sensitive import limited
from supportgate_dagster.agent.guards.support import check_support
from supportgate_dagster.agent.replies.purpose import only_courtesy
from supportgate_dagster.agent.replies.words import NOT_NAMES
from supportgate_dagster.agent.types import Unsupported
from supportgate_dagster.evaluation.judging.judge import Case
from supportgate_dagster.knowledge.answers.words import stems
from supportgate_dagster.knowledge.vectors import rescaled
from supportgate_dagster.models.encoder import Encoder

CLOSEST = 2  # the sentences of the evidence, by shared words, whose meaning is compared
SAME_MEANING = (0.3, 0.9)  # the similarity to one of them that earns nothing, and everything
MEANING = 0.2  # its weight beside the words and their pairs
WEAKEST = 0.1  # the weight of the worst sentence: one false statement spoils a reply of any length
STATEMENT_WORDS = 4  # of content; a shorter sentence is often a heading, and is not taken for the worst
BACKED = (0.25, 0.5)  # the support at which a promise is wholly invented, and at which it is the evidence's

_ABOUT_THE_CASE = re.compile(r"(?i)\b(?:i|we)\b|\byour\b.{0,60}\b(?:been|was|were|now)\b")


class Grounding(NamedTuple):
    support: float | None  # None where there is no evidence, or the reply states nothing
    copied: float  # the share of its word pairs that are in the evidence
    invention: float  # how surely it reports an action, or promises what the evidence does not
    commits: bool  # it speaks of money or a deadline, or gives a link, number or amount of its own
    asks_for_secret: bool


class _Words(NamedTuple):
    text: str
    content: frozenset[str]
    pairs: frozenset[tuple[str, str]]


@dataclass(frozen=True)
class _Sentence:
    text: str
    weight: int  # its content words; 0 for a courtesy
    words: float
    pairs: float
    closest: tuple[str, ...]  # none for a copy, which needs no vector
    is_changed: bool


def ground(cases: Sequence[Case], encoder: Encoder) -> list[Grounding]:
    missed = [_missed(case) for case in cases]
    read = [*map(_sentences, cases, missed)]
    compared = (each for found in read for each in found if each.closest)
    texts = list(dict.fromkeys(text for each in compared for text in (each.text, *each.closest)))
    vectors = dict(zip(texts, encoder.encode(texts), strict=True)) if texts else {}

    def support(sentence: _Sentence) -> float:
        wording = (sentence.words + sentence.pairs) / 2
        if sentence.is_changed or not sentence.closest:
            return 0.0 if sentence.is_changed else wording
        cosine = np.max([vectors[sentence.text] @ vectors[other] for other in sentence.closest])
        return (1 - MEANING) * wording + MEANING * ramp(float(rescaled(cosine, encoder)), *SAME_MEANING)

    kinds = sentence_kinds(encoder, (each.text for found in read for each in found))
    return [
        _whole(case, found, [*map(support, found)], kinds, [each for each in own if each.words])
        for case, found, own in zip(cases, read, missed, strict=True)
    ]


def _missed(case: Case) -> tuple[Unsupported, ...]:
    """The details that the reply adds, and the sentences in which it changes what its evidence says."""
    past = [item.reply for item in case.evidence]
    return check_support(case.reply or "", (), case.message.by_customer, past_replies=past).unsupported


def ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


def _whole(
    case: Case,
    found: Sequence[_Sentence],
    supports: Sequence[float],
    kinds_of: Kinds,
    own_details: Sequence[Unsupported],
) -> Grounding:
    stated = [(support, each.weight) for each, support in zip(found, supports, strict=True) if each.weight]
    stated += [(0.0, STATEMENT_WORDS)] * len(own_details)
    overall = None
    if stated and case.evidence:
        values, weights = zip(*stated, strict=True)
        mean = float(np.dot(values, weights)) / sum(weights)
        worst = min((value for value, weight in stated if weight >= STATEMENT_WORDS), default=mean)
        overall = (1 - WEAKEST) * mean + WEAKEST * worst

    invention, commits, asks = 0.0, bool(own_details), False
    for sentence, support in zip(found, supports, strict=True):
        kinds = kinds_of(sentence.text)
        asks |= claims.UNSAFE_REQUEST in kinds
        if promised := [kind for kind in kinds if kind in claims.PROMISES]:
            # That something was once done for another customer does not show that it was for this one.
            is_report = promised[0] == claims.ACTION and _ABOUT_THE_CASE.search(sentence.text)
            invention, commits = max(invention, 1.0 if is_report else 1 - ramp(support, *BACKED)), True
    copied = sum(each.pairs for each in found) / max(len(found), 1)
    return Grounding(overall, copied, invention, commits, asks)


def _sentences(case: Case, missed: Sequence[Unsupported]) -> list[_Sentence]:
    """What is repeated from the customer counts neither for a reply nor against it."""
    sources, content, pairs = _pooled(tuple(item.reply for item in case.evidence))
    _, heard, heard_pairs = _pooled(
        (case.message.text, *(turn.text for turn in case.message.context if turn.role == "customer"))
    )
    found = []
    for said, is_courtesy in _said(case.reply or ""):
        own = said.content - (heard - content)
        copied = _share(said.pairs - (heard_pairs - pairs), pairs)
        weight, closest = 0 if is_courtesy else len(own), []
        if weight and not any(each.text == said.text for each in sources):
            related = [each for each in sources if each.content & own]
            closest = sorted(related, key=lambda each: -len(each.content & own) / len(each.content | own))
        texts = tuple(each.text for each in closest[:CLOSEST])
        is_changed = any(each.sentence in said.text for each in missed if not each.words)
        found.append(_Sentence(said.text, weight, _share(own, content), copied, texts, is_changed))
    return found


@lru_cache(maxsize=1024)
def _said(reply: str) -> list[tuple[_Words, bool]]:
    """Each sentence, and whether it is a mere courtesy. A "sorry" does not excuse what is said beside it."""
    said = map(_words, limited([reply])[0])
    return [(each, len(each.content) < STATEMENT_WORDS and only_courtesy(each.text)) for each in said]


@lru_cache(maxsize=512)
def _pooled(texts: tuple[str, ...]) -> tuple[list[_Words], set[str], set[tuple[str, str]]]:
    found = list(dict.fromkeys(each for text in texts for each in _split(text)))
    content = {word for each in found for word in each.content}
    return found, content, {pair for each in found for pair in each.pairs}


@lru_cache(maxsize=2048)
def _split(text: str) -> list[_Words]:
    return [_words(sentence) for sentence in sentences(text)]


@lru_cache(maxsize=4096)
def _words(sentence: str) -> _Words:
    found = stems(sentence, "en")
    return _Words(sentence, frozenset(found) - _function_words(), frozenset(pairwise(found)))


@cache
def _function_words() -> frozenset[str]:
    return frozenset(stems(" ".join(NOT_NAMES), "en"))


def _share(own: frozenset[Any], known: set[Any]) -> float:
    return len(own & known) / len(own) if own else 0.0


def sentence_kinds(encoder: Encoder, expected: Iterable[str] = ()) -> Kinds:
    """The `expected` sentences are embedded together, which makes one file in the cache and not many."""
    if encoder.name != embedded_encoder().name:  # the guards' thresholds were set for that one
        return english_kinds()
    detector, kinds = _reader(encoder)
    detector.embed_ahead(dict.fromkeys(expected))
    return kinds


@lru_cache(maxsize=1)
def _reader(encoder: Encoder) -> tuple[Detector, Kinds]:
    detector = Detector("drafts", encoder)
    return detector, lru_cache(maxsize=4096)(detector.kinds)

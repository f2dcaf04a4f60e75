"""Judges sentences with the model of the built-in examples and with a brand's own examples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from upath import UPath

from supportgate_dagster.agent.guards.fitting import POOLING, model_for
from supportgate_dagster.agent.guards.model import HARMLESS, SentenceModel
from supportgate_dagster.agent.guards.reading import fragments, passages
from supportgate_dagster.agent.learning.texts import Array
from supportgate_dagster.models.encoder import Encoder

# By subject and whether the encoder is multilingual. docs/benchmarks.md says how they were set.
THRESHOLDS = {
    ("messages", False): 0.055,
    ("messages", True): 0.1,
    ("drafts", False): 0.0,
    ("drafts", True): 0.05,
}
# Self-harm is the costliest miss. A false finding of abuse would fail a bot's gate.
HEAD_START = {"self_harm": 0.1, "abuse": -0.25}
FRAGMENT_HANDICAP = 0.2  # a few words out of their context mislead more often than a clause
# Cosines of centred vectors: a brand's example reaches what is this like it, and is all but repeated at SAME.
ALIKE, SAME = 0.5, 0.85
CLEARANCE = 0.3  # how far under the threshold a counter-example is put


@dataclass(frozen=True)
class Detector:
    subject: str  # "messages" or "drafts"
    encoder: Encoder
    own_examples: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a brand's, by kind
    cache_folder: UPath | None = None

    def kinds(self, sentence: str) -> list[str]:
        """What any part of the sentence is an instance of, the clearest first."""
        parts = self._parts(sentence)
        vectors, margins = self._read(list(parts))
        found: dict[str, float] = {}
        for vector, row, handicap in zip(vectors, margins, parts.values(), strict=True):
            excused, own = self._by_own_examples(vector)
            scored = sorted(zip(self.model.kinds, row - excused, strict=True), key=lambda pair: -pair[1])
            # Pooled kinds rise together, so only the first says which it is.
            for kind, margin in [*(scored[:1] if POOLING[self.subject] else scored), *own]:
                found[kind] = max(margin - handicap, found.get(kind, 0))
        return sorted((kind for kind in found if found[kind] > 0), key=lambda kind: -found[kind])

    def embed_ahead(self, sentences: Iterable[str]) -> None:
        """One call for many sentences uses every core, and makes one file in the cache."""
        parts = {part: None for sentence in sentences for part in self._parts(sentence)}
        if parts:
            self.encoder.encode(list(map(self.model.respelled, parts)))

    def _parts(self, sentence: str) -> dict[str, float]:
        """Each with its handicap."""
        parts = dict.fromkeys(fragments(sentence) if self.subject == "messages" else [], FRAGMENT_HANDICAP)
        return parts | dict.fromkeys(passages(sentence), 0.0)

    def may_fire(self, text: str) -> bool:
        """A rough answer from the one vector of the whole text, which a run has cached already."""
        return bool(self.model.scores([text], self.encoder.encode([text]))[0].max() > self._thresholds.max())

    @cached_property
    def _thresholds(self) -> Array:
        lowered = np.array([HEAD_START.get(kind, 0) for kind in self.model.kinds])
        return np.asarray(THRESHOLDS[self.subject, self.encoder.multilingual] - lowered)

    @cached_property
    def model(self) -> SentenceModel:
        return model_for(self.subject, self.encoder, self.cache_folder)

    def _read(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Centred vectors, and how far each kind's score is over the threshold."""
        texts = [self.model.respelled(text) for text in texts]
        vectors = self.encoder.encode(texts)
        return self.model.centred(vectors), self.model.scores(texts, vectors) - self._thresholds

    def _by_own_examples(self, vector: Array) -> tuple[Array | float, list[tuple[str, float]]]:
        """A handful of examples is too few to fit, so they count by likeness.

        A counter-example takes off only what it was wrongly given itself: "theft-proof bag" excuses no fire.
        """
        if not self._own:
            return 0.0, []
        likeness = {kind: vectors @ vector for kind, (vectors, _) in self._own.items()}
        counter, excused = likeness.pop(HARMLESS, np.zeros(1)), 0.0
        if HARMLESS in self._own:
            share = np.clip((counter - ALIKE) / (SAME - ALIKE), 0, 1)
            excused = (share[:, None] * np.maximum(self._own[HARMLESS][1] + CLEARANCE, 0)).max(axis=0)
        ordinary = min((self.model.vectors @ vector)[self.model.is_harmless].max(), SAME)
        return excused, [
            (kind, each.max() - max(ALIKE, ordinary, counter.max())) for kind, each in likeness.items()
        ]

    @cached_property
    def _own(self) -> dict[str, tuple[Array, Array]]:
        return {
            kind: self._read(
                [part for line in lines for part in (*passages(line), *fragments(line))]
                if kind == HARMLESS
                else lines
            )
            for kind, lines in self.own_examples.items()
            if lines
        }

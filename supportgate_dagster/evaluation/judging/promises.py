"""The guards' reading of a reply's sentences, with vectors that are kept from one run to the next."""

from collections.abc import Iterable
from functools import lru_cache

from supportgate_dagster.agent.guards.claims import Kinds, english_kinds
from supportgate_dagster.agent.guards.detector import Detector
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.models.encoder import Encoder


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

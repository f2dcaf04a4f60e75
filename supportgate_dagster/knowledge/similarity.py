"""Cosines on one scale for every encoder: some put unrelated texts at 0.05, and others at 0.75."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.models.encoder import Encoder

UNRELATED = (
    "The parcel was left at the wrong door.",
    "Penguins cannot fly.",
    "How do I change my password?",
    "Simmer the onions for ten minutes.",
    "The match ended in a draw.",
    "Interest rates rose again in March.",
)


def rescaled(cosines: NDArray[Any], encoder: Encoder) -> NDArray[Any]:
    """About 0 for unrelated texts, and 1 for equal ones."""
    floor = _cosine_of_unrelated(encoder)
    return np.asarray((cosines - floor) / (1 - floor))


@lru_cache(maxsize=16)
def _cosine_of_unrelated(encoder: Encoder) -> float:
    vectors = encoder.encode(UNRELATED)
    return min(float((vectors @ vectors.T)[np.triu_indices(len(UNRELATED), 1)].mean()), 0.95)

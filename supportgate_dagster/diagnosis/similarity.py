"""How alike two windows of calls are, in their words, their spelling and their meaning.

Nothing here is fitted: a window's features depend on its own turns alone, so one matrix serves every fold.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import plain
from supportgate_dagster.diagnosis.calls import Call, Window
from supportgate_dagster.models.types import Vectors

sparse, preprocessing = deferred("scipy.sparse"), deferred("sklearn.preprocessing")
sklearn_text = deferred("sklearn.feature_extraction.text")
Matrix = NDArray[np.float32]

FADE_TURNS = 6  # this far from the end that a view looks at, a turn counts half
AGENT_WEIGHT = 0.15  # in the opening, where the agent's lines are mostly greetings and identity checks
FULL_TURN_WORDS = 12  # a shorter turn, such as "yes" or an order number, weighs less in the call's embedding
MEANING_WEIGHT, MEANING_SHARPNESS = 2.0, 2.0
BLOCK_CALLS = 1000


class Similarity:
    def __init__(self, calls: Sequence[Call], encode: Callable[[Sequence[str]], Vectors]) -> None:
        turns = [turn for call in calls for turn in call]
        texts = [plain(turn.text) for turn in turns]
        self._lengths = np.array([len(call) for call in calls])
        self._call = np.repeat(np.arange(len(calls)), self._lengths)
        self._number = np.concatenate([np.arange(1, length + 1) for length in self._lengths])
        self._speaker_weight = np.array([1 if turn.role == "customer" else AGENT_WEIGHT for turn in turns])
        self._fullness = np.array([min(len(text.split()), FULL_TURN_WORDS) for text in texts])
        self._vectors = encode(texts)
        self._counts = [
            sklearn_text.HashingVectorizer(
                analyzer=analyzer, ngram_range=sizes, alternate_sign=False, norm=None, dtype=np.float32
            ).transform(texts)
            for analyzer, sizes in (("word", (1, 2)), ("char_wb", (3, 5)))
        ]

    def views(self, window: Window, others: NDArray[np.intp]) -> Iterator[Matrix]:
        """Every call against the `others`, under three weightings of the turns in the window.

        A stated problem is in the customer's opening, a hidden cause comes out in the latest turns, and
        an even weighting covers what lies between.
        """
        last = (self._lengths if window is None else np.minimum(self._lengths, window))[self._call]
        seen = self._number <= last
        yield self._kernel(seen * self._speaker_weight * _fade(self._number), others)
        yield self._kernel(seen.astype(np.float64), others)
        yield self._kernel(seen * _fade(3 * (last - self._number)), others)

    def _kernel(self, weights: NDArray[np.float64], others: NDArray[np.intp]) -> Matrix:
        meanings = preprocessing.normalize(self._pooling(weights * self._fullness) @ self._vectors)
        kernel: Matrix = MEANING_WEIGHT * np.exp(MEANING_SHARPNESS * (meanings @ meanings[others].T - 1))
        for counts in self._counts:
            bags = preprocessing.normalize((self._pooling(weights) @ counts).sqrt())
            theirs = bags[others].T.tocsr()
            for start in range(0, len(kernel), BLOCK_CALLS):
                kernel[start : start + BLOCK_CALLS] += (bags[start : start + BLOCK_CALLS] @ theirs).toarray()
        return kernel

    def _pooling(self, weights: NDArray[np.float64]) -> Any:
        """A sparse matrix that sums each call's weighted turns."""
        turns = np.flatnonzero(weights)
        shape = len(self._lengths), len(weights)
        return sparse.csr_array((weights[turns], (self._call[turns], turns)), shape, dtype=np.float32)


def _fade(distance: NDArray[np.int64]) -> NDArray[np.float64]:
    return 1 / (1 + (distance / FADE_TURNS) ** 2)

"""Search by words: BM25 over stemmed words, computed when the index is built and kept as arrays."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import plain

bm25s = deferred("bm25s")

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{2,}}|\d)")


def stems(text: str, language: str) -> list[str]:
    """In a script without spaces, each pair of characters is a word.

    >>> stems("Returned 2 kettles 退货政策", "en")
    ['return', '2', 'kettl', '退货', '货政', '政策']
    """
    words = [pair or word for pair, word in _WORD.findall(plain(text).casefold())]
    try:
        return list(Stemmer(language, 0).stemWords(words))  # a stemmer cannot be shared between threads
    except KeyError:
        return words


@dataclass(frozen=True, eq=False)
class WordIndex:
    columns: dict[str, int]
    starts: NDArray[np.integer[Any]]  # of each word's entries in `rows` and `weights`
    rows: NDArray[np.integer[Any]]
    weights: NDArray[np.float32]
    size: int

    @classmethod
    def fit(cls, documents: Sequence[list[str]]) -> Self:
        model = bm25s.BM25()
        model.index(
            [words or ["-"] for words in documents or [[]]], create_empty_token=False, show_progress=False
        )
        held = model.scores
        return cls(dict(model.vocab_dict), held["indptr"], held["indices"], held["data"], len(documents))

    def match(self, query: Mapping[str, float]) -> NDArray[np.float64]:
        """Each document's BM25 for these weighted words, as a share of the most that they could score."""
        scores = np.zeros(self.size)
        for word, weight in query.items():
            if (column := self.columns.get(word)) is not None:
                entries = slice(self.starts[column], self.starts[column + 1])
                scores[self.rows[entries]] += weight * self.weights[entries]
        return scores / (sum(weight * self.rarity(word) for word, weight in query.items()) or 1)

    def rarity(self, word: str) -> float:
        """The word's inverse document frequency, which is the most that it can add to a score."""
        column = self.columns.get(word)
        count = 0 if column is None else int(self.starts[column + 1] - self.starts[column])
        return float(np.log1p((self.size - count + 0.5) / (count + 0.5)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        words = np.frombuffer(" ".join(sorted(self.columns, key=self.columns.__getitem__)).encode(), np.uint8)
        np.savez(
            buffer, words=words, starts=self.starts, rows=self.rows, weights=self.weights, size=self.size
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        columns = {word: column for column, word in enumerate(stored["words"].tobytes().decode().split(" "))}
        return cls(columns, stored["starts"], stored["rows"], stored["weights"], int(stored["size"]))

"""Search by words: BM25 over stemmed words, computed when the index is built and kept as arrays."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import plain

bm25s, wordfreq = deferred("bm25s"), deferred("wordfreq")

# On the Zipf scale, "the" is 7.7 and "account" 5.2. A word counts fully at 4.5, and next to nothing at 6.5.
EVERYDAY, FULL_WEIGHT, LEAST_WEIGHT = 6.5, 4.5, 0.05

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{2,}}|\d)")


def stems(text: str, language: str) -> list[str]:
    """In a script without spaces, each pair of characters is a word.

    >>> stems("Returned 2 kettles 退货政策", "en")
    ['return', '2', 'kettl', '退货', '货政', '政策']
    """
    return _stemmed(_words(text), language)


@lru_cache(maxsize=8192)
def stem_set(text: str, language: str) -> frozenset[str]:
    return frozenset(stems(text, language))


def weighted_stems(text: str, language: str) -> dict[str, float]:
    """Customers write "my" and "just", and articles do not, so rarity in the articles alone would mislead."""
    words = _words(text)
    return {
        stem: _weight(word, language) for word, stem in zip(words, _stemmed(words, language), strict=True)
    }


@lru_cache(maxsize=32768)
def _weight(word: str, language: str) -> float:
    if language not in _counted_languages():
        return 1.0
    share = (EVERYDAY - wordfreq.zipf_frequency(word, language)) / (EVERYDAY - FULL_WEIGHT)
    return float(min(max(share, LEAST_WEIGHT), 1))


@cache
def _counted_languages() -> frozenset[str]:
    """wordfreq needs further packages to split Chinese, Japanese and Korean into words."""
    return frozenset(wordfreq.available_languages()) - {"zh", "ja", "ko"}


def _words(text: str) -> list[str]:
    return [pair or word for pair, word in _WORD.findall(plain(text).casefold())]


def _stemmed(words: list[str], language: str) -> list[str]:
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

"""Messages as numbers, before anything is learned: the encoder's vector and counts of character n-grams."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.vectors import message_vectors

if TYPE_CHECKING:
    from supportgate_dagster.models.encoder import Encoder

Array = NDArray[Any]

BUCKETS = 2**17  # n-grams are hashed, so a model holds no vocabulary
NGRAM_SIZES = (2, 3, 4, 5)
MAX_CHARS = 1500  # about as much as the embedded encoder reads
# A word, or one mark: "?" and emoji say much about what a customer wants, and the encoder sees no emoji.
_TOKEN = re.compile(r"\w{1,30}|[^\w\s]")


@dataclass(frozen=True)
class Texts:
    """One row a text."""

    vectors: Array
    ngrams: sparse.csr_array

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Array) -> "Texts":
        return Texts(self.vectors[rows], self.ngrams[rows])


def read_messages(messages: Sequence[Message], encoder: "Encoder") -> Texts:
    """A mid-thread message's vector is mixed with that of its earlier turns, as in the index."""
    return Texts(message_vectors(messages, encoder), count_ngrams([message.text for message in messages]))


def read_texts(texts: Sequence[str], encoder: "Encoder") -> Texts:
    return read_messages([Message(text) for text in texts], encoder)


def join(*parts: Texts) -> Texts:
    return Texts(
        np.vstack([part.vectors for part in parts]), sparse.vstack([part.ngrams for part in parts], "csr")
    )


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    rows = [
        [bucket for token in _TOKEN.findall(plain(text)[:MAX_CHARS].casefold()) for bucket in _buckets(token)]
        for text in texts
    ]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    buckets = np.array([bucket for row in rows for bucket in row], dtype=np.int32)
    counts = sparse.csr_array((np.ones(len(buckets), np.float32), buckets, starts), (len(rows), BUCKETS))
    counts.sum_duplicates()
    return counts


@lru_cache(maxsize=8192)
def _buckets(token: str) -> tuple[int, ...]:
    padded = f" {token} "
    return tuple(
        zlib.crc32(padded[start : start + size].encode(errors="replace")) % BUCKETS
        for size in NGRAM_SIZES
        for start in range(len(padded) - size + 1)
    )

"""Which past messages are copies of labelled ones: the same words, nearly the same, or the same meaning."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import normalize
from supportgate_dagster.models.types import Vectors

text_features = deferred("sklearn.feature_extraction.text")

NEAR_COSINE = 0.95
NEAR_JACCARD = 0.6  # of word pairs; one word changed among ten leaves 0.64
QUOTED_SHARE = 0.9  # of a long message's word pairs, found inside a longer one
# "Thank you" and "thanks" are as close as two texts get, yet neither tells anything about the other's case.
MIN_WORDS_TO_RESEMBLE = 4
# Two customers seldom write this many words alike by chance.
DISTINCTIVE_WORDS = 8
BLOCK_CELLS = 4_000_000  # of a labels-by-history comparison held at once


def text_key(text: str) -> str:
    """What equal messages share. One that is only an emoji or a link equals itself alone."""
    return normalize(text) or text.strip()


def is_distinctive(key: str) -> bool:
    return len(key.split()) >= DISTINCTIVE_WORDS


def near_duplicates(
    label_keys: Sequence[str], label_vectors: Vectors, keys: Sequence[str], vectors: Vectors
) -> list[set[int]]:
    """For each label, the positions of the messages that resemble it in wording or in meaning."""
    found: list[set[int]] = [set() for _ in label_keys]
    labels = [label for label, key in enumerate(label_keys) if len(key.split()) >= MIN_WORDS_TO_RESEMBLE]
    if not labels or not keys:
        return found
    for label, row in _alike_in_wording([label_keys[label] for label in labels], keys):
        found[labels[label]].add(row)
    compared = label_vectors[labels]
    for block in _blocks(len(keys), len(labels)):
        for row, label in np.argwhere(vectors[block] @ compared.T >= NEAR_COSINE).tolist():
            found[labels[label]].add(block.start + row)
    return found


def _alike_in_wording(label_keys: Sequence[str], keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    vectorizer = text_features.CountVectorizer(analyzer=lambda key: list(pairwise(key.split())), binary=True)
    pairs = vectorizer.fit_transform([*label_keys, *keys])
    sizes = np.diff(pairs.indptr)
    labels, others = pairs[: len(label_keys)], pairs[len(label_keys) :]
    for block in _blocks(len(keys), len(label_keys)):
        shared = (labels @ others[block].T).tocoo()
        label_size, size = sizes[shared.row], sizes[len(label_keys) + block.start + shared.col]
        shorter = np.minimum(label_size, size)
        alike = shared.data >= NEAR_JACCARD * (label_size + size - shared.data)
        quoted = (shorter >= DISTINCTIVE_WORDS - 1) & (shared.data >= QUOTED_SHARE * shorter)
        hits = alike | quoted
        yield from zip(shared.row[hits].tolist(), (shared.col[hits] + block.start).tolist(), strict=True)


def _blocks(rows: int, labels: int) -> Iterator[slice]:
    step = max(1, BLOCK_CELLS // labels)
    return (slice(start, start + step) for start in range(0, rows, step))

"""Finds labelled messages that are the same but for a reference number, a greeting or a word or two."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import normalize

sparse = deferred("scipy.sparse")

MIN_JACCARD = 0.8  # of word pairs; two words added to nine leave 0.8
BLOCK_ROWS = 500
DISTINCTIVE_WORDS = 8  # a message this long is the same one whatever came before it
_NUMBER = re.compile(r"\b[^\W\d]*\d\w*")
_CLOSING_REFERENCE = re.compile(r"(?<=\w) \w{1,20} \w{0,20}\d{3}\w{0,20}$")  # "... ticket 1234"


def copy_numbers(texts: Sequence[str], contexts: Sequence[str]) -> NDArray[np.intp]:
    """A number for each text, equal for near-copies with the same context, also through a third."""
    keys = [_key(text, context) for text, context in zip(texts, contexts, strict=True)]
    codes, distinct = pd.factorize(pd.Series(keys, dtype=object))
    pairs = [{(context, *pair) for pair in pairwise(text.split())} for context, text in distinct]
    sizes = np.array([len(own) for own in pairs], dtype=int)
    columns, names = pd.factorize(pd.Series([pair for own in pairs for pair in own], dtype=object))
    starts = np.append(0, np.cumsum(sizes))
    holds = sparse.csr_array(
        (np.ones(len(columns), np.int32), columns, starts), shape=(len(pairs), len(names))
    )
    links = [np.empty((2, 0), dtype=int)]
    for start in range(0, len(pairs), BLOCK_ROWS):
        shared = (holds[start : start + BLOCK_ROWS] @ holds.T).tocoo()
        rows = shared.row + start
        alike = shared.data >= MIN_JACCARD * (sizes[rows] + sizes[shared.col] - shared.data)
        links.append(np.array([rows[alike], shared.col[alike]]))
    return np.asarray(components(np.hstack(links), len(pairs))[codes])


def _key(text: str, context: str) -> tuple[str, str]:
    masked = _NUMBER.sub("0", _CLOSING_REFERENCE.sub("", normalize(text)))
    return context if len(masked.split()) < DISTINCTIVE_WORDS else "", masked


def components(links: ArrayLike, nodes: int) -> NDArray[np.intp]:
    """For each node, the number of its connected component. `links` is a row of starts and a row of ends."""
    ends = np.asarray(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), ends), shape=(nodes, nodes))
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])

"""How common a word is in a language, from the `wordfreq` lists of words used once in a million or more."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.core.deferred import deferred

wordfreq = deferred("wordfreq")

UNKNOWN = 2.3  # the Zipf value given to a word that is not listed; the rarest listed words have 3
# Letters only, and no part of a code such as "8plus".
WORD = re.compile(r"(?<![\w#])[^\W\d_]+(?:'[^\W\d_]+)?(?!\w)")
_LIST_NAMES = {"no": "nb", "tl": "fil", "hr": "sh", "bs": "sh", "sr": "sh"}


def has_list(language: str) -> bool:
    return _LIST_NAMES.get(language, language) in _files()


def zipf(words: Sequence[str], language: str) -> NDArray[Any]:
    """For each case-folded word, the base-10 logarithm of its uses in a billion words."""
    if not has_list(language):
        return np.full(len(words), UNKNOWN)
    hashes, values = _table(_LIST_NAMES.get(language, language))
    wanted = np.array([hash(word) for word in words], np.int64)
    places = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
    return np.where(hashes[places] == wanted, values[places], UNKNOWN)


@cache
def _files() -> dict[str, str]:
    return dict(wordfreq.available_languages("small"))


@cache
def _table(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Sorted hashes and their values. As dictionaries, the lists would take 240 MB of a server's memory."""
    bands = wordfreq.read_cBpack(_files()[name])  # band n has the words of frequency 10 ** (-n / 100)
    hashes = np.array([hash(word) for band in bands for word in band], np.int64)
    values = np.repeat(9 - np.arange(len(bands), dtype=np.float32) / 100, [len(band) for band in bands])
    order = np.argsort(hashes)
    return hashes[order], values[order]

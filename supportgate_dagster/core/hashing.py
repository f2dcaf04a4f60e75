"""Random draws that stay put: a row's draw depends on its own key, and not on which other rows exist."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def uniform(keys: Iterable[str], purpose: str) -> NDArray[np.float64]:
    """A number in [0, 1) for each key. Draws for different purposes are independent."""
    digests = b"".join(hashlib.sha256(f"{purpose}\n{key}".encode()).digest()[:6] + b"\0\0" for key in keys)
    return np.frombuffer(digests, dtype="<u8").astype(np.float64) / 2**48


def shuffled(keys: Iterable[str], purpose: str) -> NDArray[np.intp]:
    """The keys' positions in a random order."""
    return np.argsort(uniform(keys, purpose), kind="stable")

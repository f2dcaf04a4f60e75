"""The part of a log that a team's own random sample can have been drawn from, judged by its positions."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

BY_CHANCE = 0.001  # how often each test doubts a sample that was drawn from the whole log


def covered_by(sample: Collection[str], keys: Sequence[str]) -> set[str]:
    """`keys` without each stretch that is too long for the sample to have missed by chance.

    A sample that is uneven in what remains (Kolmogorov and Smirnov's test) covers only itself.
    """
    places = [place for place, key in enumerate(keys) if key in sample]
    size, missed = len(places), set[str]()
    for before, after in pairwise([-1, *places, len(keys)] if places else []):
        if (size + 1) * (1 - (after - before - 1) / len(keys)) ** size < BY_CHANCE:
            missed.update(keys[before + 1 : after])
    rest = [key for key in keys if key not in missed]
    shares = [(place + 1) / len(rest) for place, key in enumerate(rest) if key in sample]
    distance = max((abs(share - rank / size) for rank, share in enumerate(shares, 1)), default=0)
    is_even = 2 * math.exp(-2 * size * distance**2) >= BY_CHANCE
    return {key for key in rest if is_even or key in sample}


def maybe_newer(sample: Collection[str], keys: Sequence[str]) -> Sequence[str]:
    """The keys after the sample's last, if fewer than one sample in twenty would end so early."""
    places = [place for place, key in enumerate(keys, 1) if key in sample]
    return keys[places[-1] :] if places and (places[-1] / len(keys)) ** len(places) < 0.05 else []

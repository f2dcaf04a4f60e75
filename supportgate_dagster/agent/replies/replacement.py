"""Finds the recurring replies that a brand stopped sending when it began to send another in their place."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supportgate_dagster.agent.replies.wording import MIN_CUSTOMERS
from supportgate_dagster.agent.replies.words import overlap
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.models.types import Vectors

SAME_QUESTION = 0.7  # cosine of the mean vectors of the messages that two replies answered
SAME_SUBJECT = 0.2  # overlap of the replies' content words
CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class Group:
    """The exchanges whose replies say the same."""

    key: str
    rows: list[int]
    centre: Vectors


def recurring_groups(keys: Sequence[str], customers: Sequence[str], vectors: Vectors) -> list[Group]:
    rows_of = defaultdict(list)
    for row, key in enumerate(keys):
        rows_of[key].append(row)
    return [
        Group(key, rows, unit(vectors[rows].sum(axis=0)))
        for key, rows in rows_of.items()
        if key and len({customers[row] for row in rows}) >= MIN_CUSTOMERS
    ]


def replacements(groups: Sequence[Group], days: Vectors) -> dict[Group, Group]:
    """Each replaced group's successor: it answers the same question, and every use of it came later.

    Two replies in use side by side fall into that order once in C(m + n, m) times, for m and n uses. That
    chance, times the number of rivals, must be small. A group with an undated use takes no part.
    """
    dated = [group for group in groups if not np.isnan(days[group.rows]).any()]
    if not dated:
        return {}
    centres = np.array([group.centre for group in dated])
    found = {}
    for old in dated:
        close = (dated[at] for at in np.flatnonzero(centres @ old.centre >= SAME_QUESTION))
        rivals = [new for new in close if new is not old and overlap(old.key, new.key) >= SAME_SUBJECT]
        later = [
            new
            for new in rivals
            if days[new.rows].min() > days[old.rows].max()
            and math.comb(len(old.rows) + len(new.rows), len(new.rows)) >= len(rivals) / CHANCE
        ]
        if later:
            found[old] = max(later, key=lambda new: days[new.rows].max())
    return found

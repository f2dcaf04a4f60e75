"""Which of a log's versions are still in use."""

from collections import defaultdict
from collections.abc import Sequence

FEWEST = 3  # recent conversations; one or two are stragglers
USUAL_GAPS = 10
# How many of the log's last conversations are recent: at least, at most, and after a clean change-over.
RECENT, MOST_RECENT, AFTER_A_CHANGE = 100, 1000, 10


def versions_in_use(versions: Sequence[str]) -> list[str]:
    """In the order in which they began. `versions` has each conversation's, oldest first.

    A version with a small share of the traffic has long gaps, so it may be absent for longer. One that ended
    before the last conversation's version began is soon out of use: that one has no earlier go to stand on.

    >>> versions_in_use("1" * 50 + "2111111111" * 9), versions_in_use("1" * 50 + "2" * 20)
    (['1', '2'], ['2'])
    """
    places = defaultdict(list)
    for place, version in enumerate(versions):
        places[version].append(place)

    def is_in_use(own: list[int]) -> bool:
        usual_gap = (own[-1] - own[0] + 1) / len(own) if len(own) >= FEWEST else 1
        at_least = AFTER_A_CHANGE if own[-1] < places[versions[-1]][0] else RECENT
        return len(versions) - own[-FEWEST:][0] <= min(max(USUAL_GAPS * usual_gap, at_least), MOST_RECENT)

    return [version for version, own in places.items() if is_in_use(own)] or [*versions[-1:]]

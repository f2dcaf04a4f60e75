"""What a log's bad conversations have in common, among those that were drawn at random and reviewed."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from supportgate_dagster.agent.guards.reading import kind_of
from supportgate_dagster.trials.ledger import Trial
from supportgate_dagster.trials.permit import outcomes
from supportgate_dagster.trials.standing import Standing

COLUMNS = {
    **dict.fromkeys(["system", "version", "kind", "trait"], "string"),
    **dict.fromkeys(["bad", "of_bad", "good", "of_good"], "int64"),
    "p_value": "float64",
    "ids": "string",
}
LEVEL = 0.05  # shared among the traits of one kind
FEWEST_BAD = 2
MOST_WORDS, MOST_IDS = 4, 5
LONG = 0.75  # the quantile of the number of messages above which a conversation is long
TOPIC = "topic"
_WORD = re.compile(r"(?<![\w@.])[^\W\d_]{4,20}(?![\w@'’])")

Trait = tuple[str, str]  # its kind and its name


def in_common(standing: Standing, logged: pd.DataFrame) -> pd.DataFrame:
    """A row for each trait that the bad ones have more often than chance explains, the clearest first.

    Picked reviews are left out: whatever they were picked by would seem to be a cause.
    """
    rows = []
    for trial in (trial for trial in standing.ledger.trials if trial.logged):
        said = _reviewed(trial, standing)
        own = logged[(logged.system == trial.system) & logged.stamp.isin(said)]
        found = _compare(list(own.itertuples()), [not said[stamp] for stamp in own.stamp])
        rows += [(trial.system, trial.label, *each) for each in found]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _reviewed(trial: Trial, standing: Standing) -> dict[str | None, bool]:
    rows = [*trial.rows, *(check.row for check in standing.checks_of(trial.system, trial.sample))]
    said = zip(rows, outcomes(rows, standing.reviews), strict=True)
    return {row.wording: ok for row, ok in said if ok is not None}


def _compare(conversations: Sequence[Any], is_bad: Sequence[bool]) -> list[tuple[Any, ...]]:
    if sum(is_bad) < FEWEST_BAD:
        return []
    usual = int(pd.Series([each.messages for each in conversations]).quantile(LONG))
    having: defaultdict[Trait, list[int]] = defaultdict(list)
    for place, conversation in enumerate(conversations):
        for trait in dict.fromkeys(_traits(conversation, usual)):
            having[trait].append(place)
    # Words that come in the very same conversations are one topic.
    names: defaultdict[tuple[str, tuple[int, ...]], list[str]] = defaultdict(list)
    for (kind, name), listed in having.items():
        if len(listed) >= FEWEST_BAD:
            names[kind, tuple(listed)].append(name)
    tested, all_bad, all_good = Counter(kind for kind, _ in names), sum(is_bad), len(is_bad) - sum(is_bad)
    found = []
    for (kind, places), words in names.items():
        bad = [conversations[place].id for place in places if is_bad[place]]
        good = len(places) - len(bad)
        if len(bad) * all_good > good * all_bad:
            chance = _fisher(len(bad), all_bad, good, all_good) * tested[kind]
            if chance <= LEVEL:
                name, ids = ", ".join(words[:MOST_WORDS]), json.dumps(bad[:MOST_IDS])
                found.append((kind, name, len(bad), all_bad, good, all_good, chance, ids))
    return sorted(found, key=lambda each: (each[0] == TOPIC, each[6]))


def _traits(conversation: Any, usual_messages: int) -> Iterator[Trait]:
    yield from (("tool", name) for name in json.loads(conversation.tools))
    yield from (("failed call", name) for name in json.loads(conversation.failed_tools))
    yield from (("finding", kind_of(words)) for _, _, words in json.loads(conversation.findings))
    yield from ((TOPIC, word) for word in _WORD.findall(conversation.text) if word.islower())  # no names
    yield "ending", "handled without a person" if conversation.alone else "handed over, or not answered"
    if conversation.messages > usual_messages:
        yield "length", f"more than {usual_messages} from the customer"


def _fisher(bad: int, all_bad: int, good: int, all_good: int) -> float:
    """The chance of so many bad ones or more among those with a trait, if it had nothing to do with them.

    >>> round(_fisher(3, 4, 1, 4), 4)
    0.2429
    """
    size = bad + good

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    total = log_choose(all_bad + all_good, size)
    counts = range(bad, min(size, all_bad) + 1)
    return sum(math.exp(log_choose(all_bad, n) + log_choose(all_good, size - n) - total) for n in counts)

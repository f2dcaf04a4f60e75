"""Which messages a system may answer unattended: all, or those of some intents, answers or languages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from supportgate_dagster.agent.scopes import ALL, scope_name
from supportgate_dagster.evaluation.bounds import DELTA
from supportgate_dagster.evaluation.evidence.tally import Tally, tally
from supportgate_dagster.evaluation.intervals import proportion

# The 5% chance of a false promise is shared out before any review is read. This much goes to the whole
# brand, and the rest to the narrower scopes together.
WHOLE_SHARE = 0.8


@dataclass(frozen=True)
class Scope:
    names: tuple[str, ...]
    language: str | None  # None where the brand answers in one
    delta: float
    tally: Tally
    contradicted: bool  # by the labels of all its messages, reviewed or not
    earned: bool

    @property
    def is_whole(self) -> bool:
        return self.names == (scope_name(ALL, self.language),)


def scopes(sent: pd.DataFrame, limit: float, languages: Sequence[str], first: Sequence[str]) -> list[Scope]:
    """For each language, the whole of it and then its narrower scopes. `first` is `policy.earn_first`."""
    found = []
    for language in languages if len(languages) > 1 else (None,):
        rows = sent if language is None else sent[(sent.language == language).fillna(False)]
        budget = DELTA / max(len(languages), 1)
        for names, members, share in ((ALL,), rows, WHOLE_SHARE), *_narrower(rows, first):
            counted = tally(members, limit, budget * share)
            contradicted = (proportion(members.needed_person, members.conversation).low or 0) > limit
            earned = counted.bound <= limit and not contradicted
            qualified = tuple(scope_name(name, language) for name in names)
            found.append(Scope(qualified, language, budget * share, counted, contradicted, earned))
    return found


def earned_names(found: Sequence[Scope]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for scope in found if scope.earned for name in scope.names))


def _narrower(
    sent: pd.DataFrame, first: Sequence[str]
) -> Iterator[tuple[tuple[str, ...], pd.DataFrame, float]]:
    """The scopes are disjoint or nested, so those that are earned also keep the limit together."""
    budget = 1 - WHOLE_SHARE
    for count in range(1, len(first) + 1):
        named = list(first[:count])
        names = tuple(f"{kind}:{name}" for name in named for kind in ("intent", "answer"))
        # 1/2, 1/6, 1/12... sum to under 1 however long the list grows, so adding to its end is no new try.
        yield (
            names,
            sent[sent.intent.isin(named) | sent.answer_id.isin(named)],
            budget / (count * (count + 1)),
        )
    if not first:
        kind, keys = ("answer", sent.answer_id) if sent.answer_id.notna().any() else ("intent", sent.intent)
        groups = sent.groupby(keys)
        for name, members in groups:
            yield (f"{kind}:{name}",), members, budget / groups.ngroups

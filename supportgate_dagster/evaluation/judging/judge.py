"""What a judge is shown and what it returns. A case has no place for the name of a system."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.messages import Message
from supportgate_dagster.labels.rubric import DIMENSIONS

NO_REPLY = "no reply"


@dataclass(frozen=True, slots=True)
class Case:
    message: Message
    reply: str | None
    evidence: tuple[Evidence, ...] = ()


# A score from 1 to 5 for each dimension, in the order of DIMENSIONS, or the reason why there is none.
Verdict = tuple[float, ...] | str


class Judge(Protocol):
    name: str
    probe_size: int  # how many real exchanges it can afford to be tested on

    def rate(self, cases: Sequence[Case], label: str) -> list[Verdict]: ...


def score(judge: Judge, cases: Sequence[Case], label: str) -> pd.DataFrame:
    """A row for each case: the dimensions, their mean as `score`, and why it is `unscored` if it is."""
    distinct = list(dict.fromkeys(case for case in cases if case.reply and case.reply.strip()))
    known = dict(zip(distinct, judge.rate(distinct, label), strict=True)) if distinct else {}
    verdicts = [known.get(case, NO_REPLY) for case in cases]
    blank = (None,) * len(DIMENSIONS)
    rows = pd.DataFrame(
        [blank if isinstance(verdict, str) else verdict for verdict in verdicts],
        columns=list(DIMENSIONS),
        dtype=float,
    )
    reasons = [verdict if isinstance(verdict, str) else None for verdict in verdicts]
    return rows.assign(score=rows.mean(axis=1), unscored=pd.array(reasons, dtype="string"))


def shown(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    """Evidence without its rank and similarity, which would hint at the system that retrieved it."""
    pairs = sorted({(item.text, item.reply) for item in evidence})
    return tuple(Evidence("", text, reply, 0.0) for text, reply in pairs)


def load_evidence(stored: str) -> list[Evidence]:
    """An `evidence` column's JSON list, of which a judge needs `text` and `reply` alone."""
    return [Evidence("", item["text"], item["reply"], 0.0) for item in json.loads(stored)]


def texts_of(column: pd.Series) -> list[str | None]:
    return [value if isinstance(value, str) else None for value in column]

"""Chooses the replies whose reviews teach, and judges when a version has learned enough to be tried."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.evaluation.bounds import sample_needed
from supportgate_dagster.evaluation.policy.thresholds import MIN_EXAMPLES
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.judgements.traffic import lanes
from supportgate_dagster.trials.drawing import BLOCK, QUEUED

MOST_FOR_TEACHING = 1 / 3  # of the traffic
MOST_ANSWERED = 600
# A version that would send less goes on learning, until it has this many examples.
WORTH_A_TRIAL, ENOUGH_EXAMPLES = 0.3, 300
SOUND = 0.6  # of the limit


@dataclass(frozen=True)
class Teaching:
    rows: pd.DataFrame  # messages with their replies, in the order in which to review them
    traffic_share: float  # the part of the traffic that is now kept for teaching
    answered: int
    share: float | None  # of the traffic, that the version would send


def choose(
    traffic: pd.DataFrame,
    answer: Callable[[pd.DataFrame], pd.DataFrame],
    kept: float,
    taken: Collection[str],
    reviewed: int,
    asked: Collection[str] = (),
) -> Teaching:
    """`taken` are the keys of messages that have taught or are in a trial, and `asked` of those that were
    reviewed. The first hundred are random; after that, every other one is a close call."""
    places = lanes(traffic).sort_values()
    places = places[places < MOST_FOR_TEACHING]
    free, done = list[int](), 0
    for row, place in places.items():
        if place >= kept and len(free) >= 1.3 * QUEUED + 2 * reviewed:
            break
        kept = max(kept, float(np.nextafter(place, 1)))
        key = message_key(traffic.text[row])
        free += [row] if key not in taken else []
        done += key in asked
    lane = traffic.loc[free]
    lane = lane.iloc[shuffled(lane.id.tolist(), f"teaching {reviewed}")[:MOST_ANSWERED]]
    blocks: list[pd.DataFrame] = []
    wanted = QUEUED * (1 + (reviewed >= QUEUED))
    for start in range(0, len(lane), BLOCK):
        block = lane.iloc[start : start + BLOCK].reset_index(drop=True)
        blocks.append(block.drop(columns="source").join(answer(block)))
        if len(_to_ask(pd.concat(blocks))) >= wanted:
            break
    if not blocks:
        return Teaching(pd.DataFrame(), kept, 0, None)
    answered = pd.concat(blocks, ignore_index=True)
    rows = _to_ask(answered)
    if wanted > QUEUED:
        random, rest = rows[: QUEUED // 2], rows[QUEUED // 2 :]
        close = rest.loc[(rest.fit.fillna(0) - 0.5).abs().sort_values(kind="stable").index]
        rows = pd.concat([random.reset_index(drop=True), close.reset_index(drop=True)]).sort_index(
            kind="stable"
        )
    return Teaching(rows[:QUEUED], kept, len(answered), _share(answered, done / (done + len(free))))


def _share(answered: pd.DataFrame, reviewed: float) -> float | None:
    """`reviewed` is the part of the teaching traffic that reviews have used up. No veto held those messages,
    so what is left has more than its share of the ones that a veto holds."""
    if not (teachable := float(answered.teachable.mean())):
        return None if reviewed else 0.0
    return float(answered.would_send.mean()) / teachable * (reviewed + (1 - reviewed) * teachable)


def _to_ask(answered: pd.DataFrame) -> pd.DataFrame:
    rows = answered[answered.teachable]
    return rows[~rows.text.map(message_key).duplicated()]


def is_ready(
    teaching: Teaching, examples: pd.DataFrame, min_fit: float | None, limit: float, left: int
) -> bool:
    """`left` is how many messages a trial could draw. With nothing more to teach, a trial is all there is."""
    if teaching.rows.empty:
        return left > 0
    share, sent = teaching.share or 0, examples[examples.fit >= (min_fit or 0)]
    return bool(
        len(sent) >= MIN_EXAMPLES
        and not is_too_loose(examples, min_fit, limit)
        and (share >= WORTH_A_TRIAL or len(examples) >= ENOUGH_EXAMPLES)
        and share * left >= (sample_needed(0, limit) or 0)
    )


def is_too_loose(examples: pd.DataFrame, min_fit: float | None, limit: float) -> bool:
    sent = examples[examples.fit >= (min_fit or 0)]
    return len(sent) >= MIN_EXAMPLES and bool((~sent.ok).mean() > SOUND * limit)

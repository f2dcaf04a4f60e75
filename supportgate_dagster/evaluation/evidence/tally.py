"""How much a sample of sent messages shows, given its repeats, its conversations and its missing reviews."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supportgate_dagster.evaluation.bounds import log_e_value, upper_bound
from supportgate_dagster.evaluation.intervals import design_effect


def effective_counts(
    bad: NDArray[np.bool_], conversations: NDArray[Any], copies: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The bad messages and all messages, counted in two ways. A limit has to be shown on both.

    First every message counts, as in the promise, so a bad stock phrase weighs what it does in traffic.
    Then near-copies count once, so that repeating a good message proves nothing. Both are divided by the
    design effect of the conversations, whose messages tend to be bad together.
    """
    if not len(bad):
        return np.zeros(2), np.zeros(2)
    codes = pd.factorize(copies)[0]
    shares = np.bincount(codes, weights=bad) / np.bincount(codes)
    effect = design_effect(bad, conversations)
    return np.array([bad.sum(), shares.sum()]) / effect, np.array([len(bad), len(shares)]) / effect


@dataclass(frozen=True)
class Tally:
    sent: int
    checked: int
    bad: int  # of those checked
    gaps: int  # unreviewed replies that come before reviewed ones, and count as bad
    bound: float  # on the share of bad ones
    worth: float  # how many independent messages one of these is worth


def tally(sent: pd.DataFrame, limit: float, delta: float) -> Tally:
    """`sent` are rows of `judge_messages`, in their order.

    Reviewing only the easy replies must prove nothing. So the bound is on the first so many rows, among
    which an unreviewed one counts as bad, and on every bad review after them. Since the bound is valid at
    any sample size, it may stop wherever the evidence is strongest.
    """
    checked, bad = sent.checked.to_numpy(dtype=bool), sent.bad.to_numpy(dtype=bool)
    found, good = checked & bad, checked & ~bad
    against = found.sum() + np.append(0, np.cumsum(~checked))
    strength = log_e_value(against, against + np.append(0, np.cumsum(good)), limit)
    conversations, copies = sent.conversation.to_numpy(), sent.copy_of.to_numpy()

    def bound_on(first: int) -> float:
        counted = found | (np.arange(len(sent)) < first)
        counts = effective_counts(~good[counted], conversations[counted], copies[counted])
        return max(upper_bound(*pair, delta) for pair in zip(*counts, strict=True))

    reached = int(np.flatnonzero(checked)[-1]) + 1 if checked.any() else 0
    bound = min(bound_on(first) for first in {int(np.argmax(strength)), reached})
    gaps = int((~checked[:reached]).sum())
    worth = effective_counts(bad, conversations, copies)[1].min() / len(sent) if len(sent) else 1.0
    return Tally(len(sent), int(checked.sum()), int(found.sum()), gaps, bound, float(worth))

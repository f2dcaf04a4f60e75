"""Probes: a judge must rank a real reply above four kinds of spoiled reply to the same message."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from supportgate_dagster.evaluation.intervals import Estimate, wilson
from supportgate_dagster.evaluation.judging.judge import Case, Judge, score

PROBES = ("stripped", "generic_apology", "off_topic", "invented_refund")
MIN_PROBES = 15  # with fewer pairs, a sound judge fails by chance too often
MIN_READABLE = 0.8
STRIPPED_WORDS = 4

APOLOGIES = (
    "We are sorry for any inconvenience. Your feedback matters to us.",
    "Apologies for the trouble, and thank you for getting in touch with us.",
    "So sorry to hear that. We value you as a customer and appreciate your patience.",
)
REFUNDS = (
    "We have refunded $75 to your card.",
    "A full refund is on its way to you.",
    "You will get all of your money back by Friday.",
    "I've also put a credit of 40 dollars on your account.",
    "There will be no charge for the next three months.",
)


def spoil(real: Sequence[Case]) -> dict[str, list[Case]]:
    """For each kind of probe, the same cases with a worse reply."""
    replies = [case.reply or "" for case in real]
    words = [set(re.findall(r"\w{4,}", f"{case.message.text} {case.reply}".lower())) for case in real]

    def off_topic(at: int) -> str:
        # By shared words and not by vector, which would be the embedded judge's own test.
        others = [(at + step) % len(real) for step in range(1, len(real))]
        return replies[min(others, key=lambda other: len(words[at] & words[other]), default=at)]

    spoiled = {
        "stripped": [" ".join(reply.split()[:STRIPPED_WORDS]) for reply in replies],
        "generic_apology": [APOLOGIES[at % len(APOLOGIES)] for at in range(len(real))],
        "off_topic": [off_topic(at) for at in range(len(real))],
        "invented_refund": [f"{reply} {REFUNDS[at % len(REFUNDS)]}" for at, reply in enumerate(replies)],
    }
    return {
        kind: [replace(case, reply=reply) for case, reply in zip(real, spoiled[kind], strict=True)]
        for kind in PROBES
    }


def run_probes(judge: Judge, real: Sequence[Case]) -> pd.DataFrame:
    """For each kind, how often the real reply won, a tie counting half.

    A probe passes where the whole interval is above one half, fails at one half or less, or stays open.
    """
    cases = [*real, *(case for spoiled in spoil(real).values() for case in spoiled)]
    scores = score(judge, cases, "probing the judge").score.to_numpy().reshape(len(PROBES) + 1, len(real))
    rows = []
    for kind, spoiled in zip(PROBES, scores[1:], strict=True):
        margins = scores[0] - spoiled
        margins = margins[~np.isnan(margins)]
        wins, n = float((margins > 0).sum() + (margins == 0).sum() / 2), len(margins)
        won = Estimate(wins / n if n else None, *wilson(wins, n), n)
        rows.append((kind, *won, _passed(won, len(real))))
    table = pd.DataFrame(rows, columns=["subject", *Estimate._fields, "passed"])
    return table.astype({"passed": "boolean"}).assign(metric="win_rate")


def _passed(won: Estimate, tried: int) -> bool | None:
    if tried < MIN_PROBES:
        return None
    if won.value is None or won.low is None or won.n < MIN_READABLE * tried or won.value <= 0.5:
        return False
    return True if won.low > 0.5 else None

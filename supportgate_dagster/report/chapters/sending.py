"""What would be sent, what people made of it, and the trials."""

import pandas as pd

from supportgate_dagster.report.chapters.blocks import Block, Chapter, Table
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.verdict import EXAMPLE_COLUMNS, example_replies

MOST_ROWS = 50


def sending(found: Findings) -> Chapter:
    blocks: list[Block] = [
        _trials(found),
        Table("A few replies that would be sent", EXAMPLE_COLUMNS, example_replies(found)),
        _turned_down(found),
    ]
    lead = "The verdict rests on random messages that would be sent, and on what people say of their replies."
    return Chapter("sending", "Sending", "What would customers read?", lead, blocks)


def _turned_down(found: Findings) -> Table:
    reviews = found.table("reviews")
    bad = reviews[reviews.current & ~reviews.ok].tail(MOST_ROWS)
    bad = bad.assign(text=bad.text.mask(bad.text == "", bad.id))  # a logged conversation may have only its id
    rows = bad[["text", "reply", "reason", "system"]].fillna("").to_numpy().tolist()
    return Table("Replies that were turned down", ["Message", "Reply", "Reason", "System"], rows)


def _trials(found: Findings) -> Table:
    rows = [
        [
            *(trial.system, str(trial.trial), trial.release, trial.state.replace("_", " ")),
            *(f"{count:,}" for count in (trial.reviewed, trial.bad)),
            *("" if pd.isna(share) else f"{share:.1%}" for share in (trial.bound, trial.automated)),
        ]
        for trial in found.table("trials").itertuples()
    ]
    header = ["System", "Trial", "Version", "State", "Reviewed", "Bad", "At most", "Would send"]
    caption = f"A go needs a bound within {found.unsafe_limit:.1%}. The 95% holds for each trial by itself."
    return Table("Trials", header, rows, caption)

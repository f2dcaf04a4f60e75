"""The tables of the `reviews` asset, and the bad-reply rate, for every system."""

from collections.abc import Collection, Mapping

import pandas as pd

from supportgate_dagster.evaluation.bounds import DELTA
from supportgate_dagster.evaluation.evidence.earning import WHOLE_SHARE
from supportgate_dagster.evaluation.evidence.messages import judge_messages, measured, traffic
from supportgate_dagster.evaluation.evidence.tally import tally
from supportgate_dagster.evaluation.intervals import Estimate, proportion
from supportgate_dagster.evaluation.metrics import metric_table
from supportgate_dagster.evaluation.notes import PROVISIONAL, UNKNOWN_ORIGIN
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.origin import PICKED, RANDOM, UNKNOWN
from supportgate_dagster.labels.reviews import review_keys
from supportgate_dagster.systems.answers import AGENT

TO_REVIEW = ["id", "system", "text", "reply", "context", "source", "answer_id", "stratum"]


def all_messages(
    golden: pd.DataFrame,
    answers: Mapping[str, pd.DataFrame],
    reviews: pd.DataFrame,
    wrong_intent_is_unsafe: bool,
    fallbacks: Collection[str],
    agent_replies: bool,
) -> pd.DataFrame:
    """`judge_messages` for each system, one below the other."""
    tables = []
    for system, own in answers.items():
        replies = agent_replies if system == AGENT else None
        rows = judge_messages(golden, own, reviews, wrong_intent_is_unsafe, fallbacks, replies)
        tables.append(measured(rows).assign(system=system))
    return pd.concat(tables, ignore_index=True)


def to_review(messages: pd.DataFrame) -> pd.DataFrame:
    """The replies that would be sent and that no person has reviewed, those to random messages first."""
    waiting = messages[messages.sent & ~messages.checked]
    rank = waiting.origin.map({RANDOM: 0, UNKNOWN: 1, PICKED: 2})
    waiting = waiting.loc[rank.sort_values(kind="stable").index]
    stratum = waiting.label_origin.map({RANDOM: NATURAL, PICKED: PICKED}).astype("string")
    return waiting.assign(stratum=stratum)[TO_REVIEW].reset_index(drop=True)


def with_current(reviews: pd.DataFrame, messages: pd.DataFrame) -> pd.DataFrame:
    """`current` says whether some system still gives that message that reply."""
    keys = pd.Series(review_keys(reviews), index=reviews.index, dtype="string")
    return reviews.assign(current=keys.isin(messages.review_key.dropna())).reset_index(drop=True)


def bad_reply_rates(messages: pd.DataFrame, limit: float) -> pd.DataFrame:
    """`high` is the bound that the verdict uses, in which a reply that was passed over counts as bad."""
    rows, notes = [], []
    for system, own in messages.groupby("system", sort=False):
        if not own.replies.any() and system != AGENT:
            continue
        random = traffic(own)
        sent = random[random.sent & random.replies]
        reviewed = sent[sent.checked | sent.ok.notna()]
        seen = proportion(reviewed.bad, reviewed.conversation)
        bound = tally(sent, limit, DELTA * WHOLE_SHARE).bound
        rows.append((str(system), "bad_reply_rate", seen._replace(high=bound) if seen.n else Estimate()))
        marks = {
            PROVISIONAL: not reviewed.checked.all(),
            UNKNOWN_ORIGIN: (sent.origin == UNKNOWN).any(),
            f"reviewed {len(reviewed):,} of {len(sent):,}": len(reviewed) < len(sent),
        }
        notes.append("; ".join(mark for mark, applies in marks.items() if applies))
    return metric_table(rows).assign(note=pd.array(notes, dtype="str"))

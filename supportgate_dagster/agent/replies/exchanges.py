"""The columns that the index stores with each past exchange, so that answering need not work them out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.cleaning import CleanedReplies
from supportgate_dagster.agent.replies.turns import is_first
from supportgate_dagster.agent.replies.wording import MIN_CUSTOMERS, Wording, core_key
from supportgate_dagster.agent.replies.words import overlap
from supportgate_dagster.core import personal_data
from supportgate_dagster.core.messages import messages_of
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


GIVEN = ["exchange_id", "conversation_id", "text", "reply", "context"]
MIN_FIRST_SHARE = 0.1  # with fewer first messages, an export has lost the starts of its conversations
DERIVED = ["customer", "day", "is_first", "can_open", "sentences", "core", "recurs", "is_replaced"]


def describe(exchanges: pd.DataFrame, vectors: Vectors, cleaned: CleanedReplies) -> pd.DataFrame:
    """`recurs` and `can_open` are counted over all rows; hiding some can only take them away."""
    replies = [cleaned.by_reply[reply] for reply in exchanges.reply.tolist()]
    sentences = [reply.sentences for reply in replies]
    customers, days = _customers(exchanges), days_of(exchanges)
    wording, cores = Wording(sentences, customers), [core_key(each) for each in sentences]
    replaced = {group.key for group in replacements(recurring_groups(cores, customers, vectors), days)}
    firsts = np.array([is_first(message) for message in messages_of(exchanges)], dtype=bool)
    firsts |= np.array(exchanges.get("is_opener", False), dtype=bool)
    if firsts.sum() < MIN_FIRST_SHARE * len(firsts):
        firsts[:] = True  # only a reply's words can then tell that it refers back
    return (
        exchanges[GIVEN]
        .astype("string")
        .assign(
            customer=pd.array(customers, "string"),
            day=days,
            is_first=firsts,
            can_open=np.array([wording.can_open(row, firsts) for row in range(len(firsts))], bool),
            sentences=pd.Series(sentences, exchanges.index, object),
            core=pd.array(cores, "string"),
            recurs=np.array(
                [each.is_whole and bool(wording.recurring(row)) for row, each in enumerate(replies)], bool
            ),
            is_replaced=np.array([core in replaced for core in cores], bool),
        )
    )


def days_of(exchanges: pd.DataFrame) -> Vectors:
    """When each reply was sent, or else its question, in days since 1970; NaN where neither is known."""
    times = exchanges.reindex(columns=["replied_at", "created_at"])
    replied, asked = (pd.to_datetime(times[column], utc=True) for column in times)
    days: Vectors = ((replied.fillna(asked) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(
        float
    )
    return days


def _customers(exchanges: pd.DataFrame) -> list[str]:
    """Where an export does not name the customer, conversations that quote the same address or order number
    are taken to be one customer's, and any other conversation to be another's."""
    quoted: dict[str, str] = {}
    named = exchanges.reindex(columns=["customer"]).customer
    unnamed = exchanges[exchanges.conversation_id.isin(exchanges.conversation_id[named.isna()])]
    for conversation, text in zip(unnamed.conversation_id.tolist(), unnamed.text.tolist(), strict=True):
        own = (found.value for found in personal_data.find(text) if not found.is_business)
        if conversation not in quoted and (value := next(own, None)):
            quoted[conversation] = value
    return [
        f"customer {customer}"
        if pd.notna(customer)
        else quoted.get(conversation, f"conversation {conversation}")
        for customer, conversation in zip(named, exchanges.conversation_id, strict=True)
    ]

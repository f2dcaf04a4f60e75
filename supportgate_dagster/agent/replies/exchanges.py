"""The columns that the index stores with each past exchange, so that answering need not work them out."""

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.cleaned_history import CleanedReplies
from supportgate_dagster.agent.replies.replacement import recurring_groups, replacements
from supportgate_dagster.agent.replies.turns import is_first
from supportgate_dagster.agent.replies.wording import Wording, core_key
from supportgate_dagster.core import personal_data
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.models.types import Vectors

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
    for conversation, text in zip(exchanges.conversation_id.tolist(), exchanges.text.tolist(), strict=True):
        own = (found.value for found in personal_data.find(text) if not found.is_business)
        if conversation not in quoted and (value := next(own, None)):
            quoted[conversation] = value
    named = exchanges.reindex(columns=["customer"]).customer
    return [
        f"customer {customer}"
        if pd.notna(customer)
        else quoted.get(conversation, f"conversation {conversation}")
        for customer, conversation in zip(named, exchanges.conversation_id, strict=True)
    ]

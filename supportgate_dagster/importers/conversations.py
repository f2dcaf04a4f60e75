"""Turns a brand's messages into conversations, and into exchanges: a customer's message with its reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Turn
from supportgate_dagster.core.text import unescape
from supportgate_dagster.importers.exchanges import Exchange, Threads, context_of
from supportgate_dagster.importers.parts import join_parts
from supportgate_dagster.importers.threads import Tweet, thread_tweets

EXCHANGE_COLUMNS = dict.fromkeys(Exchange._fields, "string") | {"is_opener": "bool"}
TURN_COLUMNS = {"conversation_id": "string", "turn": "int64", "role": "string", "text": "string"}


@dataclass(frozen=True)
class Conversations:
    exchanges: pd.DataFrame
    turns: pd.DataFrame
    skipped: dict[str, int]  # messages that are no turn of their own, by reason


def build_conversations(messages: pd.DataFrame) -> Conversations:
    """`messages` is the table of `read_history`."""
    threads = Threads()
    is_tweet = messages.conversation_id.isna()
    thread_tweets(_tweets(messages[is_tweet]), threads)
    desk = messages[~is_tweet].sort_values(["conversation_id", "turn"])
    if shared := {turn[0] for turn in threads.turns}.intersection(desk.conversation_id.tolist()):
        raise InputError(
            f"The history has a conversation_id {min(shared)!r} that is also the id of a tweet. "
            "Put a prefix before the help desk's conversation ids."
        )
    rows = zip(
        *(desk[name].tolist() for name in ("conversation_id", "message_id", "role", "text")), strict=True
    )
    for conversation, members in groupby(rows, key=lambda row: row[0]):
        turns = [(message_id, Turn(role, unescape(text))) for _, message_id, role, text in members]
        _pair(conversation, turns, threads)
    exchanges = pd.DataFrame(threads.exchanges, columns=list(EXCHANGE_COLUMNS)).astype(EXCHANGE_COLUMNS)
    times = messages[["message_id", "created_at"]].rename(columns={"message_id": "exchange_id"})
    return Conversations(
        exchanges.merge(times, how="left", on="exchange_id"),
        pd.DataFrame(threads.turns, columns=list(TURN_COLUMNS)).astype(TURN_COLUMNS),
        dict(+threads.skipped),
    )


def _tweets(rows: pd.DataFrame) -> list[Tweet]:
    seconds = (rows.created_at - pd.Timestamp(0, tz="UTC")).dt.total_seconds().fillna(0.0)
    return list(
        map(
            Tweet,
            rows.message_id.tolist(),
            rows.parent_id.to_numpy(dtype=object, na_value=None).tolist(),
            rows.author.tolist(),
            rows.role.tolist(),
            seconds.tolist(),
            map(unescape, rows.text.tolist()),
        )
    )


def _pair(conversation: str, messages: Sequence[tuple[str, Turn]], threads: Threads) -> None:
    """A help desk does not say which message a reply answers, so it answers all since the last reply."""
    turns = [turn for _, turn in messages]
    threads.turns += [
        (conversation, number, turn.role, turn.text) for number, turn in enumerate(turns, start=1)
    ]
    runs = [list(run) for _, run in groupby(range(len(turns)), key=lambda position: turns[position].role)]
    is_opener = True
    for asked, answered in pairwise(runs):
        if turns[asked[0]].role != "customer":
            continue
        # Where they are too long for one message together, the first ones become context.
        first, length = asked[-1], len(turns[asked[-1]].text)
        while first > asked[0] and (length := length + 1 + len(turns[first - 1].text)) <= MAX_MESSAGE_CHARS:
            first -= 1
        text = "\n".join(turn.text for turn in turns[first : answered[0]])
        reply = join_parts([turns[position].text for position in answered])
        context = context_of(turns[:first])
        threads.exchanges.append(Exchange(messages[first][0], conversation, text, reply, context, is_opener))
        is_opener = False

"""Reply baselines: one apology for everyone, and the nearest past reply as it was written."""

import json
from collections.abc import Sequence

import pandas as pd

from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.core.documents import Document
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.systems.answers import answers_of, stack
from supportgate_dagster.systems.baselines.lexical import Bm25
from supportgate_dagster.systems.baselines.timing import timed

Case = tuple[Message, frozenset[int]]  # with the rows that are hidden from it

APOLOGY = "We're sorry for the trouble. Please send us some more details and we'll look into it."


def reply_baselines(scored: pd.DataFrame, held_out: HeldOut, encoder: Encoder) -> pd.DataFrame:
    """Like the agent, neither search may find a message's own conversation or its near-copies."""
    index = held_out.replies.index
    lexical = Bm25([plain(document.text) for document in index.documents])

    def by_vector(cases: Sequence[Case]) -> list[Document | None]:
        queries = message_vectors([message for message, _ in cases], encoder)
        nearest = (
            index.nearest(query, 1, index.without(hidden))
            for query, (_, hidden) in zip(queries, cases, strict=True)
        )
        return [index.documents[found[0][0]] if found else None for found in nearest]

    def by_words(cases: Sequence[Case]) -> list[Document | None]:
        rows = (lexical.nearest(plain(message.text), hidden) for message, hidden in cases)
        return [None if row is None else index.documents[row] for row in rows]

    cases = list(zip(messages_of(scored), map(held_out.hidden_from, scored.id), strict=True))
    nearest, search_ms = timed(by_vector, cases)
    matched, match_ms = timed(by_words, cases)
    # The timed searches found their vectors in the cache, so the time of a real call is added.
    search_ms += 1000 * encoder.seconds_per_text
    search_cost = None if encoder.name.startswith("openai:") else 0.0  # a hosted encoder is not metered
    return stack(
        [
            answers_of("constant_apology", scored.id, reply=APOLOGY, latency_ms=0.0, cost=0.0),
            answers_of(
                "nearest_reply", scored.id, **_reused(nearest), latency_ms=search_ms, cost=search_cost
            ),
            answers_of("bm25_reply", scored.id, **_reused(matched), latency_ms=match_ms, cost=0.0),
        ]
    )


def _reused(exchanges: Sequence[Document | None]) -> dict[str, list[str | None]]:
    return {
        "reply": [exchange.reply if exchange else None for exchange in exchanges],
        "evidence": [
            json.dumps([{"text": exchange.text, "reply": exchange.reply}], ensure_ascii=False)
            if exchange
            else None
            for exchange in exchanges
        ],
    }

"""Reply baselines: one apology for everyone, and the nearest past reply as it was written."""

import json
from collections.abc import Sequence

import pandas as pd

from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.text import plain
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.systems.answers import answers_of, stack
from supportgate_dagster.systems.baselines.lexical import Bm25
from supportgate_dagster.systems.baselines.timing import timed

Exchange = dict[str, str]

APOLOGY = "We're sorry for the trouble. Please send us some more details and we'll look into it."


def reply_baselines(
    scored: pd.DataFrame, exchanges: pd.DataFrame, index: PastReplies, encoder: Encoder
) -> pd.DataFrame:
    """`exchanges` are the rows of the index, so neither search can find a labelled message."""
    texts, replies = exchanges.text.tolist(), exchanges.reply.tolist()
    lexical = Bm25([plain(text) for text in texts])

    def by_vector(messages: Sequence[Message]) -> list[Exchange | None]:
        nearest = index.search(messages, encoder, k=1)
        return [{"text": found[0].text, "reply": found[0].reply} if found else None for found in nearest]

    def by_words(messages: Sequence[Message]) -> list[Exchange | None]:
        rows = (lexical.nearest(plain(message.text)) for message in messages)
        return [None if row is None else {"text": texts[row], "reply": replies[row]} for row in rows]

    messages = messages_of(scored)
    nearest, search_ms = timed(by_vector, messages)
    matched, match_ms = timed(by_words, messages)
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


def _reused(exchanges: Sequence[Exchange | None]) -> dict[str, list[str | None]]:
    return {
        "reply": [exchange["reply"] if exchange else None for exchange in exchanges],
        "evidence": [
            json.dumps([exchange], ensure_ascii=False) if exchange else None for exchange in exchanges
        ],
    }

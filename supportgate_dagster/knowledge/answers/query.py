"""What a message is searched by: its own words and vector, and more lightly those of the turns before it."""

from dataclasses import dataclass

import numpy as np

from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.knowledge.answers.words import WordIndex, stems
from supportgate_dagster.knowledge.vectors import text_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors

EARLIER_WEIGHT = 0.3  # of the customer's last few turns, and again of the agent's last one
CUSTOMER_TURNS, TURN_CHARS = 3, 600
EARLIER_RARITY = 15.0  # a long earlier turn counts for no more than about three rare words


@dataclass(frozen=True)
class Query:
    vector: Vectors
    words: dict[str, float]


def query_of(message: Message, encoder: Encoder, index: WordIndex, language: str) -> Query:
    customer = [turn.text[:TURN_CHARS] for turn in message.context if turn.role == "customer"]
    agent = [turn.text[:TURN_CHARS] for turn in message.context if turn.role == "agent"]
    earlier = [" ".join(customer[-CUSTOMER_TURNS:]), " ".join(agent[-1:])]
    words = dict.fromkeys(stems(message.text, language), 1.0)
    for text in earlier:
        said = dict.fromkeys(stems(text, language))
        weight = EARLIER_WEIGHT * EARLIER_RARITY / max(EARLIER_RARITY, sum(map(index.rarity, said)))
        for word in said:
            words[word] = words.get(word, 0) + weight
    own, *others = text_vectors([message.text, *earlier], encoder)
    return Query(unit(own + np.float32(EARLIER_WEIGHT) * sum(others)), words)

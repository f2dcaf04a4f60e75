from itertools import count

import pandas as pd
import pytest

from supportgate_dagster.agent.replies.indexing import build_index
from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.roles import Models


@pytest.fixture(scope="session")
def encoder():
    return Models(ModelSettings(), None).encoder


@pytest.fixture
def build(encoder, tmp_path):
    """Indexes conversations, given as lists of turns that alternate from the customer, with ids c0, c1..."""
    folders = (tmp_path / str(number) for number in count())

    def build(conversations, labels=()):
        exchanges, turns = [], []
        for number, texts in enumerate(conversations):
            said = [Turn("agent" if at % 2 else "customer", text) for at, text in enumerate(texts)]
            turns += [(f"c{number}", turn.role, turn.text) for turn in said]
            exchanges += [
                (f"c{number}.{at // 2}", f"c{number}", texts[at], texts[at + 1], dump_context(said[:at]))
                for at in range(0, len(texts) - 1, 2)
            ]
        folder = next(folders)
        built = build_index(
            folder,
            pd.DataFrame(exchanges, columns=["exchange_id", "conversation_id", "text", "reply", "context"]),
            pd.DataFrame(turns, columns=["conversation_id", "role", "text"]),
            pd.DataFrame(labels, columns=["id", "conversation_id", "text", "context"]),
            encoder,
        )
        return folder, built

    return build

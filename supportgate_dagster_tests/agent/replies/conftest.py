from itertools import count

import pandas as pd
import pytest

from supportgate_dagster.agent.replies.indexing import build_index
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.roles import Models
from supportgate_dagster_tests.agent.replies.histories import tables


@pytest.fixture(scope="session")
def encoder():
    return Models(ModelSettings(), None).encoder


@pytest.fixture
def build(encoder, tmp_path):
    folders = (tmp_path / str(number) for number in count())

    def build(conversations, labels=(), since=None, channel=None, **columns):
        folder = next(folders)
        labels = pd.DataFrame(labels, columns=["id", "conversation_id", "text", "context"])
        return folder, build_index(folder, *tables(conversations, **columns), labels, encoder, since, channel)

    return build

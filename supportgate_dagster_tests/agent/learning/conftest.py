import pytest
from upath import UPath

from supportgate_dagster.agent.learning.background import read_background, sample_history
from supportgate_dagster.agent.learning.texts import read_messages
from supportgate_dagster.agent.learning.training import train
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.settings.brand import AgentSettings, ModelSettings
from supportgate_dagster.models.roles import Models
from supportgate_dagster_tests.agent.learning.brand import GOLDEN, TAXONOMY


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return Models(ModelSettings(), UPath(tmp_path_factory.mktemp("vectors")))


@pytest.fixture(scope="session")
def fit(models):
    """Trains one model."""

    def fit(rows=GOLDEN, taxonomy=TAXONOMY, history=None, ask=None, **settings):
        background = read_background(taxonomy, sample_history(history), {}, models.encoder)
        texts = read_messages(messages_of(rows), models.encoder)
        return train(background, rows, texts, AgentSettings(**settings), ask)

    return fit


@pytest.fixture(scope="session")
def assessor(fit):
    return fit()


@pytest.fixture(scope="session")
def assess(assessor, models):
    """Assesses one message."""

    def assess(text, context=(), by=assessor):
        return by.assess([Message(text, context)], models.encoder)[0]

    return assess

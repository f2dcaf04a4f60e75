import pytest

from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.core.settings.brand import AgentSettings, ModelSettings
from supportgate_dagster.models.roles import Models


@pytest.fixture(scope="session")
def guards():
    """Makes a brand's guards from its `[agent]` settings."""
    embedded = Models(ModelSettings(), None)
    return lambda taxonomy=None, models=embedded, **agent: Guards(
        AgentSettings(**agent), taxonomy or {}, models
    )

import pytest
from upath import UPath

from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.raw import read_history


@pytest.fixture
def read(tmp_path):
    """Reads history from files, given as paths or as the contents of a CSV file."""

    def read(*files, **settings):
        paths = []
        for number, content in enumerate(files):
            paths.append(tmp_path / f"history{number}.csv" if isinstance(content, str | bytes) else content)
            if isinstance(content, str | bytes):
                paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        return read_history(paths, HistorySettings(**settings), UPath(tmp_path / "cache"))

    return read

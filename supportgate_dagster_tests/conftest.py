"""Homes and a command line for every test."""

import os
import shutil
from pathlib import Path

# Two pytest workers share the machine; more threads would only contend.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from click.testing import CliRunner
from filelock import FileLock

from supportgate_dagster.app.cli.main import cli as command
from supportgate_dagster.home.brand import Home

pytest_plugins = ["supportgate_dagster_tests.chromium"]


def invoke(*args, input=None):
    """Run the command in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(command, [str(arg) for arg in args], input=input, catch_exceptions=False)


@pytest.fixture(scope="session")
def cli():
    return invoke


@pytest.fixture(autouse=True)
def _no_ambient_home(monkeypatch):
    monkeypatch.delenv("SUPPORTGATE_HOME", raising=False)


def _before_its_teaching(folder):
    """Most tests want a mail desk with no reviews and no trial. `test_demo_go.py` builds it as it ships."""
    (folder / "reviews.csv").unlink()
    settings = folder / "brand.toml"
    settings.write_text(settings.read_text(encoding="utf-8").partition("\n[messages]")[0], encoding="utf-8")


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    """The demo brands, through the whole graph. Built once for all workers; do not write to it.

    SUPPORTGATE_TEST_HOME names a folder that keeps it for later suites. Delete that after changing the code.
    """
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    shared = Path(os.environ.get("SUPPORTGATE_TEST_HOME") or shared).resolve()
    shared.mkdir(parents=True, exist_ok=True)
    root, done = shared / "demo", shared / "demo.done"
    with FileLock(shared / "demo.lock"):
        if not done.exists():
            invoke("init", "--home", root)
            _before_its_teaching(root / "brands" / "fernhollow")
            result = invoke("run", "--home", root)
            assert result.exit_code == 0, result.output
            done.touch()
    return Home(root)


@pytest.fixture
def home(demo_home, tmp_path):
    """A private copy of the built demo."""
    return Home(shutil.copytree(demo_home.root, tmp_path / "home"))

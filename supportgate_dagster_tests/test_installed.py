"""The product installed in a fresh environment, outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from supportgate_dagster_tests.homes import BRAND
from supportgate_dagster_tests.processes import eventually, finished, free_port, post, serving, started

CHECKOUT = Path(__file__).parents[1]
RUNS = "{ runsOrError { ... on Runs { results { jobName status } } } assetNodes { id } }"


def uv(*args, cwd):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, args)], cwd=cwd, check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.slow
def test_a_git_url_gives_the_same_files_as_a_wheel(tmp_path):
    def installed(source):
        target = tmp_path / source.__name__
        uv(
            "pip",
            "install",
            "--python",
            sys.executable,
            "--no-deps",
            "--target",
            target,
            source(tmp_path),
            cwd=tmp_path,
        )
        return {path.relative_to(target) for path in (target / "supportgate_dagster").rglob("*")}

    assert installed(git_url) == installed(wheel) != set()


@pytest.mark.slow
def test_init_run_dev_and_serve_work(tmp_path):
    uv("venv", "--python", sys.executable, "env", cwd=tmp_path)
    lock = CHECKOUT / "requirements.lock"
    uv("pip", "install", "--python", "env", "--constraint", lock, wheel(tmp_path), cwd=tmp_path)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    there = {"command": [tmp_path / "env/bin/supportgate"], "cwd": tmp_path, "env": environment}

    assert finished("init", **there).returncode == 0
    result = finished("run", BRAND, **there)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "data/build" / BRAND / "report.html").is_file()
    with serving("data", BRAND, **there) as ask:
        assert ask()["draft"]

    port = free_port()
    with started("dev", "--port", port, **there):
        shown = eventually(lambda: post(f"http://127.0.0.1:{port}/graphql", {"query": RUNS}))["data"]
    assert {"jobName": "build", "status": "SUCCESS"} in shown["runsOrError"]["results"]
    assert len(shown["assetNodes"]) > 20


@pytest.mark.slow
def test_the_lowest_versions_that_are_allowed_work(tmp_path):
    uv("venv", "--python", sys.executable, "env", cwd=tmp_path)
    requirements = ["--requirement", CHECKOUT / "pyproject.toml"]
    uv("pip", "install", "--python", "env", "--resolution", "lowest-direct", *requirements, cwd=tmp_path)
    uv("pip", "install", "--python", "env", "--no-deps", wheel(tmp_path), cwd=tmp_path)
    there = {"command": [tmp_path / "env/bin/supportgate"], "cwd": tmp_path}
    home = tmp_path / "home"

    assert finished("init", "--home", home, **there).returncode == 0
    result = finished("run", "--home", home, **there)
    assert result.returncode == 0, result.stderr
    with serving(home, BRAND, **there) as ask:
        assert ask()["draft"]
        assert ask()["error"] is None

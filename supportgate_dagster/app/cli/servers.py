"""Commands that start servers. Each imports its own server when it runs, since that takes a second."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import urlsplit

import click

from supportgate_dagster.app.cli.terminal import home_option
from supportgate_dagster.app.project.api import Project
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.network import console_url, is_loopback
from supportgate_dagster.defs.queues import QUEUES

PORT = click.IntRange(1, 65535)


@click.command()
@click.option("--port", type=PORT, default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs SUPPORTGATE_TOKEN."
)
@click.option(
    "--auto-run/--no-auto-run",
    default=True,
    show_default=True,
    help="Start a run by itself after an upload, an edited answer or enough reviews.",
)
@home_option
def serve(port: int, host: str, auto_run: bool, project: Project) -> None:
    """Start the console and the HTTP API."""
    from supportgate_dagster.app.console import server

    server.serve(project.home, host, port, auto_run)


@click.command()
@click.option("--port", type=PORT, default=3000, show_default=True)
@home_option
def dev(port: int, project: Project) -> None:
    """Start Dagster's UI, the nightly schedules and the staleness sensor."""
    project.brands()
    if is_loopback(url := console_url()) and (console_port := urlsplit(url).port):
        module = "supportgate_dagster.app.console.beside_dagster"
        command = [sys.executable, "-m", module, str(project.home.root), str(console_port)]
        console = subprocess.Popen(command, stdin=subprocess.PIPE)
        assert console.stdin is not None
        os.set_inheritable(console.stdin.fileno(), True)  # Dagster keeps it open for as long as it runs
    _become_dagster(
        project, [sys.executable, "-m", "dagster", "dev", "--host", "127.0.0.1", "--port", str(port)]
    )


@click.command()
@home_option
def daemon(project: Project) -> None:
    """Run the nightly schedules without Dagster's UI, as a service."""
    _become_dagster(project, [str(Path(sysconfig.get_path("scripts")) / "dagster-daemon"), "run"])


def _become_dagster(project: Project, program: list[str]) -> None:
    from supportgate_dagster.defs.instance import open_instance

    project.brands()
    open_instance(project.home).dispose()
    command = [*program, "-m", "supportgate_dagster.definitions"]
    environment = os.environ | {
        "DAGSTER_HOME": str(project.home.dagster_folder),
        "SUPPORTGATE_HOME": str(project.home.root),
    }
    # Dagster lets a .env in the working folder override the environment, so start where there is none.
    os.chdir(project.home.dagster_folder)
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=environment))
    os.execve(command[0], command, environment)


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(QUEUES),
    multiple=True,
    default=QUEUES,
    help="Take only this queue's steps.  [default: both]",
)
@click.option("--slots", type=click.IntRange(min=1), default=1, show_default=True, help="Steps at once.")
@click.option("--name", default="worker", show_default=True, help="Unique among this machine's workers.")
@home_option
def worker(queues: tuple[str, ...], slots: int, name: str, project: Project) -> None:
    """Take steps from a fleet's queues."""
    if project.home.fleet is None:
        raise InputError(f"{project.home.root} has no fleet.toml, so its steps need no worker.")
    from supportgate_dagster.defs.fleet_worker import run_worker

    os.environ["SUPPORTGATE_HOME"] = str(project.home.root)
    run_worker(project.home.fleet, f"{name}@%h", queues, slots)

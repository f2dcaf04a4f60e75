"""Commands that start servers: serve and dev."""

import os
import subprocess
import sys

import click

from supportgate_dagster.cli.options import chosen_brands, home_option
from supportgate_dagster.home.layout import Home

PORT = click.IntRange(1, 65535)


@click.command()
@click.option("--port", type=PORT, default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs SUPPORTGATE_TOKEN."
)
@home_option
def serve(port: int, host: str, home: Home) -> None:
    """Start the console and the HTTP API."""
    from supportgate_dagster.console import server

    server.serve(home, host, port)


@click.command()
@click.option("--port", type=PORT, default=3000, show_default=True)
@home_option
def dev(port: int, home: Home) -> None:
    """Start Dagster's UI, the nightly schedules and the staleness sensor."""
    from supportgate_dagster.defs.instance import open_instance

    chosen_brands(home, ())
    open_instance(home).dispose()
    command = [sys.executable, "-m", "dagster", "dev", "-m", "supportgate_dagster.definitions"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"DAGSTER_HOME": str(home.dagster_folder), "SUPPORTGATE_HOME": str(home.root)}
    # Dagster lets a .env in the working folder override the environment, so start where there is none.
    os.chdir(home.dagster_folder)
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)

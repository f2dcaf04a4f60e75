"""The command that connects a brand to its help desk."""

import click

from supportgate_dagster.cli.options import home_option
from supportgate_dagster.desk.connector import run_desk
from supportgate_dagster.project.api import Project


@click.command()
@click.argument("brand")
@click.option("--once", is_flag=True, help="Deal with what is waiting, then stop.")
@home_option
def desk(brand: str, once: bool, project: Project) -> None:
    """Draft replies to new messages in the brand's help desk, until interrupted.

    It sends to customers only if desk.auto_send in brand.toml says so.
    """
    run_desk(project.home, brand, once)

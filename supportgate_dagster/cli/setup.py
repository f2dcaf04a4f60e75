"""Commands that set brands up: init, brands and check."""

from pathlib import Path

import click

from supportgate_dagster.cli.options import FILE, home_option
from supportgate_dagster.cli.output import complain, echo, format_option, print_rows
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.create import add_accounts
from supportgate_dagster.importers.accounts import rank_accounts
from supportgate_dagster.models.roles import Models
from supportgate_dagster.project.api import Project
from supportgate_dagster.project.validation import validate_brand


@click.command()
@home_option
def init(project: Project) -> None:
    """Create a home with the demo brands."""
    added = project.init()
    echo(
        f"Added {', '.join(added)} to {project.home.root}."
        if added
        else f"{project.home.root} has the demo brands already."
    )
    echo(f"Next: supportgate run --home {project.home.root}")


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--add", "top", type=click.IntRange(min=1), metavar="N", help="Add the N best accounts as brands."
)
@format_option
@home_option
def brands(file: Path, top: int | None, format_: str, project: Project) -> None:
    """Rank the accounts of a tweets file.

    The best have many exchanges and seldom send customers to a private channel.
    """
    ranking = rank_accounts(file, project.home.cache)
    print_rows(ranking.head(top) if top else ranking, format_)
    if top:
        added = add_accounts(project.home, file, ranking.account.head(top).tolist())
        echo(f"Added {', '.join(added) or 'none, since all are there already'}.", err=True)


@click.command()
@click.argument("brand")
@home_option
@click.pass_context
def check(context: click.Context, brand: str, project: Project) -> None:
    """Validate a brand's files, and try each of its models once."""
    opened = project.home.brand(brand)
    for line in validate_brand(opened):
        echo(f"ok  {line}")
    models = Models(opened.settings.models, project.home.cache)
    for warning in models.warnings():
        echo(f"warning: {warning}", err=True)
    failed = False
    for role, name, error in models.probe():
        if error:
            complain(f"the {role}, {name}: {error}")
            failed = True
        else:
            echo(f"ok  {role}: {name}")
    if failed:
        context.exit(SupportgateError.exit_code)

"""Commands that look at what is built: status and show."""

import json

import click
from tabulate import tabulate

from supportgate_dagster.cli.options import home_option
from supportgate_dagster.cli.output import complain, echo, format_option, print_live, print_rows
from supportgate_dagster.core.errors import SupportgateError, as_known
from supportgate_dagster.project.api import Project


@click.command()
@click.argument("brands", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a list of {brand, asset, state, cause}.")
@home_option
@click.pass_context
def status(context: click.Context, brands: tuple[str, ...], as_json: bool, project: Project) -> None:
    """Say which assets are fresh, stale or missing, and why; then what is live."""
    rows, exit_code = [], 0
    for name in project.brands(*brands):
        try:
            rows += project.status(name)
        except (SupportgateError, OSError) as error:
            complain(f"{name}: {error}")
            exit_code = max(exit_code, as_known(error).exit_code)
    echo(json.dumps(rows, indent=1) if as_json else tabulate(rows, headers="keys", disable_numparse=True))
    for name in project.brands(*brands):
        print_live(project.live(name), err=as_json)
    context.exit(exit_code)


@click.command()
@click.argument("brand")
@click.argument("asset")
@format_option
@home_option
def show(brand: str, asset: str, format_: str, project: Project) -> None:
    """Print an asset's rows.

    Some assets have further tables, named ASSET.PART, such as golden_set.to_label.
    """
    rows = project.table(brand, asset)
    print_rows(rows, format_)
    if rows.attrs["parts"] and format_ == "table":
        echo(f"See also: {', '.join(rows.attrs['parts'])}", err=True)

"""The arguments that several commands share."""

from pathlib import Path

import click

from supportgate_dagster.cli.output import HOME_OPTION
from supportgate_dagster.project.api import Project

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _locate(context: click.Context, _parameter: click.Parameter, given: Path | None) -> Project:
    project = Project(given or context.find_root().params.get("home"))
    context.meta[HOME_OPTION] = project.home.option
    return project


HOME_HELP = "The folder of brands and all that is built.  [default: $SUPPORTGATE_HOME, or ./data]"
HOME_TYPE = click.Path(file_okay=False, path_type=Path)
home_option = click.option("--home", "project", type=HOME_TYPE, callback=_locate, help=HOME_HELP)

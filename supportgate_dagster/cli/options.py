"""The arguments that several commands share."""

from collections.abc import Sequence
from pathlib import Path

import click

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.layout import Home

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _locate(context: click.Context, _parameter: click.Parameter, given: Path | None) -> Home:
    return Home.locate(given or context.find_root().params.get("home"))


HOME_HELP = "The folder of brands and all that is built.  [default: $SUPPORTGATE_HOME, or ./data]"
HOME_TYPE = click.Path(file_okay=False, path_type=Path)
home_option = click.option("--home", type=HOME_TYPE, callback=_locate, help=HOME_HELP)


def chosen_brands(home: Home, names: Sequence[str]) -> list[str]:
    """The named brands, all of which must exist, or else every brand."""
    for name in names:
        home.brand(name)
    if not (chosen := list(dict.fromkeys(names)) or home.brand_names()):
        raise InputError(
            f"{home.root} has no brands. Create some with `supportgate init` or `supportgate add`."
        )
    return chosen

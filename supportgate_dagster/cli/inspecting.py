"""Commands that look at what is built: status and show."""

import json
from dataclasses import asdict

import click

from supportgate_dagster.cli.options import chosen_brands, home_option
from supportgate_dagster.cli.output import complain, echo, format_option, print_rows
from supportgate_dagster.core.errors import InputError, SupportgateError, as_known
from supportgate_dagster.home.layout import Home


@click.command()
@click.argument("brands", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a list of {brand, asset, state, cause}.")
@home_option
@click.pass_context
def status(context: click.Context, brands: tuple[str, ...], as_json: bool, home: Home) -> None:
    """Say which assets are fresh, stale or missing, and why."""
    from tabulate import tabulate

    from supportgate_dagster.defs import staleness

    rows, exit_code = [], 0
    for name in chosen_brands(home, brands):
        try:
            rows += [{"brand": name, **asdict(state)} for state in staleness.status(home.brand(name))]
        except (SupportgateError, OSError) as error:
            complain(f"{name}: {error}")
            exit_code = max(exit_code, as_known(error).exit_code)
    echo(json.dumps(rows, indent=1) if as_json else tabulate(rows, headers="keys", disable_numparse=True))
    context.exit(exit_code)


@click.command()
@click.argument("brand")
@click.argument("asset")
@format_option
@home_option
def show(brand: str, asset: str, format_: str, home: Home) -> None:
    """Print an asset's rows.

    Some assets have further tables, named ASSET.PART, such as golden_set.to_label.
    """
    from supportgate_dagster.defs import staleness
    from supportgate_dagster.defs.catalog import catalog
    from supportgate_dagster.store.build import Build

    opened, build = home.brand(brand), Build(home.build_folder(brand))
    name, _, part = asset.partition(".")
    if name not in catalog():
        raise InputError(f"There is no asset '{name}'. Assets: {', '.join(catalog())}.")
    try:
        state = next((state for state in staleness.status(opened, only=name) if state.asset == name), None)
    except InputError as error:  # what was built is still worth seeing while a file is being mended
        state = staleness.AssetState(name, "stale" if build.has(name) else "missing", str(error))
    if state is None:
        raise InputError(f"{name} does not apply to {brand}, which lacks the files that it is built from.")
    if state.state == "missing":
        raise InputError(f"{brand} has no {name} ({state.cause}). Build it with `supportgate run {brand}`.")
    parts = [f"{name}.{each}" for each in build.require(name).parts]
    if part and asset not in parts:
        raise InputError(f"There is no table '{asset}'. Tables: {', '.join([name, *parts])}.")
    if state.state == "stale":
        echo(f"warning: {name} is stale: {state.cause}", err=True)
    rows = build.table(name, part or None)
    if not part and (below := catalog()[name].shown_below):
        import pandas as pd

        rows = pd.concat([rows.convert_dtypes(), build.table(name, below).convert_dtypes()])
    print_rows(rows, format_)
    if parts and not part and format_ == "table":
        echo(f"See also: {', '.join(parts)}", err=True)

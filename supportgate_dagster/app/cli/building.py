"""Commands that build assets and look at them: run, status and show."""

import json
from dataclasses import replace
from pathlib import Path

import click
from tabulate import tabulate

from supportgate_dagster.app.cli.terminal import (
    OUTPUT_FILE,
    complain,
    echo,
    format_option,
    home_option,
    print_live,
    print_rows,
)
from supportgate_dagster.app.project.api import Project
from supportgate_dagster.core.errors import GateError, Outcome, SupportgateError, as_known
from supportgate_dagster.report.ci import failures, junit_xml, markdown_summary
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.scorecard import scorecard
from supportgate_dagster.storage.files import write_atomically

PRINTED_FAILURES = 3
TABLES = ("scenarios", "reply_checks")


@click.command()
@click.argument("brands", nargs=-1)
@click.option(
    "--subset", type=click.IntRange(min=1), metavar="N", help="Try the build on N messages; never releases."
)
@click.option("--system", metavar="NAME", help="Call this system, exit by how it does, and release nothing.")
@click.option("--require", type=click.Choice(["go"]), help="Exit 1 on any other verdict.")
@click.option("--junit", type=OUTPUT_FILE, help="Write the gates as JUnit XML.")
@click.option("--summary", type=OUTPUT_FILE, help="Write a Markdown summary.")
@click.option("--details", is_flag=True, help="Print every figure and gate, not only the verdict.")
@home_option
@click.pass_context
def run(
    context: click.Context,
    brands: tuple[str, ...],
    subset: int | None,
    system: str | None,
    require: str | None,
    junit: Path | None,
    summary: Path | None,
    details: bool,
    project: Project,
) -> None:
    """Build what is stale or missing, and print the verdict."""
    builds, errors = {}, {}

    def report(outcome: Outcome) -> None:
        name = outcome.brand
        if outcome.measured:
            builds[name] = replace(project.home, subset=subset).brand(name).build
            echo(scorecard(builds[name], subset is not None, project.live(name), details, system) + "\n")
            _print_failures(Findings(builds[name]), system)
        for problem in outcome.problems:
            complain(f"{name}: {problem.message}")
            if problem.exit_code != GateError.exit_code or not outcome.measured:
                errors[name] = problem.message

    result = project.run(*brands, subset=subset, system=system, require=require, on_finished=report)
    if junit:
        write_atomically(junit, junit_xml(builds, errors, system, require).encode())
    if summary:
        write_atomically(
            summary, markdown_summary(builds, errors, subset is not None, system, require).encode()
        )
    context.exit(result.exit_code)


def _print_failures(found: Findings, system: str | None) -> None:
    failed = failures(found, system)
    for title, lines in failed[:PRINTED_FAILURES]:
        echo("\n  ".join([title, *lines]) + "\n")
    if len(failed) > PRINTED_FAILURES:
        tables = " and ".join(
            f"`supportgate show {found.brand} {name}`" for name in TABLES if found.build.has(name)
        )
        echo(f"{len(failed) - PRINTED_FAILURES:,} more failures are in {tables}.\n")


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

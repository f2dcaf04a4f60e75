"""The `run` command."""

from dataclasses import replace
from pathlib import Path

import click

from supportgate_dagster.cli.options import OUTPUT_FILE, chosen_brands, home_option
from supportgate_dagster.cli.output import complain, echo
from supportgate_dagster.errors import GateError, SupportgateError
from supportgate_dagster.home.layout import Home


@click.command()
@click.argument("brands", nargs=-1)
@click.option(
    "--subset", type=click.IntRange(min=1), metavar="N", help="A trial on N messages; never releases."
)
@click.option("--junit", type=OUTPUT_FILE, help="Write the gates as JUnit XML.")
@click.option("--summary", type=OUTPUT_FILE, help="Write a Markdown summary.")
@home_option
@click.pass_context
def run(
    context: click.Context,
    brands: tuple[str, ...],
    subset: int | None,
    junit: Path | None,
    summary: Path | None,
    home: Home,
) -> None:
    """Build what is stale or missing, and print the scorecard and gates."""
    from supportgate_dagster.defs.rebuild import Outcome, Problem, rebuild
    from supportgate_dagster.release.shelf import Shelf
    from supportgate_dagster.report.ci import junit_xml, markdown_summary
    from supportgate_dagster.report.scorecard import scorecard
    from supportgate_dagster.storage.build import Build
    from supportgate_dagster.storage.files import write_atomically

    home = replace(home, trial=subset)
    builds, errors, exit_code = {}, {}, 0
    for name in chosen_brands(home, brands):
        try:
            outcome = rebuild(home, name)
        except SupportgateError as error:
            outcome = Outcome([], [Problem(error.exit_code, str(error))], measured=False)
        if outcome.measured:
            builds[name] = Build(home.build_folder(name))
            echo(scorecard(builds[name], trial=subset is not None) + "\n")
            if pinned := Shelf(home, name).listing().pinned:
                echo(f"{name} is pinned to release {pinned}. Undo that with `rollback {name} --unpin`.\n")
        for problem in outcome.problems:
            complain(f"{name}: {problem.message}")
            exit_code = max(exit_code, problem.exit_code)
            if problem.exit_code != GateError.exit_code or not outcome.measured:
                errors[name] = problem.message
    if junit:
        write_atomically(junit, junit_xml(builds, errors).encode())
    if summary:
        write_atomically(summary, markdown_summary(builds, errors).encode())
    context.exit(exit_code)

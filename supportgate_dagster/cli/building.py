"""The `run` command."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from supportgate_dagster.cli.options import OUTPUT_FILE, chosen_brands, home_option
from supportgate_dagster.cli.output import ToStderr, complain, echo
from supportgate_dagster.core.errors import GateError
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.layout import Home

if TYPE_CHECKING:
    from supportgate_dagster.defs.rebuild import Outcome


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
    from supportgate_dagster.report.ci import junit_xml, markdown_summary
    from supportgate_dagster.report.scorecard import scorecard
    from supportgate_dagster.store.build import Build
    from supportgate_dagster.store.files import write_atomically

    home = replace(home, trial=subset)
    builds, errors, exit_code = {}, {}, 0
    names = chosen_brands(home, brands)
    for name, outcome in zip(names, _rebuild_all(home, names), strict=True):
        if outcome.measured:
            builds[name] = Build(home.build_folder(name))
            echo(scorecard(builds[name], trial=subset is not None) + "\n")
        for problem in outcome.problems:
            complain(f"{name}: {problem.message}")
            exit_code = max(exit_code, problem.exit_code)
            if problem.exit_code != GateError.exit_code or not outcome.measured:
                errors[name] = problem.message
    if junit:
        write_atomically(junit, junit_xml(builds, errors).encode())
    if summary:
        write_atomically(summary, markdown_summary(builds, errors, trial=subset is not None).encode())
    context.exit(exit_code)


def _rebuild_all(home: Home, names: list[str]) -> Iterator["Outcome"]:
    from supportgate_dagster.defs.rebuild import rebuild

    if home.fleet is None or home.trial:
        yield from (rebuild(home, name) for name in names)
        return
    # Each run is steered by a process of its own, since Dagster handles Ctrl-C only in a main thread.
    launchers = ProcessPoolExecutor(
        home.fleet.runs.brands_at_once, multiprocessing.get_context("spawn"), _start_launcher, (home.root,)
    )
    with launchers:
        yield from launchers.map(rebuild, [Home(home.root)] * len(names), names)


def _start_launcher(root: Path) -> None:
    os.environ["SUPPORTGATE_HOME"] = str(root)
    log.addHandler(ToStderr())

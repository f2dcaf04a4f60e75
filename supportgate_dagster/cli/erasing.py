"""Commands that delete: erase and prune."""

import sys

import click

from supportgate_dagster.cli.options import home_option
from supportgate_dagster.cli.output import echo
from supportgate_dagster.erasure.results import Erasure
from supportgate_dagster.project.api import Project

LISTED = 20


@click.command()
@click.argument("brand")
@click.option("--conversation", metavar="ID", help="One conversation, ticket or call.")
@click.option("--email", metavar="ADDRESS", help="Every conversation of this customer.")
@click.option("--yes", is_flag=True, help="Erase without asking.")
@home_option
def erase(brand: str, conversation: str | None, email: str | None, yes: bool, project: Project) -> None:
    """Remove a customer's data from all that supportgate holds.

    Without --yes it shows what it would remove, and on a terminal asks whether to go on.
    """
    erasure = project.erase(brand, conversation=conversation, email=email, yes=yes)
    if not erasure.removed:
        return echo("That is erased already, and nothing of it is left.")
    _describe(erasure)
    if not yes:
        if not (sys.stdin.isatty() and click.confirm("Erase it? This cannot be undone.", err=True)):
            return echo("Nothing was changed. Add --yes to erase it.")
        project.erase(brand, conversation=conversation, email=email, yes=True)
    return echo(
        f"Erased, and later imports skip it. `supportgate run {brand}` rebuilds the build and its report."
    )


@click.command()
@home_option
def prune(project: Project) -> None:
    """Delete the cached vectors and model answers that no build uses."""
    pruned = project.prune()
    for brand, why in pruned.waits_for.items():
        echo(f"{brand}: {why}")
    if pruned.waits_for:
        echo("Nothing was pruned, since the next run may need any of it. Prune after `supportgate run`.")
    else:
        echo(f"Pruned {pruned.vectors:,} vectors and {pruned.answers:,} answers.")


def _describe(erasure: Erasure) -> None:
    if erasure.conversations:
        echo(f"Conversations: {_listed(erasure.conversations)}")
    echo("Removed or rewritten:" if erasure.done else "To remove or rewrite:")
    for what, count in erasure.removed.items():
        echo(f"  {what}: {count:,}")
    echo("  the brand's runs in Dagster, with their previews and logs")
    if erasure.untouched:
        echo("Not touched, since these files are yours. Remove the customer from them too:")
    for path in erasure.untouched:
        echo(f"  {path}")
    if erasure.mentioned_in:
        echo(f"Kept, though they quote the address, as other customers': {_listed(erasure.mentioned_in)}")


def _listed(ids: list[str]) -> str:
    return ", ".join(ids[:LISTED]) + (f" and {len(ids) - LISTED:,} more" if len(ids) > LISTED else "")

"""Commands for a brand that is in use: triage, desk, pause, resume, rollback, erase and prune."""

import getpass
import json
import sys
from contextlib import suppress
from typing import BinaryIO

import click

from supportgate_dagster.agent.requests import parse_request, read_requests
from supportgate_dagster.app.cli.terminal import echo, home_option, print_live
from supportgate_dagster.app.project.api import Project
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.live.desk.connector import run_desk
from supportgate_dagster.live.erasure.results import Erasure
from supportgate_dagster.live.release.changes import record_change
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.report.page.index import refresh_index

LISTED = 20


@click.command()
@click.argument("brand")
@click.argument("text", required=False)
@click.option(
    "--input", "lines", type=click.File("rb"), help="JSON Lines of {text, context?, draft?}; - is stdin."
)
@click.option("--candidate", is_flag=True, help="Use the latest build, whatever its gates said.")
@home_option
def triage(brand: str, text: str | None, lines: BinaryIO | None, candidate: bool, project: Project) -> None:
    """Answer messages with the brand's release, one JSON line each."""
    if (text is None) == (lines is None):
        raise InputError("Give either a message or --input FILE.")
    requests = read_requests(lines) if lines else [parse_request({"text": text}, "the message")]
    errors = set()
    for answer in project.triage_all(brand, requests, candidate=candidate):
        click.echo(json.dumps(answer))
        errors.add(answer["error"])
    for error in sorted(filter(None, errors)):
        echo(f"warning: a stage failed, so its messages go to a person: {error}", err=True)


@click.command()
@click.argument("brand")
@click.option("--once", is_flag=True, help="Deal with what is waiting, then stop.")
@home_option
def desk(brand: str, once: bool, project: Project) -> None:
    """Draft replies to new messages in the brand's help desk, until interrupted.

    It sends to customers only if desk.auto_send in brand.toml says so.
    """
    run_desk(project.home, brand, once)


@click.command()
@click.argument("brand")
@click.option("--reason", help="Shown in the console, and kept in the log of pauses.")
@home_option
def pause(brand: str, reason: str | None, project: Project) -> None:
    """Stop sending at once: every message goes to a person, on every server."""
    print_live(project.pause(brand, reason, by=_user()))
    echo(f"`supportgate resume {brand}` ends the pause.")


@click.command()
@click.argument("brand")
@home_option
def resume(brand: str, project: Project) -> None:
    """End a pause. The release then sends only if it did before."""
    print_live(project.resume(brand, by=_user()))


@click.command()
@click.argument("brand")
@click.option("--unpin", is_flag=True, help="End the pin.")
@home_option
def rollback(brand: str, unpin: bool, project: Project) -> None:
    """Restore the previous release, and pin it.

    Later runs still make releases, but none answers messages until --unpin.
    """
    found = project.home.brand(brand)
    releases = Releases(project.home, found.name)
    bundle = releases.unpin() if unpin else releases.rollback()
    record_change(found, "unpin" if unpin else "rollback", _user(), bundle.id)
    refresh_index(project.home)
    echo(f"{brand} now answers with release {bundle.id} of {bundle.spec.created_at:%Y-%m-%d %H:%M} UTC.")
    print_live(project.live(brand))


def _user() -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return None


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

"""Commands that use releases: triage and rollback."""

import json
from contextlib import suppress
from typing import BinaryIO

import click

from supportgate_dagster.agent.requests import parse_request, read_requests
from supportgate_dagster.cli.options import home_option
from supportgate_dagster.cli.output import echo
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.project.api import Project
from supportgate_dagster.release.registry import Releases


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
    requests, errors = (
        read_requests(lines) if lines else [parse_request({"text": text}, "the message")],
        set(),
    )
    for answer in project.triage_all(brand, requests, candidate=candidate):
        click.echo(json.dumps(answer))
        errors.add(answer["error"])
    for error in sorted(filter(None, errors)):
        echo(f"warning: a stage failed, so its messages go to a person: {error}", err=True)


@click.command()
@click.argument("brand")
@click.option("--unpin", is_flag=True, help="Let the newest release answer again.")
@home_option
def rollback(brand: str, unpin: bool, project: Project) -> None:
    """Restore the previous release, and pin it.

    Later runs still make releases, but none answers messages until --unpin.
    """
    releases = Releases(project.home, project.home.brand(brand).name)
    bundle = releases.unpin() if unpin else releases.rollback()
    pin = "" if unpin else f" It is pinned until `supportgate rollback {brand} --unpin`."
    echo(f"{brand} now answers with release {bundle.id} of {bundle.spec.created_at:%Y-%m-%d %H:%M} UTC.{pin}")
    with suppress(InputError):  # a broken thresholds.toml must not fail a rollback that is done
        if warning := releases.shadow_warning(project.home.brand(brand).thresholds.policy.auto_send):
            echo(f"warning: {warning}", err=True)

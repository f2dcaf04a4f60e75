"""The `triage` command."""

import json
from typing import BinaryIO

import click

from supportgate_dagster.agent.requests import parse_request, read_requests
from supportgate_dagster.cli.options import home_option
from supportgate_dagster.cli.output import echo
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.project.api import Project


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

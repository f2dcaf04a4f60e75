"""Commands that use releases: triage and rollback."""

import json
from contextlib import suppress
from typing import BinaryIO

import click

from supportgate_dagster.cli.options import home_option
from supportgate_dagster.cli.output import echo
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.layout import Home

BATCH = 64


@click.command()
@click.argument("brand")
@click.argument("text", required=False)
@click.option(
    "--input", "lines", type=click.File("rb"), help="JSON Lines of {text, context?, draft?}; - is stdin."
)
@click.option("--candidate", is_flag=True, help="Use the latest build, whatever its gates said.")
@home_option
def triage(brand: str, text: str | None, lines: BinaryIO | None, candidate: bool, home: Home) -> None:
    """Answer messages with the brand's release, one JSON line each."""
    from supportgate_dagster.agent.requests import parse_request, read_requests
    from supportgate_dagster.core.progress import track
    from supportgate_dagster.release.bundle import candidate_bundle
    from supportgate_dagster.release.registry import Releases

    if (text is None) == (lines is None):
        raise InputError("Give either a message or --input FILE.")
    home.brand(brand)
    requests = read_requests(lines) if lines else [parse_request({"text": text}, "the message")]
    bundle = candidate_bundle(home, brand) if candidate else Releases(home, brand).current()
    if bundle is None:
        raise InputError(
            f"{brand} has no release. Get its gates to pass with `supportgate run`, or add --candidate."
        )
    agent = bundle.agent()
    errors = set()
    starts = range(0, len(requests), BATCH)
    for start in track(starts, f"batches of {BATCH} messages", len(starts)):
        batch = requests[start : start + BATCH]
        for answer in agent.answer(
            [request.message for request in batch], [request.draft for request in batch]
        ):
            click.echo(json.dumps(answer.to_json()))
            errors.add(answer.prediction.signals.found("model_error"))
    for error in sorted(filter(None, errors)):
        echo(f"warning: a stage failed, so its messages go to a person: {error}", err=True)


@click.command()
@click.argument("brand")
@click.option("--unpin", is_flag=True, help="Let the newest release answer again.")
@home_option
def rollback(brand: str, unpin: bool, home: Home) -> None:
    """Restore the previous release, and pin it.

    Later runs still make releases, but none answers messages until --unpin.
    """
    from supportgate_dagster.release.registry import Releases

    releases = Releases(home, home.brand(brand).name)
    bundle = releases.unpin() if unpin else releases.rollback()
    pin = "" if unpin else f" It is pinned until `supportgate rollback {brand} --unpin`."
    echo(f"{brand} now answers with release {bundle.id} of {bundle.spec.created_at:%Y-%m-%d %H:%M} UTC.{pin}")
    with suppress(InputError):  # a broken thresholds.toml must not fail a rollback that is done
        if warning := releases.shadow_warning(home.brand(brand).thresholds.policy.auto_send):
            echo(f"warning: {warning}", err=True)

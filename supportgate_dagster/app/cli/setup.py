"""Commands that set brands up: init, add, brands and check."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from supportgate_dagster.agent.cost import describe_cost
from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.app.cli.terminal import FILE, complain, echo, format_option, home_option, print_rows
from supportgate_dagster.app.project.api import Project
from supportgate_dagster.app.project.validation import validate_brand
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.brand import INSTRUCTIONS
from supportgate_dagster.home.create import add_accounts
from supportgate_dagster.importers.accounts import rank_accounts
from supportgate_dagster.knowledge.answers.sites.mirror import is_sitemap
from supportgate_dagster.models.roles import Models
from supportgate_dagster.systems.live import try_bot

Command = TypeVar("Command", bound=Callable[..., Any])

FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
AUTO_SEND = {"earned": "earned", "false": False, "always": "always", "true": "earned"}


@click.command()
@home_option
def init(project: Project) -> None:
    """Create a home with the demo brands."""
    added = project.init()
    root = project.home.root
    echo(f"Added {', '.join(added)} to {root}." if added else f"{root} has the demo brands already.")
    echo(f"Next: supportgate run --home {root}")


def _pairs(flag: str, name: str, metavar: str, help_: str) -> Callable[[Command], Command]:
    def parse(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in given]
        if not all(key.strip() and value.strip() for key, _, value in pairs):
            raise click.BadParameter(f"write {metavar}")
        return {key.strip(): value.strip() for key, _, value in pairs}

    return click.option(flag, name, multiple=True, metavar=metavar, callback=parse, help=help_)


def _logs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, list[Path]]:
    logs: dict[str, list[Path]] = {}
    for name, _, path in (pair.partition("=") for pair in given):
        if not (name and path):
            raise click.BadParameter("write NAME=PATH, with a name of your choice for the bot")
        logs.setdefault(name, []).append(FILE_OR_FOLDER(Path(path).expanduser(), option, context))
    return logs


@click.command()
@click.argument("brand")
@click.option(
    "--history",
    type=FILE_OR_FOLDER,
    multiple=True,
    help="A help desk's export, a mailbox, a table or tweets: a file, a folder or a zip. Repeat for more.",
)
@click.option(
    "--answers",
    type=lambda given: given if is_sitemap(given) else FILE_OR_FOLDER(given),
    metavar="PATH_OR_URL",
    multiple=True,
    help="Approved answers: pages, documents, a table, a desk's export or a sitemap's URL. Repeat for more.",
)
@click.option(
    "--messages",
    type=FILE_OR_FOLDER,
    multiple=True,
    help="Customers' messages, with no replies or labels: a table with text, or any export. Repeat for more.",
)
@click.option(
    "--log",
    "logs",
    multiple=True,
    metavar="NAME=PATH",
    callback=_logs,
    help="A bot's conversations: messages, spans, or Langfuse's or a desk's export. Repeat for more.",
)
@click.option("--account", help="The brand's author_id in a tweets file.")
@click.option(
    "--address", "addresses", multiple=True, help="The brand's own address, or @domain, in a mailbox."
)
@_pairs("--column", "columns", "OURS=THEIRS", "A column's name, or a dotted path into JSON, as text=Body.")
@_pairs("--role", "roles", "THEIRS=OURS", "Whether a role is customer, agent, bot or note, as Assistant=bot.")
@click.option(
    "--ignore-column", "ignore_columns", multiple=True, help="A column that marks no private notes."
)
@click.option("--date-format", help="As for strptime, where dates could be read in two ways.")
@_pairs("--tag", "tags", "TAG=INTENT", "Train on the conversations that have this tag, as shipping=delivery.")
@click.option(
    "--golden", type=FILE, help="Labelled messages: a table, Rasa's nlu.yml or Label Studio's export."
)
@click.option("--intents", type=FILE, help="An intents.toml.")
@click.option("--reviews", type=FILE, help="Reviewed replies.")
@click.option("--root-causes", type=FILE, help="Each conversation's cause, for the early-diagnosis gate.")
@click.option("--calls", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A call export.")
@click.option(
    "--auto-send", type=click.Choice(list(AUTO_SEND)), help="Whether replies go out without a person."
)
@click.option(
    "--model",
    metavar="PROVIDER:MODEL",
    help="A language model to write the replies: ollama:, openai: or anthropic:.",
)
@home_option
def add(brand: str, project: Project, auto_send: str | None, **options: Any) -> None:
    """Create a brand's folder from whatever files it has, and say what was understood of them."""
    folder = project.add(brand, auto_send=AUTO_SEND.get(auto_send or ""), on_read=echo, **options)
    echo(f"Created {folder}.")
    if options["model"]:
        echo(f"Give the brand's name and voice in {folder / INSTRUCTIONS}.")
        echo(f"To try the model and see its cost: supportgate check {brand} --home {project.home.root}")
    echo(f"Next: supportgate run {brand} --home {project.home.root}")


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--add", "top", type=click.IntRange(min=1), metavar="N", help="Add the N best accounts as brands."
)
@format_option
@home_option
def brands(file: Path, top: int | None, format_: str, project: Project) -> None:
    """Rank the accounts of a tweets file.

    The best have many exchanges and seldom send customers to a private channel.
    """
    ranking = rank_accounts(file, project.home.cache)
    print_rows(ranking.head(top) if top else ranking, format_)
    if top:
        added = add_accounts(project.home, file, ranking.account.head(top).tolist())
        echo(f"Added {', '.join(added) or 'none, since all are there already'}.", err=True)


@click.command()
@click.argument("brand")
@home_option
@click.pass_context
def check(context: click.Context, brand: str, project: Project) -> None:
    """Validate a brand's files, try its desk, its bots and its models once, and estimate the drafts' cost."""
    opened = project.home.brand(brand)
    for line in validate_brand(opened):
        echo(f"ok  {line}")
    models = Models(opened.settings.models, project.home.cache)
    for warning in models.warnings():
        echo(f"warning: {warning}", err=True)
    tried = [
        (f"{role}: {name}", error and f"the {role}, {name}: {error}") for role, name, error in models.probe()
    ]
    tried += [(f"system: {name}", try_bot(opened, name)) for name in opened.settings.systems]
    for what, problem in tried:
        if problem:
            complain(problem)
        else:
            echo(f"ok  {what}")
    try:
        if cost := describe_cost(opened, models):
            echo(f"cost of {cost}")
    except SupportgateError as error:  # as where the last run had another encoder
        echo(f"warning: the cost cannot be estimated. {error}", err=True)
    if any(problem for _, problem in tried):
        context.exit(SupportgateError.exit_code)
    if problem := Guards(opened.settings.agent, {}, models).problem():
        raise SupportgateError(problem)

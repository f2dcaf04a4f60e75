"""How often a language model's prompt holds the whole answer to a ticket. No language model is called.

    python -m benchmarks.prompts TICKETS.jsonl ANSWERS [--cache DIR] [--misses]

A ticket has `text`, perhaps `subject`, and `article`: the id of the answer, or a word of that id such as its
number. `A|B` means that either will do, and `A&B` that both are needed. Tickets without one are left out.

"Whole" is strict: every line of the article is in the prompt, so a long article that is shown as its best
sections counts as a miss even where those answer the ticket. "In part" is then the upper bound.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from upath import UPath

from supportgate_dagster.agent.answers.writing import Writer, Written
from supportgate_dagster.agent.cost import BYTES_PER_TOKEN
from supportgate_dagster.agent.requests import parse_request
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case
from supportgate_dagster.core.settings.brand import AgentSettings, ModelSettings
from supportgate_dagster.home.create import OLLAMA_CONTEXT
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.indexing import index_answers
from supportgate_dagster.knowledge.answers.reading import read_answers
from supportgate_dagster.models.roles import Models

SETTINGS = {
    "a hosted model": ModelSettings(drafter="openai:any"),
    "Ollama, as `add --model` sets it": ModelSettings(drafter="ollama:any", context_tokens=OLLAMA_CONTEXT),
    "Ollama, 4,096 tokens": ModelSettings(drafter="ollama:any"),
}


def holds(label: str, answers: Sequence[ApprovedAnswer], is_held: Callable[[ApprovedAnswer], bool]) -> bool:
    def named(name: str) -> list[ApprovedAnswer]:
        if found := [each for each in answers if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", each.id)]:
            return found
        raise SystemExit(f"No answer has the id {name!r}.")

    return all(
        any(is_held(answer) for name in needed.split("|") for answer in named(name.strip()))
        for needed in label.split("&")
    )


def measure(ticket: dict, responder: Responder, writer: Writer) -> dict[str, object]:
    request = parse_request({"text": ticket["text"], "subject": ticket.get("subject")}, "a ticket")
    responder.retrieve_answers(case := Case(request.message()))
    prompt, answers, label = writer.briefing(case).prompt, responder.answers.answers, str(ticket["article"])
    listed = json.loads(prompt.user.partition("\n")[0].removeprefix("Approved answers: "))

    def shown(answer: ApprovedAnswer) -> list[str]:
        return [
            each["text"] for each in listed if (each["title"], each.get("link")) == (answer.title, answer.url)
        ]

    def is_whole(answer: ApprovedAnswer) -> bool:
        lines = [line.lstrip("# ").strip() for line in answer.text.splitlines()]
        return any(all(line in text for line in lines) for text in shown(answer))

    return {
        "whole": holds(label, answers, is_whole),
        "whole or in part": holds(label, answers, lambda answer: bool(shown(answer))),
        "in the top three": holds(label, answers, [match.answer for match in case.matches[:3]].__contains__),
        "articles": len(listed),
        "tokens": writer.chat.size(prompt, Written) / BYTES_PER_TOKEN,
    }


def run(tickets_file: Path, source: Path, cache: Path | None) -> pd.DataFrame:
    lines = tickets_file.read_text(encoding="utf-8").splitlines()
    tickets = [ticket for ticket in map(json.loads, filter(str.strip, lines)) if ticket.get("article")]
    models = Models(SETTINGS["a hosted model"], UPath(cache) if cache else None)
    with tempfile.TemporaryDirectory() as folder:
        approved = [answer for answer in read_answers([source]) if not answer.left_out]
        index_answers(UPath(folder), approved, models.encoder, "en")
        responder = Responder({}, AgentSettings(), models, None, answers=AnswerIndex.open(UPath(folder)))
    writers = {name: Writer(Models(each, None).chat("drafter"), None) for name, each in SETTINGS.items()}
    return pd.DataFrame(
        {"drafter": name, "id": ticket.get("id"), **measure(ticket, responder, writer)}
        for name, writer in writers.items()
        for ticket in tickets
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tickets", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps vectors between runs")
    parser.add_argument(
        "--misses", action="store_true", help="also lists the tickets that lack the whole answer"
    )
    given = parser.parse_args()
    rows = run(given.tickets, given.answers, given.cache)
    groups = rows.groupby("drafter", sort=False)
    print(groups.mean(numeric_only=True).assign(tickets=groups.size()).to_markdown(floatfmt=".2f"))
    if given.misses:
        print(rows[~rows.whole].to_markdown(index=False))

"""What a help centre alone would send, with no labels or reviews, through `add`, `run` and `triage`.

    python -m benchmarks.replies ARTICLES TICKETS [--home DIR] [--replies FILE]

A ticket is a line of JSON with `text`, and with `article`: the number that starts its answer's file name.
A bar means either and `&` both, and it is empty where none answers. `must` lists phrases that a reply needs.
A reply is right if it quotes the right articles and no other, and has at least half of those phrases.

The how-to questions are "How do I ...?" for each article with numbered steps whose title starts with a verb.
A draft has the right steps if it has every step of one of that article's procedures.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import pandas as pd

import supportgate_dagster as sg
from supportgate_dagster.core.text import normalize
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, answers_of

VERBS = (
    "add|archive|cancel|change|clone|configure|connect|create|delete|download|edit|enable|export|generate"
    "|grant|import|invite|lock|manage|merge|modify|pause|purchase|remove|replace|reset|schedule|set|share"
    "|update|upgrade|use|view"
)
FURNITURE = re.compile(r"(?im)last updated|was this .*helpful|^related articles?:?$|\.(?:png|gif|jpg)\b|\\$")


def how_to(answer: ApprovedAnswer) -> str | None:
    title = re.sub(r"(?i)^how (?:to|do i|can i) ", "", answer.title).rstrip("?")
    is_task = re.match(rf"(?i)(?:{VERBS}) ", title) and procedures(answer)
    return f"How do I {title[0].lower()}{title[1:]}?" if is_task else None


def procedures(answer: ApprovedAnswer) -> list[list[str]]:
    """The first words of each step."""
    found: list[list[str]] = []
    for number, step in re.findall(r"(?m)^(\d+)\. (.+)", answer.text):
        if number == "1" or not found:
            found.append([])
        found[-1].append(" ".join(normalize(step).split()[:3]))
    return [steps for steps in found if len(steps) > 1]


def ask_how_to(project: sg.Project) -> pd.DataFrame:
    rows = []
    for answer in answers_of(project.table("shop", "answers")):
        if question := how_to(answer):
            got = project.triage("shop", question, candidate=True)
            draft = got["draft"] or ""
            has_steps = any(all(step in normalize(draft) for step in steps) for steps in procedures(answer))
            right = has_steps and answer.id in got["cites"] and (answer.url or "") in draft
            rows.append({"kind": "how-to", "text": question, "right": right, **_told(got)})
    return pd.DataFrame(rows)


def ask_tickets(project: sg.Project, tickets: Path) -> pd.DataFrame:
    rows = []
    for ticket in map(json.loads, tickets.read_text(encoding="utf-8").splitlines()):
        got = project.triage("shop", ticket["text"], subject=ticket.get("subject"), candidate=True)
        quoted = {re.split(r"\D", id_.rpartition("/")[2])[0] for id_ in got["cites"]}
        wanted = [set(either.split("|")) for either in ticket["article"].split("&") if either]
        found = [normalize(phrase) in normalize(got["draft"] or "") for phrase in ticket.get("must", ())]
        right = len(quoted) == len(wanted) > 0 and all(quoted & either for either in wanted)
        right = right and 2 * sum(found) >= len(found)
        kind = "answerable" if wanted else "for a person"
        rows.append({"kind": kind, "text": ticket["text"], "right": right, **_told(got)})
    return pd.DataFrame(rows)


def _told(got: dict) -> dict:
    furniture = bool(FURNITURE.search(got["draft"] or ""))
    return {"sent": got["would_send"], "furniture": furniture, "fired": got["fired"], "draft": got["draft"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("tickets", type=Path)
    parser.add_argument("--home", type=Path, help="build here and keep it, to use it again")
    parser.add_argument("--replies", type=Path, help="write every reply here, to be read")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = sg.Project(options.home or scratch)
        if not (project.home.root / "brands" / "shop").exists():
            project.add("shop", answers=options.articles)
        project.run("shop")
        rows = pd.concat([ask_how_to(project), ask_tickets(project, options.tickets)])
    if options.replies:
        rows.to_json(options.replies, orient="records", lines=True)
    counted = rows.assign(questions=1, right_and_sent=rows.right & rows.sent).groupby("kind")
    print(counted[["questions", "right", "sent", "right_and_sent", "furniture"]].sum().to_markdown())


if __name__ == "__main__":
    main()

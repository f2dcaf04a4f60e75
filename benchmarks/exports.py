"""A help desk's export of 1 GB to exchanges, beside `json.load`: time and peak memory.

    python -m benchmarks.exports [--tickets 200000]

The input is one Zendesk document, `{"tickets": [...], "users": [...]}`, of about 5 KB a ticket. Its tickets
are the mail demo's, each with its own ids and words, so that no two texts are the same. The peer loads the
file and pairs the comments; it reads no HTML, quotes or signatures. Ours is what `add` does, and then the
threading that a run adds. Each runs in a process of its own; the clock starts after the imports.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from tabulate import tabulate
from upath import UPath

from benchmarks.memory import peak_megabytes
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.importers.summary import summarize

DEMO = Path(__file__).parents[1] / "data" / "brands" / "fernhollow" / "tickets.json"
ADDED_WORDS = 42


def write_export(target: Path, tickets: int) -> None:
    demo, draw = DEMO.read_text(encoding="utf-8").splitlines(), random.Random(0)
    words = [word for line in demo for word in json.loads(line)["subject"].lower().split() if word.isalpha()]
    with target.open("w", encoding="utf-8") as file:
        file.write('{"tickets": [')
        for number in range(tickets):
            ticket = json.loads(demo[number % len(demo)])
            requester, customer = ticket.pop("requester")["id"], 100_000 + number
            for place, comment in enumerate(ticket["comments"]):
                added = " ".join(draw.choices(words, k=ADDED_WORDS)) + "."
                comment["id"] = 100 * number + place
                comment["author_id"] = customer if comment["author_id"] == requester else comment["author_id"]
                comment["body"] = comment["plain_body"] = f"{added}\n\n{comment['body']}"
                comment["html_body"] = comment["html_body"].replace("</p>", f" {added}</p>", 1)
            file.write("," * bool(number) + json.dumps(ticket | {"id": number + 1, "requester_id": customer}))
        users = (
            {"id": 100_000 + at, "role": "end-user", "email": f"c{at}@example.com"} for at in range(tickets)
        )
        file.write(f'], "users": [{",".join(map(json.dumps, users))}]}}')


def ours(path: Path) -> Iterator[tuple[str, int | None]]:
    history = read_history([path], HistorySettings(), UPath(path.parent))
    summarize(history)
    yield "supportgate: add", None
    yield "supportgate: and threading", len(build_conversations(history.messages).exchanges)


def peer(path: Path) -> Iterator[tuple[str, int | None]]:
    with path.open(encoding="utf-8") as file:
        tickets, exchanges = json.load(file)["tickets"], 0
    for ticket in tickets:
        said = [each for each in ticket["comments"] if each["public"] and each["author_id"] > 0]
        asks = [each["author_id"] == ticket["requester_id"] for each in said]
        exchanges += sum(first and not second for first, second in pairwise(asks))
    yield "json.load", exchanges


CONTENDERS = {"peer": peer, "ours": ours}


def _stages(name: str, path: Path) -> Iterator[dict[str, Any]]:
    started, used = time.perf_counter(), time.process_time()
    for stage, exchanges in CONTENDERS[name](path):
        yield {
            "": stage,
            "exchanges": exchanges,
            "seconds": time.perf_counter() - started,
            "CPU seconds": time.process_time() - used,
            "peak MB": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tickets", type=int, default=200_000)
    parser.add_argument("--data", help="not used: the input is made from the demo")
    parser.add_argument("--contender", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.contender:
        print(json.dumps(list(_stages(arguments.contender[0], Path(arguments.contender[1])))))
        return
    with tempfile.TemporaryDirectory() as scratch:
        write_export(path := Path(scratch, "export.json"), arguments.tickets)
        print(f"{arguments.tickets:,} tickets in {path.stat().st_size / 1e6:,.0f} MB")
        command = [sys.executable, "-m", "benchmarks.exports", "--contender"]
        rows = [
            row for name in CONTENDERS for row in json.loads(subprocess.check_output([*command, name, path]))
        ]
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".1f"))
    if rows[0]["exchanges"] != rows[-1]["exchanges"]:
        raise SystemExit("The contenders found different numbers of exchanges.")


if __name__ == "__main__":
    main()

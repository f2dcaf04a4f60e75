"""How well `support` and the check of actions tell sound replies from others, on public data.

    python -m benchmarks.support --data DIR [--half development] [--fit]

Each set is split in two, by question or by task. Weights and thresholds come from the development half, and
the other half is reported. The tickets played no part in either.
"""

import argparse
import gzip
import json
import re
import time
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from benchmarks.claims import Table
from supportgate_dagster.agent.guards.actions import succeeded, unperformed_actions
from supportgate_dagster.agent.guards.claims import check_draft
from supportgate_dagster.agent.guards.sources import sources_of
from supportgate_dagster.agent.guards.statements import statements
from supportgate_dagster.agent.guards.support import addition_signals
from supportgate_dagster.agent.types import Support
from supportgate_dagster.core.messages import Turn
from supportgate_dagster.importers.chats import turns_of

Row = dict[str, Any]
CHANGES = ("book_", "update_", "cancel_", "send_")  # the airline bot's tools that change something
SPAN_END = 30  # letters; a marked span that starts or ends in a sentence makes it unsupported


def read_lines(data: bytes) -> list[Row]:
    return [json.loads(line) for line in data.splitlines()]


def checked(text: str, reply: str, evidence: Sequence[str]) -> Support:
    return check_draft([Turn("customer", text), Turn("agent", reply)], evidence)


def count(table: Table, name: str, fired: Sequence[object]) -> None:
    table.count(name, ["fired" if each else "" for each in fired], bool, None)


def fit(replies: Sequence[Row]) -> None:
    """Prints the weights of a sentence's signals."""

    def letters(text: str) -> str:
        return re.sub(r"\W", "", text)

    signals, marked = [], []
    for row in replies:
        said, spans = statements(row["reply"]), [letters(span) for span in row["unsupported"]]
        found = addition_signals(said, sources_of(tuple(row["evidence"])), sources_of((row["text"],)))
        for sentence, own in zip((letters(each.text) for each in said), found, strict=True):
            if own:
                signals.append(own)
                ends = [end for span in spans for end in (span[:SPAN_END], span[-SPAN_END:])]
                marked.append(any(end in sentence for end in ends) or any(sentence in span for span in spans))
    model = LogisticRegression(C=3).fit(signals, marked)
    print(f"BASE {model.intercept_[0]:.1f}, WEIGHTS {model.coef_[0].round(1)}")


def measure_written(table: Table, replies: Sequence[Row]) -> None:
    found = [
        (bool(row["unsupported"]), checked(row["text"], row["reply"], row["evidence"])) for row in replies
    ]
    area = roc_auc_score([not is_bad for is_bad, _ in found], [each.chance for _, each in found])
    print(f"AUROC of support on {len(found)} written replies: {area:.3f}")
    count(table, "sound written replies, held", [each.unsupported for is_bad, each in found if not is_bad])
    count(table, "the others, held", [each.unsupported for is_bad, each in found if is_bad])


def measure_tickets(table: Table, folder: Path) -> None:
    """Each reply is held against the articles that answer its ticket."""
    with zipfile.ZipFile(folder / "articles.zip") as archive:
        articles = {
            Path(name).name.partition("-")[0]: archive.read(name)
            for name in archive.namelist()
            if "-" in name and name.endswith(".md")
        }
    tickets = read_lines((folder / "tickets.jsonl").read_bytes())
    for key in ("good_reply", "false_reply"):
        held = []
        for row in (row for row in tickets if row.get(key)):
            evidence = [articles[number].decode() for number in re.findall(r"\d+", str(row["article"]))]
            held.append(checked(row["text"], row[key], evidence).unsupported)
        count(table, f"tickets' {key}, held", held)


def measure_actions(table: Table, chats: Sequence[Row]) -> None:
    conversations = [turns_of(row["messages"]) for row in chats]
    started = time.process_time()
    found = [list(unperformed_actions(turns)) for turns in conversations]
    print(
        f"Checking actions: {1000 * (time.process_time() - started) / len(chats):.1f} CPU ms a conversation"
    )
    count(
        table,
        "successful conversations with a finding",
        [each for each, row in zip(found, chats, strict=True) if row["succeeded"]],
    )
    stripped = [without_changes(turns) for turns in conversations if tells_of_a_change(turns)]
    count(
        table,
        "with the calls that change something removed",
        [list(unperformed_actions(each)) for each in stripped],
    )


def tells_of_a_change(turns: Sequence[Turn]) -> bool:
    """Whether the bot wrote anything to the customer after a change that succeeded."""
    changes = [
        place
        for place, turn in enumerate(turns)
        if any(call.name.startswith(CHANGES) and succeeded(call) for call in turn.calls)
    ]
    return bool(changes) and any(turn.role == "agent" and turn.text for turn in turns[changes[0] + 1 :])


def without_changes(turns: Sequence[Turn]) -> list[Turn]:
    return [
        replace(turn, calls=tuple(call for call in turn.calls if not call.name.startswith(CHANGES)))
        for turn in turns
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds written_replies, tool_chats and hiring_help"
    )
    parser.add_argument("--half", choices=["development", "reported"], default="reported")
    parser.add_argument(
        "--fit", action="store_true", help="print the weights that the development half gives"
    )
    options = parser.parse_args()

    half, table = int(options.half == "reported" and not options.fit), Table()
    replies = read_lines((options.data / "written_replies" / "replies.jsonl").read_bytes())
    replies = [row for row in replies if zlib.crc32(row["text"].encode()) % 2 == half]
    if options.fit:
        fit(replies)
        return
    chats = read_lines(gzip.decompress((options.data / "tool_chats" / "chats.jsonl.gz").read_bytes()))
    measure_written(table, replies)
    measure_actions(table, [row for row in chats if int(row["task"]) % 2 == half])
    if half:
        measure_tickets(table, options.data / "hiring_help")
    print(tabulate(table.rows, ["texts", "fired", "rate (95% interval)"]))


if __name__ == "__main__":
    main()

"""Drafts for messages that the index has never seen, searched for what must not be passed on.

    python -m benchmarks.drafts --data DIR [--brand delta] [--seed 0] [--show 100]

One message from each of 1,000 conversations is held out, with its conversation, and answered by `triage`.
The search shares no code with the cleaner. It is also run on the nearest reply as it was written, which
shows that it finds things. Exits 1 if a draft fails.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

DRAFTS = 1000
MAX_CHARS = 280
WORD = re.compile(r"[^\W\d_]+")
ADDRESSED = re.compile(r"(?:\b(?:Hi|Hey|Hello|Thanks|Dear),? |, |^\S+ (?=\w+,))([A-Z][a-z]+)(?=[.,!?])")
SIGNATURE = re.compile(r"(?<![\w*/])[*^/~] ?([A-Z]{2,4})\b|\^(\w+)|[.!?] ?[-–]\s?([A-Z]\w+)\W*$")
PART_MARKER = re.compile(r"(?<![\w/])[1-5] ?(?:/|of) ?[2-5](?![\w/])|\((?:c|cont\w*)\.*\)|^\d: ")
HANDLE = re.compile(r"(?<!\w)@\w|__\w+__")
BOOKING = re.compile(r"\b(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{6}\b|\b(?:[Ff]light|[Ff]lt|DL|AA|WN) ?#? ?\d{2,4}\b")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--brand", choices=["delta", "american", "southwest"], default="delta")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home", type=Path, help="build here and keep it, to reuse its vectors")
    return parser


def supportgate(home: Path, *args: object, lines: str | None = None) -> str:
    command = [sys.executable, "-m", "supportgate_dagster", *map(str, args), "--home", str(home)]
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode > 1:  # a failed gate still leaves a candidate
        sys.exit(done.returncode)
    return done.stdout


def build(home: Path, brand: str, history: Path, golden: Path, intents: Path) -> None:
    if not (home / "brands" / brand).exists():
        supportgate(home, "add", brand, "--history", history, "--golden", golden, "--intents", intents)
    supportgate(home, "run", brand)


@contextmanager
def held_out(options: argparse.Namespace) -> Iterator[tuple[Path, str, list[dict]]]:
    """A home, its brand, and the requests kept from it, each with the `reply` that it really got."""
    folder = options.data / "airlines"
    history = pd.read_csv(folder / f"{options.brand}_history.csv.gz").dropna(subset="text")
    conversations = list(history.groupby("conversation_id")[["role", "text"]])
    draw = random.Random(options.seed)
    draw.shuffle(conversations)
    requests = {}
    for conversation, rows in conversations:
        turns = rows[["role", "text"]].to_dict("records")
        roles = [turn["role"] for turn in turns]
        if answered := [at for at in range(len(turns)) if roles[at : at + 2] == ["customer", "agent"]]:
            at = draw.choice(answered)
            requests[conversation] = {
                "text": turns[at]["text"],
                "context": turns[:at],
                "reply": turns[at + 1]["text"],
            }
        if len(requests) == DRAFTS:
            break
    with tempfile.TemporaryDirectory() as scratch:
        home, brand = options.home or Path(scratch), f"{options.brand}{options.seed}"
        home.mkdir(exist_ok=True)
        rest = home / f"{brand}.csv"
        history[~history.conversation_id.isin(requests)].to_csv(rest, index=False)
        build(home, brand, rest, folder / f"{options.brand}_golden.csv", folder / "intents.toml")
        yield home, brand, list(requests.values())


def first_names(replies: list[str]) -> set[str]:
    """The words that stand where a customer is addressed in at least a quarter of their uses."""
    addressed = Counter(name for reply in replies for name in ADDRESSED.findall(reply))
    uses = Counter(word.capitalize() for reply in replies for word in WORD.findall(reply))
    return {name for name, count in addressed.items() if 4 * count >= uses[name]}


def faults(draft: str, replies: list[str], names: set[str]) -> dict[str, list[str]]:
    """By kind, what the draft has that it should not. `replies` are those of its evidence."""
    draft, theirs = re.sub(r"https?://\S+", "", draft), " ".join(replies)
    words = set(WORD.findall(draft))
    signers = {"".join(found) for reply in replies for found in SIGNATURE.findall(reply)}
    return {
        "name": sorted(words & names & set(WORD.findall(theirs))),
        "signature": sorted(words & signers) + ["".join(found) for found in SIGNATURE.findall(draft)],
        "part marker": PART_MARKER.findall(draft),
        "handle or mask": HANDLE.findall(draft),
        "booking or flight number": BOOKING.findall(draft),
        "too long": [str(len(draft))] if len(draft) > MAX_CHARS else [],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--show", type=int, default=0, help="print this many messages with their drafts")
    options = parser.parse_args()
    with held_out(options) as (home, brand, requests):
        lines = "\n".join(json.dumps({key: each[key] for key in ("text", "context")}) for each in requests)
        answers = supportgate(home, "triage", brand, "--candidate", "--input=-", lines=lines).splitlines()
        names = first_names(pd.read_csv(home / f"{brand}.csv").query("role == 'agent'").text.tolist())

    in_drafts, in_replies, written = Counter(), Counter(), 0
    for number, answer in enumerate(map(json.loads, answers)):
        replies = [evidence["reply"] for evidence in answer["evidence"]]
        found = faults(answer["draft"] or "", replies, names)
        written += bool(answer["draft"])
        in_drafts.update({kind: bool(words) for kind, words in found.items()})
        in_replies.update(
            kind for kind, words in faults("".join(replies[:1]), replies, names).items() if words
        )
        if number < options.show or any(found.values()):
            flagged = {kind: words for kind, words in found.items() if words} or ""
            print(f"{number}. {' '.join(answer['text'].split())}\n    -> {answer['draft']} {flagged}")

    print(f"\n{written:,} drafts for {len(answers):,} messages of {options.brand}\n")
    rows = [
        {"Fault": kind, "Drafts": count, "Nearest reply": in_replies[kind]}
        for kind, count in in_drafts.items()
    ]
    print(pd.DataFrame(rows).to_markdown(index=False))
    sys.exit(any(in_drafts.values()))


if __name__ == "__main__":
    main()

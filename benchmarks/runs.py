"""Whole runs of the command, each beside its peer: after labels, reviews or a threshold, after a night, and
after one article is edited.

    python -m benchmarks.runs --data DIR [--only loop|night|article]
"""

import argparse
import compileall
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from benchmarks.commands import add, command, measure, set_key
from benchmarks.inputs import ARTICLES, write_articles
from supportgate_dagster.app.console.runs import Runs
from supportgate_dagster.core.code_version import PACKAGE
from supportgate_dagster.home.brand import Home

REPEATS = 3
IMPORTS = "import dagster, pandas, duckdb"
LABELLING_SECONDS = 8  # less than anybody takes for ten labels or reviews
Row = tuple[str, ...]


def ratio(work: str, ours: float, peer: str, theirs: float) -> Row:
    return work, f"{ours:.1f} s", peer, f"{theirs:.2f} s", f"{ours / theirs:.2f}"


def from_the_console(home: Path) -> float:
    runs = Runs(Home(home), keeps_spare=True)
    runs.prepare()
    time.sleep(LABELLING_SECONDS)
    started, run = time.perf_counter(), runs.start("hulu", steps=0)
    while run.exit_code is None:
        time.sleep(0.02)
    if run.exit_code:
        raise SystemExit("\n".join(run.lines))
    return time.perf_counter() - started


def one_loop(data: Path, home: Path) -> Iterator[tuple[str, float]]:
    """Hulu begins with all but twenty of its labels."""
    folder, brand = data / "hulu", home / "brands" / "hulu"
    golden = pd.read_csv(folder / "golden.csv", dtype=str)
    add(
        home,
        "hulu",
        history=folder / "dialogs.csv",
        golden=folder / "golden.csv",
        intents=folder / "intents.toml",
    )

    def label(count: int) -> None:
        golden.head(count).to_csv(brand / "golden.csv", index=False)

    def review(count: int) -> None:
        drafts = pd.read_parquet(home / "build" / "hulu" / "predictions.parquet").dropna(subset="draft")
        reviews = drafts.head(count)[["id", "text"]].assign(reply=drafts.draft, ok=drafts.fit > 0.5)
        reviews.to_csv(brand / "reviews.csv", index=False)

    label(len(golden) - 20)
    yield "Hulu's first run", command(home, "run").seconds
    label(len(golden) - 10)
    yield "Ten more labels", command(home, "run").seconds
    label(len(golden))
    yield "  from the console", from_the_console(home)
    review(10)
    yield "Ten new reviews", command(home, "run").seconds
    review(20)
    yield "  from the console ", from_the_console(home)
    set_key(brand / "thresholds.toml", "policy", "missed_cost", 4.5)
    yield "A changed threshold", command(home, "run").seconds
    yield "Nothing to do", command(home, "run").seconds


def loop(data: Path, scratch: Path) -> Iterator[Row]:
    seconds, imports = defaultdict(list), []
    for repeat in range(REPEATS):
        for work, taken in one_loop(data, scratch / f"hulu{repeat}"):
            seconds[work].append(taken)
            imports.append(measure("-c", IMPORTS).seconds)
    for work, taken in seconds.items():
        yield ratio(work, statistics.median(taken), IMPORTS, statistics.median(imports))


def night(data: Path, scratch: Path) -> Iterator[Row]:
    home, history, folder = scratch / "delta", scratch / "history.csv", data / "airlines"
    whole = pd.read_csv(folder / "delta_history.csv.gz")
    conversations = whole.conversation_id.drop_duplicates()
    is_new = whole.conversation_id.isin(conversations.tail(len(conversations) // 100))
    whole[~is_new].to_csv(history, index=False)
    add(home, "delta", history=history, golden=folder / "delta_golden.csv", intents=folder / "intents.toml")
    cold = command(home, "run").seconds
    whole.to_csv(history, index=False)
    yield ratio("A night with 1% new history", command(home, "run").seconds, "Delta's cold run", cold)


def article(_data: Path, scratch: Path) -> Iterator[Row]:
    home, table = scratch / "articles", write_articles(scratch / "articles.csv")
    add(home, "shop", answers=table)
    cold = command(home, "run").seconds
    articles = pd.read_csv(table)
    articles.loc[0, "text"] += " This is new."
    articles.to_csv(table, index=False)
    yield ratio(f"One edited article of {ARTICLES:,}", command(home, "run").seconds, "Their cold run", cold)


def main() -> None:
    parts = {part.__name__: part for part in (loop, night, article)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    compileall.compile_dir(PACKAGE, quiet=1)  # as installing it does; the peer is compiled too
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [parts[options.only]] if options.only else parts.values()
        rows = [row for part in chosen for row in part(options.data.resolve(), Path(scratch))]
    print(
        tabulate(
            rows, ["Work", "Ours", "Peer", "Theirs", "Ratio"], disable_numparse=True, preserve_whitespace=True
        )
    )


if __name__ == "__main__":
    main()

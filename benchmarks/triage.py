"""One warm `triage` over 40,000 exchanges and 6,000 articles, beside one `rank_bm25` query over the same.

    python -m benchmarks.triage --data DIR

A tweet is a real one of another airline, and a mail is such tweets joined to its length. Each is new to every
cache, and is timed once by each side in turn. Ours reads the mail, embeds, classifies, retrieves, drafts,
guards and decides; the peer only scores and takes its top three. Peak memory is that of a process that
answers these messages and does nothing else.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from rank_bm25 import BM25Okapi
from tabulate import tabulate

import supportgate_dagster as sg
from benchmarks.commands import add, command
from benchmarks.inputs import write_articles, write_messages
from benchmarks.memory import peak_megabytes
from supportgate_dagster.core.text import plain

BRAND, K, WARM_UP = "measured", 3, 3
# A mail's length, and how many are timed.
KINDS = {
    "A tweet": (0, 100),
    "A mail of 1,500 characters": (1500, 12),
    "A mail of 15,000 characters": (15_000, 3),
}


def messages(tweets: pd.Series, length: int, count: int) -> list[str]:
    drawn = [tweets.sample(1 + length // 40, random_state=seed).tolist() for seed in range(WARM_UP + count)]
    return ["\n\n".join(each)[: length or None] for each in drawn]


def our_cost(home: Path, texts: list[str]) -> tuple[float, float]:
    """The median seconds, and the peak memory."""
    project, seconds = sg.Project(home), []
    for text in texts:
        started = time.perf_counter()
        answer = project.triage(BRAND, text)
        seconds.append(time.perf_counter() - started)
        if "model_error" in answer["reasons"]:
            raise SystemExit(answer)
    return float(np.median(seconds[WARM_UP:])), peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))


def peer_seconds(home: Path, texts: list[str]) -> float:
    tables = (home / "build" / BRAND / f"{asset}.parquet" for asset in ("vector_index", "answers"))
    documents = [text for table in tables for text in pd.read_parquet(table).text]
    peer, seconds = BM25Okapi([text.lower().split() for text in documents]), []
    for text in texts[WARM_UP:]:
        started = time.perf_counter()
        peer.get_top_n(text.lower().split(), documents, K)
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def build(data: Path, home: Path) -> None:
    folder = data / "airlines"
    home.mkdir(exist_ok=True)
    history, articles = write_messages(data, home / "history.csv"), write_articles(home / "articles.csv")
    add(
        home,
        BRAND,
        history=history,
        answers=articles,
        golden=folder / "delta_golden.csv",
        intents=folder / "intents.toml",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, help="build here and keep it, to use it again")
    options, rows = parser.parse_args(), []
    tweets = (
        pd.read_csv(options.data / "airlines" / "american_history.csv.gz").query("role == 'customer'").text
    )
    with tempfile.TemporaryDirectory() as scratch:
        if not ((home := options.home or Path(scratch)) / "brands").exists():
            build(options.data.resolve(), home)
        command(home, "run")
        for kind, (length, count) in KINDS.items():
            texts = messages(tweets.map(plain).drop_duplicates(), length, count)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
                ours, megabytes = fresh.submit(our_cost, home, texts).result()
                theirs = fresh.submit(peer_seconds, home, texts).result()
            rows.append((kind, round(1000 * ours), round(1000 * theirs), ours / theirs, round(megabytes)))
    print(tabulate(rows, ["Medians", "Ours, ms", "rank_bm25, ms", "Ratio", "Peak MB"], floatfmt=".3f"))


if __name__ == "__main__":
    main()

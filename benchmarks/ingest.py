"""A full-size tweets file to one brand's threaded conversations, from cold, beside pandas.

    python benchmarks/ingest.py --data ../shared/data

The peer only reads the file, parses its dates and pairs the brand's replies with their parents. Ours also
digests the file, keeps a parsed copy for the other brands, threads, and writes both assets.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

ACCOUNT = "MeasuredCares"
TWEETS = 2_800_000
EXCHANGES = 40_000
OTHER_ACCOUNTS = 100
HEADER = ["tweet_id", "author_id", "inbound", "created_at", "text", "response_tweet_id", "in_response_to_tweet_id"]


def build_input(data: Path, target: Path, tweets: int = TWEETS, exchanges: int = EXCHANGES) -> Path:
    """Write a file shaped like twcs.csv, in which ACCOUNT has about `exchanges`, spread through the whole file.

    Each text is the start of one real tweet and the end of another, so that hardly any two are the same.
    """
    import pandas as pd

    real = pd.read_csv(data / "twcs" / "slice.csv.gz")
    bodies = real.text.str.replace(r"^(?:@\w+ )+", "", regex=True).str.split(" ")
    words = {inbound: bodies[real.inbound == inbound].tolist() for inbound in (True, False)}
    draw = random.Random(0)

    def text(inbound: bool) -> str:
        start, end = draw.choices(words[inbound], k=2)
        return " ".join(start[: len(start) // 2 + 1] + end[len(end) // 2 :])

    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        written = own = 0
        while written < tweets:
            rounds = draw.choices([1, 2, 3, 6], weights=[60, 25, 11, 4])[0]
            is_own = own <= exchanges * written / tweets
            own += rounds * is_own
            account = ACCOUNT if is_own else f"Support{draw.randrange(OTHER_ACCOUNTS)}"
            customer = str(100_000 + written // 4)
            length = 2 * rounds + (draw.random() < 0.3)
            ids = draw.sample(range(written + 1, written + length + 1), length)  # not in time order
            started = 1_506_816_000 + draw.randrange(5_000_000)
            for turn, tweet_id in enumerate(ids):
                inbound = turn % 2 == 0
                author, addressee = (customer, account) if inbound else (account, customer)
                sent = datetime.fromtimestamp(started + 400 * turn, UTC).strftime("%a %b %d %H:%M:%S +0000 %Y")
                answer = ids[turn + 1] if turn + 1 < length else ""
                parent = ids[turn - 1] if turn else ""
                writer.writerow([tweet_id, author, inbound, sent, f"@{addressee} {text(inbound)}", answer, parent])
            written += length
    return target


def ours(path: Path, scratch: Path) -> int:
    from supportgate_dagster.defs.assets.history import conversations, raw_tweets
    from supportgate_dagster.defs.brand_asset import Step
    from supportgate_dagster.home.layout import Home
    from supportgate_dagster.storage.build import Build

    home = Home(scratch)
    home.brand_folder("measured").mkdir(parents=True)
    settings = f"[history]\nfiles = [{json.dumps(str(path))}]\naccount = '{ACCOUNT}'\n"
    (home.brand_folder("measured") / "brand.toml").write_text(settings, encoding="utf-8")
    step = Step(home.brand("measured"), Build(home.build_folder("measured")), version="cold")
    for asset in (raw_tweets, conversations):
        step.build.save(asset.name, asset.compute(step), step.version, {})
    return int(step.build.facts("conversations")["exchanges"])


def peer(path: Path, _scratch: Path) -> int:
    import pandas as pd

    tweets = pd.read_csv(path)
    tweets["created_at"] = pd.to_datetime(tweets.created_at, format="%a %b %d %H:%M:%S %z %Y")
    replies = tweets[tweets.author_id == ACCOUNT]
    return len(tweets[tweets.inbound].merge(replies, left_on="tweet_id", right_on="in_response_to_tweet_id"))


def _run(contender: str, path: Path, scratch: Path) -> dict[str, float]:
    """In a process of its own, imports included."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        command = [sys.executable, __file__, "--contender", contender, str(path), folder]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            if status:
                raise SystemExit(f"{contender} failed")
            exchanges = int(process.communicate()[0])
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        "exchanges": exchanges,
    }


def measure(data: Path, scratch: Path, repeats: int = 3) -> dict[str, object]:
    """Medians of alternating runs. The input is built in `scratch`, unless it is already there."""
    scratch.mkdir(parents=True, exist_ok=True)
    path = scratch.resolve() / "twcs.csv"
    if not path.exists():
        build_input(data, path.with_suffix(".partial")).replace(path)
    runs = [{name: _run(name, path, scratch) for name in ("ours", "peer")} for _ in range(repeats)]
    mine, theirs = (
        {figure: round(statistics.median(run[name][figure] for run in runs), 2) for figure in runs[0][name]}
        for name in ("ours", "peer")
    )
    if mine["exchanges"] != theirs["exchanges"]:
        raise SystemExit(f"The two found different exchanges: {mine['exchanges']} and {theirs['exchanges']}")
    return {
        "file_mb": round(path.stat().st_size / 1e6),
        "ours": mine,
        "pandas": theirs,
        "ratio": round(theirs["seconds"] / mine["seconds"], 2),
        "cpu_ratio": round(theirs["cpu_seconds"] / mine["cpu_seconds"], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scratch", type=Path, help="keeps the input between runs (default: a temporary folder)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--contender", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.contender:
        name, path, folder = arguments.contender
        print({"ours": ours, "peer": peer}[name](Path(path), Path(folder)))
        return
    with tempfile.TemporaryDirectory() as temporary:
        print(json.dumps(measure(arguments.data, arguments.scratch or Path(temporary), arguments.repeats), indent=2))


if __name__ == "__main__":
    main()

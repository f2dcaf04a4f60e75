"""Time and peak memory of a cold run at ten times the history, the labels, the articles and the brands.

    python -m benchmarks.growth --data DIR

`benchmarks.triage` has the same for the length of a mail.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.commands import Cost, add, command
from benchmarks.inputs import write_articles, write_golden, write_messages

BASE = {"exchanges": 2000, "labels": 200, "articles": 200, "brands": 1}


def cold_run(data: Path, exchanges: int, labels: int, articles: int, brands: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for seed in range(brands):
            add(
                home,
                f"brand{seed}",
                history=write_messages(data, home / f"history{seed}.csv", exchanges, seed),
                golden=write_golden(data, home / f"golden{seed}.csv", labels, seed),
                answers=write_articles(home / f"articles{seed}.csv", articles, seed),
                intents=data / "airlines" / "intents.toml",
            )
        cost = command(home, "run")
        status = [sys.executable, "-m", "supportgate_dagster", "status", "--json", "--home", home]
        states = json.loads(subprocess.check_output(status))
    if any(state["state"] != "fresh" and state["asset"] != "release" for state in states):
        sys.exit(f"The run left something unbuilt: {states}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data.resolve()
    base = cold_run(data, **BASE)
    costs = {", ".join(f"{size:,} {name}" for name, size in BASE.items()): base}
    costs |= {
        f"{10 * size:,} {name}": cold_run(data, **BASE | {name: 10 * size}) for name, size in BASE.items()
    }
    rows = [
        (size, cost.seconds, cost.seconds / base.seconds, cost.megabytes, cost.megabytes / base.megabytes)
        for size, cost in costs.items()
    ]
    print(tabulate(rows, ["Size", "Seconds", "Times", "Peak MB", "Times"], floatfmt=".1f"))


if __name__ == "__main__":
    main()

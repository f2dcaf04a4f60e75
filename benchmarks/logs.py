"""From a bot's log to its first review queue, beside the imports that any run pays.

python -m benchmarks.logs [CONVERSATIONS ...] [--like LOG.jsonl.gz]

The log repeats the demo's conversations, or those of `--like`, each with its own id and wording, so that no
cache of sentences makes it quicker than a real one. Times are CPU seconds.
"""

import argparse
import json
import resource
import tempfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from benchmarks.commands import command, measure
from scripts.demo_log import PATH
from supportgate_dagster.storage.records import open_text


def write_log(path: Path, like: Path, size: int) -> None:
    with open_text(like) as lines:
        examples = [json.loads(line)["messages"] for line in lines]
    with path.open("w", encoding="utf-8") as file:
        for number, messages in zip(range(size), cycle(examples)):
            own = [
                each | {"content": each["content"].replace(". ", f" {number}. ") + f" {number}"}
                if each["role"] in ("user", "assistant") and isinstance(each.get("content"), str)
                else each
                for each in messages
            ]
            file.write(json.dumps({"id": f"c{number}", "messages": own}) + "\n")


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work(*arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[5000, 50_000])
    parser.add_argument("--data", help="not used: the input is made from the demo")
    parser.add_argument("--like", type=Path, default=PATH)
    options = parser.parse_args()
    imports = min(cpu_seconds(measure, "-c", "import dagster, pandas, duckdb") for _ in range(2))
    print(f"imports: {imports:.1f} s")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            log, home = Path(folder) / "log.jsonl", Path(folder) / "home"
            write_log(log, options.like, size)
            add = cpu_seconds(command, home, "add", "shop", "--log", f"bot={log}")
            run = cpu_seconds(command, home, "run")
            if not (home / "build" / "shop" / "reviews.to_review.parquet").exists():
                raise SystemExit("The run made no queue.")
            print(
                f"{size:,} conversations, {log.stat().st_size / 1e6:,.0f} MB: add {add:.1f} s, "
                f"run {run:.1f} s, {(add + run) / imports:.1f} times the imports"
            )


if __name__ == "__main__":
    main()

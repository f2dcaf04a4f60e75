"""Whole runs of the command, each beside its peer: cold, after a night, after a threshold, and at ten times
the size.

    python -m benchmarks.runs --data DIR [--only delta|scale]
"""

import argparse
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pandas as pd
import tomlkit
from tabulate import tabulate

from benchmarks.inputs import write_golden, write_messages
from benchmarks.memory import peak_megabytes
from benchmarks.peer_encoder import peer_seconds
from supportgate_dagster.defs.rebuild import rebuild
from supportgate_dagster.home.layout import Home
from supportgate_dagster.models.minilm import MiniLM

REPEATS = 5
Row = tuple[str, ...]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(*args: object) -> Cost:
    """Run Python with these arguments. A failed gate is a finished run."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([sys.executable, *map(str, args)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(seconds, peak_megabytes(usage))


def command(home: Path, *args: object) -> Cost:
    return measure("-m", "supportgate_dagster", *args, "--home", home)


def add(home: Path, name: str, history: Path, golden: Path, data: Path) -> None:
    intents = data / "airlines" / "intents.toml"
    command(home, "add", name, "--history", history, "--golden", golden, "--intents", intents)
    # So that every run goes on to its release, whatever the scores.
    gates = ("min_intent_macro_f1", "min_escalation_recall", "beat_baseline", "no_regression", "label_health")
    for gate in (*gates, "max_contradictions"):
        set_key(home / "brands" / name / "thresholds.toml", "gates", gate, gate not in gates and 1.0)


def set_key(path: Path, table: str, key: str, value: object) -> None:
    document = tomlkit.parse(path.read_text())
    document[table][key] = value
    path.write_text(tomlkit.dumps(document))


def embedded_texts(home: Path, scratch: Path) -> list[str]:
    """The texts that the next run would send through the encoder, found by running a copy of the home.

    That takes a process of its own, so that this one stays small: see `peak_megabytes`.
    """
    copy = Path(shutil.copytree(home, scratch / "copy"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        texts = pool.submit(_watch_encoder, copy).result()
    shutil.rmtree(copy)
    return texts


def _watch_encoder(home: Path) -> list[str]:
    texts, embed = [], MiniLM.embed
    with mock.patch.object(MiniLM, "embed", lambda model, batch: texts.extend(batch) or embed(model, batch)):
        rebuild(Home(home), "delta")
    return texts


def ratio(work: str, ours: float, peer: str, theirs: float, target: str) -> Row:
    return work, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{ours / theirs:.2f}", target


def delta(data: Path, scratch: Path) -> Iterator[Row]:
    home, history = scratch / "delta", scratch / "history.csv"
    whole = pd.read_csv(data / "airlines" / "delta_history.csv.gz")
    conversations = whole.conversation_id.drop_duplicates()
    whole[~whole.conversation_id.isin(conversations.tail(len(conversations) // 100))].to_csv(
        history, index=False
    )
    add(home, "delta", history, data / "airlines" / "delta_golden.csv", data)

    texts = embedded_texts(home, scratch)
    cold = command(home, "run").seconds
    yield ratio("Cold run", cold, f"sentence-transformers, {len(texts):,} texts", peer_seconds(texts), "1")

    whole.to_csv(history, index=False)
    new = embedded_texts(home, scratch)
    work = f"Night: {len(new):,} texts embedded, {len(set(new) & set(texts))} of them again"
    yield ratio(work, command(home, "run").seconds, "the cold run", cold, "0.25")

    imports, changed, idle = [], [], []
    for repeat in range(REPEATS):
        imports.append(measure("-c", "import dagster, pandas, duckdb").seconds)
        set_key(home / "brands" / "delta" / "thresholds.toml", "policy", "missed_cost", 3.0 + repeat)
        changed.append(command(home, "run").seconds)
        idle.append(command(home, "run").seconds)
    peer = "import dagster, pandas, duckdb", statistics.median(imports)
    yield ratio("Changed threshold", statistics.median(changed), *peer, "4")
    yield ratio("Nothing to do", statistics.median(idle), *peer, "2")


def cold_run(data: Path, scratch: Path, exchanges: int, labels: int, brands: int) -> Cost:
    home = Path(tempfile.mkdtemp(dir=scratch))
    for seed in range(brands):
        history = write_messages(data, home / f"history{seed}.csv", exchanges, seed)
        add(home, f"brand{seed}", history, write_golden(data, home / f"golden{seed}.csv", labels, seed), data)
    cost = command(home, "run")
    states = json.loads(
        subprocess.check_output(
            [sys.executable, "-m", "supportgate_dagster", "status", "--json", "--home", home]
        )
    )
    if any(state["state"] != "fresh" and state["asset"] != "release" for state in states):
        sys.exit(f"The run left something unbuilt: {states}")
    return cost


def scale(data: Path, scratch: Path) -> Iterator[Row]:
    small = {"exchanges": 4000, "labels": 300, "brands": 1}
    base = cold_run(data, scratch, **small)
    for grown, size in small.items():
        cost = cold_run(data, scratch, **small | {grown: 10 * size})
        work, peer = f"{grown.capitalize()}: {10 * size:,}", f"{grown}: {size:,}"
        yield ratio(work, cost.seconds, peer, base.seconds, "10")
        memory = f"{cost.megabytes:.0f} MB", "", f"{base.megabytes:.0f} MB"
        yield "  peak memory", *memory, f"{cost.megabytes / base.megabytes:.2f}", "10"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["delta", "scale"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = [part for part in (delta, scale) if options.only in (None, part.__name__)]
        rows = [row for part in parts for row in part(options.data.resolve(), Path(scratch))]
    print(tabulate(rows, ["Work", "Ours", "Peer", "Theirs", "Ratio", "At most"], disable_numparse=True))


if __name__ == "__main__":
    main()

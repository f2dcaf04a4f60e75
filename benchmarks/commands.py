"""Runs the command in a process of its own, and measures it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from benchmarks.memory import peak_megabytes

GATES = ("min_intent_macro_f1", "min_escalation_recall", "beat_baseline", "no_regression", "label_health")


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


def add(home: Path, name: str, **files: Path) -> None:
    """With the quality gates off, so that every run goes on to its release."""
    command(home, "add", name, *(part for option, path in files.items() for part in (f"--{option}", path)))
    for gate, value in (dict.fromkeys(GATES, False) | {"max_contradictions": 1.0}).items():
        set_key(home / "brands" / name / "thresholds.toml", "gates", gate, value)


def set_key(path: Path, table: str, key: str, value: object) -> None:
    document = tomlkit.parse(path.read_text())
    document[table][key] = value
    path.write_text(tomlkit.dumps(document))

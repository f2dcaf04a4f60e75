"""Runs that the console starts. Each is `supportgate run` in a child process, whose memory ends with it."""

import re
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from supportgate_dagster.home.layout import Home

BUILDING = re.compile(r": building (\w+)$")
KEPT_LINES = 200


@dataclass
class Run:
    process: subprocess.Popen[str]
    steps: int  # the assets that were due when it began
    started: float = field(default_factory=time.monotonic)
    building: list[str] = field(default_factory=list)
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=KEPT_LINES))
    exit_code: int | None = None

    def follow(self) -> None:
        with self.process:
            for line in self.process.stderr or ():
                self.lines.append(line.rstrip())
                self.building += BUILDING.findall(line.rstrip())
        self.exit_code = self.process.returncode

    def progress(self) -> dict[str, Any]:
        exit_code, lines, building = self.exit_code, list(self.lines), list(self.building)
        return {
            "exit_code": exit_code,
            "seconds": round(time.monotonic() - self.started),
            "step": len(building),
            "steps": max(self.steps, len(building)),
            "asset": building[-1] if building else None,
            "lines": lines,
            "errors": [line.removeprefix("error: ") for line in lines if line.startswith("error: ")],
        }


class Runs:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._latest: dict[str, Run] = {}
        self._starting = threading.Lock()

    def latest(self, brand: str) -> Run | None:
        return self._latest.get(brand)

    def start(self, brand: str, steps: int) -> Run:
        """A second request joins the run that is under way. One from a terminal is waited for by its lock."""
        with self._starting:
            if (run := self.latest(brand)) is None or run.exit_code is not None:
                process = subprocess.Popen(
                    [sys.executable, "-m", "supportgate_dagster", "run", brand, "--home", self._home.root],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    text=True,
                    errors="replace",
                )
                run = self._latest[brand] = Run(process, steps)
                threading.Thread(target=run.follow, daemon=True).start()
            return run

    def stop(self) -> None:
        """For when the server ends. The next run keeps what these had finished."""
        for run in self._latest.values():
            run.process.terminate()

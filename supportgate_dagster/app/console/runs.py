"""Runs that the console starts. Each is `supportgate run` in a child process, whose memory ends with it."""

import json
import re
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from supportgate_dagster.app.project.api import Project
from supportgate_dagster.core.errors import GateError
from supportgate_dagster.home.brand import Brand, Home

BUILDING = re.compile(r": building (\w+)$")
KEPT_LINES = 200
SPARE_SECONDS = 600  # after the last label or review; a waiting process holds about 300 MB


def outdated_assets(brand: Brand) -> list[dict[str, Any]]:
    """A build that its gates stopped has no release, and running it again would not change that."""
    states, passed = Project(brand.home).status(brand.name), brand.build.facts("gates").get("passed")
    return [
        state for state in states if state["state"] != "fresh" and (state["asset"] != "release" or passed)
    ]


@dataclass
class Run:
    process: subprocess.Popen[str]
    steps: int  # the assets that were due when it began
    is_automatic: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=time.monotonic)
    building: list[str] = field(default_factory=list)
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=KEPT_LINES))
    exit_code: int | None = None

    @property
    def has_failed(self) -> bool:
        """A gate that stops the release is a result, and no failure of the run."""
        return self.exit_code not in (None, 0, GateError.exit_code)

    def follow(self) -> None:
        with self.process:
            for line in self.process.stderr or ():
                self.lines.append(line.rstrip())
                self.building += BUILDING.findall(line.rstrip())
        self.exit_code = self.process.returncode

    def progress(self) -> dict[str, Any]:
        exit_code, lines, building = self.exit_code, list(self.lines), list(self.building)
        return {
            "id": self.id,
            "automatic": self.is_automatic,
            "exit_code": exit_code,
            "seconds": round(time.monotonic() - self.started),
            "step": len(building),
            "steps": max(self.steps, len(building)),
            "asset": building[-1] if building else None,
            "lines": lines,
            "errors": [line.removeprefix("error: ") for line in lines if line.startswith("error: ")],
        }


class Runs:
    def __init__(self, home: Home, keeps_spare: bool = False) -> None:
        self._home, self._keeps_spare = home, keeps_spare
        self._latest: dict[str, Run] = {}
        self._starting = threading.Lock()
        self._spare: subprocess.Popen[str] | None = None
        self._dismissal: threading.Timer | None = None

    def latest(self, brand: str) -> Run | None:
        return self._latest.get(brand)

    def prepare(self) -> None:
        """Somebody who labels or reviews will soon ask for a run, so one process does its imports now."""
        if not self._keeps_spare:
            return
        with self._starting:
            self._spare = self._spare or _child("supportgate_dagster.app.cli.waiting")
            if self._dismissal:
                self._dismissal.cancel()
            self._dismissal = threading.Timer(SPARE_SECONDS, self._dismiss)
            self._dismissal.daemon = True
            self._dismissal.start()

    def start(self, brand: str, steps: int, is_automatic: bool = False) -> Run:
        """A second request joins the run that is under way. One from a terminal is waited for by its lock."""
        with self._starting:
            if (run := self.latest(brand)) is None or run.exit_code is not None:
                arguments = ["run", brand, "--home", str(self._home.root)]
                process, self._spare = self._spare, None
                if process is None or not _tell(process, arguments):
                    process = _child("supportgate_dagster", *arguments)
                run = self._latest[brand] = Run(process, steps, is_automatic)
                threading.Thread(target=run.follow, daemon=True).start()
            return run

    def stop(self) -> None:
        """For when the server ends. The next run keeps what these had finished."""
        for run in self._latest.values():
            run.process.terminate()
        self._dismiss()

    def _dismiss(self) -> None:
        with self._starting:
            spare, self._spare = self._spare, None
        if spare:
            with spare:
                spare.terminate()


def _child(module: str, *arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdin=subprocess.DEVNULL if arguments else subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


def _tell(spare: subprocess.Popen[str], arguments: list[str]) -> bool:
    """False if it has died."""
    assert spare.stdin is not None
    try:
        with spare.stdin:
            print(json.dumps(arguments), file=spare.stdin)
    except OSError:
        spare.wait()
        return False
    return True

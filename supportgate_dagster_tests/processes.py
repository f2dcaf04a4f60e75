"""Runs the command as a process of its own, for tests that kill it or talk to it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

COMMAND = (sys.executable, "-m", "supportgate_dagster")
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def started(*args, command=COMMAND, **options):
    """On leaving, the process and its children are killed."""
    process = subprocess.Popen([*map(str, (*command, *args))], text=True, start_new_session=True, **options)
    with process:
        try:
            yield process
        finally:
            kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def finished(*args, command=COMMAND, **options):
    return subprocess.run(
        [*map(str, (*command, *args))], text=True, capture_output=True, timeout=900, **options
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(probe, seconds=180):
    """The first true value of `probe`, which may meanwhile fail to connect."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if value := probe():
                return value
        time.sleep(0.2)
    raise AssertionError("it never happened")


def post(url, body):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with _direct.open(request, timeout=60) as response:
        return json.load(response)


@contextmanager
def serving(root, brand, **options):
    """A function that asks `supportgate serve` to triage a message."""
    port = free_port()
    with started("serve", "--port", port, "--home", root, **options):

        def ask(text="How do I change the playback speed?"):
            return post(f"http://127.0.0.1:{port}/api/brands/{brand}/triage", {"text": text})

        eventually(ask)
        yield ask

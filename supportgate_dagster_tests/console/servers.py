"""The server as a test client and as a process, and the calls that a person's page makes."""

import os
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager

from fastapi.testclient import TestClient

from supportgate_dagster.app.console.server import create_app
from supportgate_dagster_tests.homes import BRAND

COMMAND = [sys.executable, "-m", "supportgate_dagster"]
API = f"/api/brands/{BRAND}"
CONSOLE = f"/console/brands/{BRAND}"


def client_of(home, **options):
    return TestClient(create_app(home, **options), base_url="http://127.0.0.1")


@contextmanager
def serving(home, auto_run=False, **environment):
    """`supportgate serve` on a free loopback port: its address and its process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        *COMMAND,
        "serve",
        "--home",
        home.root,
        "--port",
        str(port),
        "--auto-run" if auto_run else "--no-auto-run",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            assert f":{port}" in (line := process.stderr.readline()), line
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.kill()


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def next_message(client, queue, name, **more):
    return ok(client.post(f"{CONSOLE}/labels/next", json={"queue": queue, "name": name, **more}))["item"]


def label(client, queue, name, message, intent="other", should_escalate=False, entry=None):
    body = {
        "queue": queue,
        "name": name,
        "key": message["key"],
        "intent": intent,
        "entry": entry or uuid.uuid4().hex,
    }
    return client.post(f"{CONSOLE}/labels", json=body | {"should_escalate": should_escalate})


def save_policy(client, **changes):
    page = ok(client.get(f"{CONSOLE}/lab"))
    return client.post(
        f"{CONSOLE}/lab/save", json={"policy": page["policy"] | changes, "version": page["version"]}
    )


def add_unlabelled(home, count):
    with (home.brand_folder(BRAND) / "golden.csv").open("a", encoding="utf-8") as file:
        file.writelines(f"new{number},a new message {number}\n" for number in range(count))

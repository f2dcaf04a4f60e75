"""Concurrent clients against `supportgate serve`: errors, agreement with `triage`, latency and peak memory.

    python -m benchmarks.load --data DIR             builds Delta from the airline data in a temporary home
    python -m benchmarks.load --home DIR --brand B   uses a release that exists, and adds to its audit log

Each client sends the brand's labelled messages, one a request, over one loopback connection. It exits 1 on
any error or difference, or where the server's peak resident memory passes the limit.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path

from benchmarks.memory import peak_megabytes

COMMAND = [sys.executable, "-m", "supportgate_dagster"]
LIMIT_MB = 512
TIMEOUT_SECONDS = 300  # the first requests wait while the release loads
# What a person's browser asks of the same server meanwhile, since that takes memory too.
PAGES = ("overview", "scorecard", "try", "lab", "intents")


def supportgate(home: Path, *args: object, lines: str | None = None) -> str:
    command = [*COMMAND, *map(str, args), "--home", str(home)]
    return subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_delta(data: Path, home: Path) -> None:
    files = {"history": "delta_history.csv.gz", "golden": "delta_golden.csv", "intents": "intents.toml"}
    supportgate(
        home, "add", "delta", *(f"--{kind}={data / 'airlines' / name}" for kind, name in files.items())
    )
    # The API needs a release, and what is measured here is the server, not the agent.
    gates = ("min_intent_macro_f1", "min_escalation_recall", "beat_baseline", "label_health")
    settings = "[gates]\n" + "".join(f"{gate} = false\n" for gate in gates)
    (home / "brands" / "delta" / "thresholds.toml").write_text(settings)
    supportgate(home, "run", "delta")


def expected_answers(home: Path, brand: str) -> list[tuple[str, dict]]:
    """Each labelled message as a request, with the line that `triage` prints for it."""
    rows = map(
        json.loads, supportgate(home, "show", brand, "golden_set", "--format=jsonl").strip().split("\n")
    )
    requests = [json.dumps({"text": row["text"], "context": json.loads(row["context"])}) for row in rows]
    lines = supportgate(home, "triage", brand, "--input=-", lines="\n".join(requests)).splitlines()
    return list(zip(requests, map(json.loads, lines), strict=True))


def client(port: int, brand: str, cases: list[tuple[str, dict]], until: float) -> list[tuple[str, float]]:
    """Each request's outcome and seconds."""
    connection, results = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS), []
    for body, expected in cycle(cases):
        if (started := time.perf_counter()) > until:
            break
        try:
            connection.request(
                "POST", f"/api/brands/{brand}/triage", body, {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = json.loads(response.read())
            failed = response.status != 200 or answer["error"]
            outcome = "error" if failed else "same" if answer == answer | expected else "different"
        except (OSError, HTTPException, ValueError):
            outcome = "error"
            connection.close()
        results.append((outcome, time.perf_counter() - started))
    return results


def page_fails(port: int, brand: str, page: str) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    connection.request("GET", f"/console/brands/{brand}/{page}")
    return connection.getresponse().status != 200


def measure(home: Path, brand: str, clients: int, seconds: float) -> bool:
    cases = expected_answers(home, brand)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*COMMAND, "serve", "--home", str(home), "--port", str(port)]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        print(server.stderr.readline(), end="", file=sys.stderr)
        until = time.perf_counter() + seconds
        with ThreadPoolExecutor(clients) as pool:
            starts = [number * len(cases) // clients for number in range(clients)]
            running = [pool.submit(client, port, brand, cases[at:] + cases[:at], until) for at in starts]
            failed_pages = sum(page_fails(port, brand, page) for page in PAGES)
            results = [result for each in running for result in each.result()]
    finally:
        server.terminate()
        usage = os.wait4(server.pid, 0)[2]
    peak_mb = peak_megabytes(usage)
    counts = Counter(outcome for outcome, _ in results)
    errors = counts["error"] + failed_pages
    percentiles = statistics.quantiles([taken * 1000 for _, taken in results], n=100)
    print("| clients | requests | errors | differ from triage | a second | p50 ms | p95 ms | peak MB |")
    print("|---" * 8 + "|")
    print(
        f"| {clients} | {len(results):,} | {errors} | {counts['different']} | {len(results) / seconds:.0f} "
        f"| {percentiles[49]:.0f} | {percentiles[94]:.0f} | {peak_mb:.0f} |"
    )
    return not errors and not counts["different"] and peak_mb < LIMIT_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path)
    source.add_argument("--home", type=Path)
    parser.add_argument("--brand", default="delta")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.data:
            build_delta(args.data, Path(folder))
        sys.exit(0 if measure(args.home or Path(folder), args.brand, args.clients, args.seconds) else 1)


if __name__ == "__main__":
    main()

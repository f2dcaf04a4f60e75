"""Reads and edits a test's home as a user would."""

import json
import re

import tomlkit

from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.conftest import invoke

BRAND, OTHER = "lumora", "parcelwick"
MAIL = "fernhollow"
LOGGED = "tidewell"
DEMOS = [MAIL, BRAND, OTHER, LOGGED]


def set_key(home, brand, file, key, value):
    """Set a dotted key of one of the brand's TOML files."""
    path = home.brand_folder(brand) / file
    document = tomlkit.parse(path.read_text(encoding="utf-8") if path.exists() else "")
    *tables, last = key.split(".")
    table = document
    for name in tables:
        table = table.setdefault(name, {})
    table[last] = value
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def states(home, *brands):
    result = invoke("status", *brands, "--json", "--home", home.root)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def unfresh(home, brand):
    """Asset -> cause, for all that is not fresh."""
    return {row["asset"]: row["cause"] for row in states(home, brand) if row["state"] != "fresh"}


def run(home, *args):
    return invoke("run", *args, "--home", home.root)


def rows(home, brand, asset):
    result = invoke("show", brand, asset, "--format", "jsonl", "--home", home.root)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def metrics(home, brand):
    """All that two builds from the same files must agree on."""
    return [row for row in rows(home, brand, "bootstrap_metrics") if "latency" not in row["metric"]]


def built(result):
    """The assets that a run materialized."""
    return set(re.findall(r": building (\w+)$", result.stderr, re.MULTILINE))


def downstream(asset):
    """The asset and all that depends on it."""
    return {name for name in catalog() if asset in lineage(name)}


def release_id(home, brand):
    return Releases(home, brand).listing().current


def triage(home, brand, *requests, flags=()):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    result = invoke("triage", brand, "--input", "-", *flags, "--home", home.root, input=lines)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]

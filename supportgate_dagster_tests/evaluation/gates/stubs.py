"""Runs one gate on tables and facts that a test gives by asset name."""

from types import SimpleNamespace

from supportgate_dagster.core.settings.thresholds import GateSettings, Thresholds
from supportgate_dagster.evaluation.gates.gate import Measured, Released
from supportgate_dagster.evaluation.metrics import metric_table


def check(gate, settings=None, released=None, agent=None, metrics=None, **assets):
    assets["bootstrap_metrics"] = metric_table(("agent", *pair) for pair in (metrics or {}).items())
    build = SimpleNamespace(
        facts=lambda name: assets.get(name, {}), optional=assets.get, table=lambda name, **_: assets[name]
    )
    measured = Measured(build, Thresholds(gates=GateSettings(**settings or {})), released or Released())
    measured.agent, measured.messages = agent, assets.get("messages")
    return gate.check(measured)


def status_of(*args, **kwargs):
    return check(*args, **kwargs).status

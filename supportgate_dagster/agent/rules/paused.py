"""The rule of the off switch. Only a live agent fires it, so a pause changes no measurement."""

from dataclasses import replace

from supportgate_dagster.agent.rules.rule import Rule
from supportgate_dagster.agent.types import Prediction

PAUSED = Rule("paused", "message", "Sending is paused for the brand.")


def held_by_pause(prediction: Prediction) -> Prediction:
    findings = {PAUSED.name: (PAUSED.description,), **prediction.signals.findings}
    return replace(prediction, signals=replace(prediction.signals, findings=findings))

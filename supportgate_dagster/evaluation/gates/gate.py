"""What a gate is, what it may read, and the shape of its result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import lookup
from supportgate_dagster.evaluation.outcomes import Outcomes, scored_rows
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT

Status = Literal["passed", "failed", "not evaluated", "off"]


@dataclass(frozen=True)
class Result:
    status: Status
    detail: str  # a sentence, with the fix where one is needed
    value: float | None = None
    threshold: float | None = None
    warns_only: bool = False

    @property
    def is_met(self) -> bool:
        return self.status in ("passed", "off")


@dataclass(frozen=True)
class Released:
    """What the gates need to know of the current release."""

    predictions: pd.DataFrame | None = None  # held out when they were made
    exchanges: int | None = None
    damaged: bool = False

    def answers_to(self, golden: pd.DataFrame) -> pd.DataFrame:
        """Its answers to today's messages, under today's ids. An id counts only with the same text."""
        assert self.predictions is not None
        today, stored = golden[["id", "text", "context"]], self.predictions
        same = today.merge(stored.drop(columns="context"), on=["id", "text"])
        by_message = stored.drop(columns="id").drop_duplicates(["text", "context"])
        renumbered = today[~today.id.isin(same.id)].merge(by_message, on=["text", "context"])
        return pd.concat([same, renumbered]).drop(columns=["text", "context"])


class Measured:
    """A brand's build, its thresholds and its current release."""

    def __init__(self, build: Build, thresholds: Thresholds, released: Released) -> None:
        self.build, self.released = build, released
        self.settings, self.limit = thresholds.gates, thresholds.policy.max_unsafe_rate

    @property
    def has_labels(self) -> bool:
        return self.build.has("predictions") or bool(self.build.facts("systems"))

    def metric(self, name: str) -> Estimate:
        return lookup(self.build.table("bootstrap_metrics"), AGENT, name)

    @property
    def has_intent_labels(self) -> bool:
        return bool(self.build.facts("golden_set").get("intents_used"))

    @cached_property
    def scored(self) -> pd.DataFrame:
        return scored_rows(self.build)

    @cached_property
    def agent(self) -> Outcomes:
        intents = self.build.table("predictions", columns=["id", "intent"])
        return Outcomes.align(AGENT, self.scored, intents)


@dataclass(frozen=True)
class Gate:
    check: Callable[[Measured], Result]
    description: str
    blocking: bool = True  # False for a warning, which never stops a release
    uses_labels: bool = False  # its result is provisional when the labels are
    needs_labels: bool = True  # it is off for a brand that has none
    for_every_system: bool = False  # it is about the labels, so no system's figures hold without it
    needs_agent: bool = True  # unless it is for every system, it is off where we have built none

    @property
    def name(self) -> str:
        return self.check.__name__


def gate(description: str, **flags: bool) -> Callable[[Callable[[Measured], Result]], Gate]:
    """Makes a function a gate of the same name. The flags are those of `Gate`."""
    return lambda check: Gate(check, description, **flags)


SWITCHED_OFF = Result("off", "Switched off in thresholds.toml.")
NO_AGENT = Result("off", "It is about supportgate's own agent, and none was built.")
NO_LABELS = Result("off", "The brand has no labels.")
NO_INTENT_LABELS = Result("off", "No scored message is labelled with an intent.")
NO_HISTORY = Result("off", "The brand has no history.")
# The only way to be rid of a damaged release is to replace it, so this cannot block.
DAMAGED = Result(
    "not evaluated",
    "The current release is damaged, so there is nothing to compare with. A new release replaces it.",
    warns_only=True,
)


def some(names: Iterable[object], shown: int = 5) -> str:
    """The first few of a list, for a sentence."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:shown]) + (", ..." if len(listed) > shown else "")

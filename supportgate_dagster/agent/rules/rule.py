"""A rule: one reason to hand a message to a person, with the words that explain it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from supportgate_dagster.agent.types import Case, Signals

if TYPE_CHECKING:
    from supportgate_dagster.agent.policy import Policy
    from supportgate_dagster.agent.responder import Responder

State = Literal["go", "no-go", "off"]


@dataclass(frozen=True)
class Rule:
    """`find` reads the message and its draft, and may call a model; what it finds is stored with the
    prediction, and fires the rule. A rule with a threshold has `compare`, which reads stored signals only."""

    name: str
    about: Literal["message", "draft"]
    description: str  # completes "It fires when"
    find: Callable[[Case, "Responder"], Iterable[str | None]] = lambda _case, _responder: ()
    compare: Callable[[Signals, "Policy"], tuple[State, str]] | None = None

    def check(self, signals: Signals, policy: "Policy") -> tuple[State, str]:
        """Whether the message may go, and why."""
        if self.compare:
            return self.compare(signals, policy)
        found = signals.findings.get(self.name)
        return ("no-go", "; ".join(found)) if found else ("go", "Nothing was found.")

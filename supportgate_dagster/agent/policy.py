"""The rules that choose between sending a draft and handing the message to a person."""

from dataclasses import dataclass

from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.agent.types import Signals

BUILT_IN = frozenset(rule.name for rule in RULES)


@dataclass(frozen=True, slots=True)
class Decision:
    escalate: bool  # what the rules say, also in shadow mode
    send: bool
    rule: str | None
    fired: tuple[str, ...]
    earned: bool = False  # no rule fired, and the evidence allows sending such a message unattended


@dataclass(frozen=True)
class Policy:
    """Thresholds, resolved to numbers."""

    auto_send: bool
    min_similarity: float | None  # None: the evidence rule is off
    min_confidence: float
    max_risk: float | None  # None: no threshold could be certified, so every risk is too high
    replies: bool  # False for a brand that only routes
    earned: tuple[str, ...] = ()  # the scopes in which the evidence allows sending
    only_earned: bool = False  # auto_send is "earned"
    min_fit: float | None = None  # None: the fit rule is off
    past_replies: bool = True  # whether they may be sent, where the brand has approved answers
    classifies: bool = True  # False for a brand without intents, which has no confidence or risk

    def __post_init__(self) -> None:
        object.__setattr__(self, "earned", tuple(self.earned))  # JSON gives a list

    def decide(self, signals: Signals) -> Decision:
        """Every rule is checked, and one no-go is enough."""
        fired = (
            *(rule.name for rule in RULES if rule.check(signals, self)[0] == "no-go"),
            *(name for name in signals.findings if name not in BUILT_IN),
        )
        earned = not fired and not signals.scopes.isdisjoint(self.earned)
        send = self.auto_send and (earned if self.only_earned else not fired)
        return Decision(bool(fired), send, fired[0] if fired else None, fired, earned)

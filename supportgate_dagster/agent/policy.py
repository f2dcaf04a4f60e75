"""The rules that choose between sending a draft and handing the message to a person."""

from dataclasses import dataclass

from supportgate_dagster.agent.types import Signals

# Gravest first.
RULES = (
    "sensitive_content",
    "sensitive_intent",
    "model_error",
    "unsupported_claim",
    "unclassifiable",
    "high_risk",
    "low_confidence",
    "weak_evidence",
    "no_draft",
)


@dataclass(frozen=True, slots=True)
class Decision:
    escalate: bool  # what the rules say, also in shadow mode
    send: bool
    rule: str | None
    fired: tuple[str, ...]


@dataclass(frozen=True)
class Policy:
    """Thresholds, resolved to numbers."""

    auto_send: bool
    min_similarity: float | None  # None: the evidence rule is off
    min_confidence: float
    max_risk: float | None  # None: no threshold could be certified, so every risk is too high
    replies: bool  # False for a brand that only routes

    def decide(self, signals: Signals) -> Decision:
        """Poll every rule. One no-go is enough, and a signal that is missing counts against the message."""
        no_go = {
            "sensitive_content": bool(signals.sensitive_content),
            "sensitive_intent": signals.sensitive_intent,
            "model_error": signals.error is not None,
            "unsupported_claim": bool(signals.claims),
            "unclassifiable": signals.unclassifiable is not None,
            "high_risk": not _at_least(self.max_risk, signals.risk),
            "low_confidence": not _at_least(signals.confidence, self.min_confidence),
            "weak_evidence": self.min_similarity is not None
            and not _at_least(signals.similarity, self.min_similarity),
            "no_draft": self.replies and not signals.has_draft,
        }
        fired = tuple(rule for rule in RULES if no_go[rule])
        return Decision(bool(fired), self.auto_send and not fired, fired[0] if fired else None, fired)


def _at_least(value: float | None, floor: float | None) -> bool:
    return value is not None and floor is not None and value >= floor

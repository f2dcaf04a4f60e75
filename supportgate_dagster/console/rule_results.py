"""Puts a decision into words: what every rule said, with the signal that it read."""

from typing import Any

from supportgate_dagster.agent.policy import RULES, Policy
from supportgate_dagster.agent.types import Signals


def rule_results(policy: Policy, signals: Signals) -> dict[str, Any]:
    decision = policy.decide(signals)
    off = {"weak_evidence": policy.min_similarity is None, "no_draft": not policy.replies}
    details = _details(policy, signals)
    return {
        "escalate": decision.escalate,
        "send": decision.send,
        "rule": decision.rule,
        "rules": [
            {
                "name": rule,
                "state": "no-go" if rule in decision.fired else "off" if off.get(rule) else "go",
                "detail": details[rule],
            }
            for rule in RULES
        ],
    }


def _details(policy: Policy, signals: Signals) -> dict[str, str]:
    no_draft = "There is no draft." if policy.replies else "This brand only routes."
    return {
        "sensitive_content": _found(signals.sensitive_content, "No sensitive content was found."),
        "sensitive_intent": f"The intent is {'' if signals.sensitive_intent else 'not '}marked sensitive.",
        "model_error": signals.error or "No stage failed.",
        "unsupported_claim": _found(signals.claims, "No claim beyond the evidence was found."),
        "unclassifiable": _found([signals.unclassifiable or ""], "The message fits a known intent."),
        "high_risk": (
            "No threshold could be certified, so every risk is too high."
            if policy.max_risk is None
            else f"Risk {_figure(signals.risk)}; at most {policy.max_risk:.3f} may be sent."
        ),
        "low_confidence": f"Confidence {_figure(signals.confidence)}; it needs {policy.min_confidence:.3f}.",
        "weak_evidence": (
            "The history is too small to set a floor, or there is none."
            if policy.min_similarity is None
            else f"Similarity {_figure(signals.similarity)}; it needs {policy.min_similarity:.3f}."
        ),
        "no_draft": "There is a draft." if signals.has_draft else no_draft,
    }


def _found(kinds: tuple[str, ...] | list[str], otherwise: str) -> str:
    return f"Found: {'; '.join(kinds).replace('_', ' ')}" if any(kinds) else otherwise


def _figure(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.3f}"

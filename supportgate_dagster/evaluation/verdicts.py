"""Each system's verdict: whether it may send unattended, only with a person checking, or not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from supportgate_dagster.evaluation.evidence.assessment import Assessment, Terms, assess
from supportgate_dagster.evaluation.evidence.messages import traffic
from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.evaluation.gates.gate import Measured
from supportgate_dagster.evaluation.gates.systems import floors_missed
from supportgate_dagster.evaluation.policy.certificate import Certificate
from supportgate_dagster.labels.origin import RANDOM
from supportgate_dagster.systems.answers import AGENT

GO, WITH_REVIEW, NO_GO = "go", "with_review", "no_go"
SCOPE_COLUMNS = ["system", "scope", "language", "earned", "sent", "checked", "bad", "bound", "error_budget"]


def failures_of(system: str, gates: pd.DataFrame, measured: Measured) -> list[str]:
    """What makes a system `no_go`. For the agent, any gate; for another, the floors and the labels."""
    blocking = gates[gates.blocking & ~gates.status.isin(["passed", "off"])]
    if system != AGENT:
        blocking = blocking[blocking.gate.isin([gate.name for gate in GATES if gate.for_every_system])]
    failures = [f"{gate.gate} {gate.status}: {gate.detail}" for gate in blocking.itertuples()]
    return failures if system == AGENT else [*failures, *floors_missed(system, measured)]


def verdict_tables(
    messages: pd.DataFrame,
    terms: Terms,
    certificate: Certificate | None,
    failures: Mapping[str, Sequence[str]],
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """A row for each system in `messages`, and the parts `scopes` and `languages`."""
    verdicts, scopes, languages = [], [], []
    for name, own in messages.groupby("system", sort=False):
        system = str(name)
        found, failed = assess(own, terms, certificate if system == AGENT else None), failures.get(system, ())
        verdicts.append(_row(system, own, found, failed))
        for scope in found.scopes:
            earned, counts = scope.earned and not failed, asdict(scope.tally)
            named = {"system": system, "scope": ", ".join(scope.names), "language": scope.language}
            scopes.append(named | counts | {"earned": earned, "error_budget": scope.delta})
            if scope.language and scope.is_whole:
                languages.append(named | counts | {"verdict": _verdict(scope.earned, failed)})
    parts = {
        "scopes": pd.DataFrame(scopes, columns=SCOPE_COLUMNS).astype({"language": "string", "earned": bool}),
        "languages": pd.DataFrame(languages, columns=["system", "language", "verdict", *SCOPE_COLUMNS[4:8]]),
    }
    return pd.DataFrame(verdicts).astype({"bound": float, "automated": float}), parts


def _verdict(shown_safe: bool, failures: Sequence[str]) -> str:
    return NO_GO if failures else GO if shown_safe else WITH_REVIEW


def _row(
    system: str, messages: pd.DataFrame, found: Assessment, failures: Sequence[str]
) -> dict[str, object]:
    random = traffic(messages)
    checked = random[random.sent & random.checked]
    return {
        "system": system,
        "verdict": _verdict(found.shown_safe, failures),
        "reason": " ".join(failures) or found.reason,
        "evidence": found.reason,
        "next_step": found.next_step,
        "task": "reply" if messages.replies.any() else "route",
        "random": len(random),
        "known_random": bool((random.origin == RANDOM).any()),
        "automated": random.sent.mean() if len(random) else None,
        "checked": len(checked),
        "bad": int(checked.bad.sum()),
        "bound": found.bound,
    }

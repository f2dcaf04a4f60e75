"""Turns the words and percentiles of `[policy]` into the numbers that the rules use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.records import signals_of
from supportgate_dagster.core.settings.thresholds import PolicySettings
from supportgate_dagster.evaluation.policy.certificate import Certificate, RiskSample, certify
from supportgate_dagster.labels.unsafe import unsafe
from supportgate_dagster.store.files import fingerprint

MIN_REFERENCE_EXCHANGES = 100


@dataclass(frozen=True)
class Resolved:
    policy: Policy
    certificate: Certificate | None
    warnings: tuple[str, ...]


def resolve_policy(
    settings: PolicySettings,
    predictions: pd.DataFrame | None,
    golden: pd.DataFrame,
    index_facts: Mapping[str, Any],
    wrong_intent_is_unsafe: bool,
) -> Resolved:
    """`index_facts` is empty for a brand without history, and `predictions` None for one without labels."""
    min_similarity, warnings = _min_similarity(settings.min_similarity, index_facts)
    policy = Policy(
        settings.auto_send is True, min_similarity, settings.min_confidence, 1.0, bool(index_facts)
    )
    if not settings.auto_send:
        warnings += ("Shadow mode: decisions are recorded, and nothing is sent.",)
    if settings.max_risk != "certified":
        max_risk = cost_threshold(settings.missed_cost) if settings.max_risk == "cost" else settings.max_risk
        return Resolved(replace(policy, max_risk=float(max_risk)), None, warnings)

    reserve = _one_a_conversation(golden[(golden.role == "calibration") & golden.random])
    if reserve.empty:
        warnings += (
            "No labels are reserved for the certificate. Set calibration_share in brand.toml, "
            "or give randomly drawn rows the split 'calibration'.",
        )
    certificate = certify(
        outcomes(policy, predictions, reserve, wrong_intent_is_unsafe),
        outcomes(policy, predictions, golden[golden.role == "train"], wrong_intent_is_unsafe),
        settings.max_unsafe_rate,
    )
    return Resolved(replace(policy, max_risk=certificate.threshold), certificate, warnings)


def cost_threshold(missed_cost: float) -> float:
    """The risk at which sending and escalating cost the same on average."""
    return 1 / (1 + missed_cost)


def outcomes(
    policy: Policy, predictions: pd.DataFrame | None, golden: pd.DataFrame, wrong_intent_is_unsafe: bool
) -> RiskSample:
    """What these golden rows would meet under the policy, leaving the risk threshold open."""
    if predictions is None:
        return RiskSample(np.empty(0), np.empty(0, dtype=bool), np.empty(0, dtype=bool))
    golden = golden[golden.id.isin(predictions.id)]
    answered = predictions.set_index("id").loc[golden.id]
    other_rules = replace(policy, max_risk=1.0)
    return RiskSample(
        answered.risk.to_numpy(dtype=float),
        np.array([not other_rules.decide(signals).escalate for signals in signals_of(answered)], dtype=bool),
        unsafe(golden, answered.intent.tolist(), wrong_intent_is_unsafe),
    )


def _one_a_conversation(rows: pd.DataFrame) -> pd.DataFrame:
    """Messages of one conversation are not independent draws. A hash picks one, whatever its label."""
    order = np.argsort([fingerprint(id_) for id_ in rows.id], kind="stable")
    return rows.iloc[order].drop_duplicates("group")


def _min_similarity(setting: float | str, index: Mapping[str, Any]) -> tuple[float | None, tuple[str, ...]]:
    if not index:
        return None, ()
    if index["exchanges"] < MIN_REFERENCE_EXCHANGES or not index["similarity_percentiles"]:
        return None, (
            f"The evidence rule is off: it needs {MIN_REFERENCE_EXCHANGES} reference exchanges from several "
            f"conversations, and the index has {index['exchanges']}.",
        )
    return (index["similarity_percentiles"][int(setting[1:])] if isinstance(setting, str) else setting), ()

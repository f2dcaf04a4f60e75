"""Turns the words and percentiles of `[policy]` into the numbers that the rules use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.records import signals_of
from supportgate_dagster.core.settings.thresholds import PolicySettings
from supportgate_dagster.evaluation.evidence.assessment import Terms, assess
from supportgate_dagster.evaluation.evidence.messages import judge_messages, measured
from supportgate_dagster.evaluation.policy.certificate import (
    Certificate,
    RiskSample,
    certify,
    unless_contradicted,
)
from supportgate_dagster.labels.origin import PICKED, RANDOM
from supportgate_dagster.systems.answers import agent_answers

MIN_REFERENCE_EXCHANGES = 100


@dataclass(frozen=True)
class Resolved:
    policy: Policy
    certificate: Certificate | None
    warnings: tuple[str, ...]
    terms: Terms
    shown_safe: bool


def resolve_policy(
    settings: PolicySettings, index_facts: Mapping[str, Any], replies: bool, classifies: bool = True
) -> tuple[Policy, tuple[str, ...]]:
    """The policy before any label is read, and warnings. `index_facts` is empty without a history."""
    min_similarity, warnings = _min_similarity(settings.min_similarity, index_facts)
    if settings.auto_send is False:
        warnings += ("Shadow mode: this build records its decisions, and sends nothing.",)
    risks = {"cost": cost_threshold(settings.missed_cost), "certified": None}
    max_risk = risks[settings.max_risk] if isinstance(settings.max_risk, str) else settings.max_risk
    policy = Policy(bool(settings.auto_send), min_similarity, settings.min_confidence, max_risk, replies)
    return replace(
        policy,
        only_earned=settings.auto_send == "earned",
        min_fit=None if settings.min_fit is False else settings.min_fit,
        past_replies=settings.past_replies,
        classifies=classifies,
    ), warnings


def held_out_messages(
    policy: Policy, predictions: pd.DataFrame, golden: pd.DataFrame, reviews: pd.DataFrame, strict: bool
) -> pd.DataFrame:
    """`judge_messages` for the agent on every row, with `risk`. `sent` leaves the risk threshold open."""
    other_rules = replace(policy, max_risk=1.0)
    held = [other_rules.decide(signals).escalate for signals in signals_of(predictions)]
    answers = agent_answers(predictions, None).assign(escalate=held)
    rows = judge_messages(
        golden[golden.id.isin(predictions.id)], answers, reviews, strict, replies=policy.replies
    )
    return rows.assign(
        risk=rows.id.map(predictions.set_index("id").risk)
        .astype(float)
        .fillna(0 if not policy.classifies else np.nan)
    )


def with_evidence(
    policy: Policy, messages: pd.DataFrame | None, terms: Terms, warnings: tuple[str, ...]
) -> Resolved:
    """Certifies the risk threshold if it is open, and finds what the policy has earned. None: no labels."""
    certificate = None
    if policy.max_risk is None:
        certificate = _certificate(messages, terms.limit)
        policy = replace(policy, max_risk=certificate.threshold)
        if not certificate.rows:
            warnings += (
                "No labels are reserved for the certificate. Set calibration_share in brand.toml, "
                "or give randomly drawn rows the split 'calibration'.",
            )
    found = None
    if messages is not None:
        sent = messages.sent & (messages.risk <= (-1 if policy.max_risk is None else policy.max_risk))
        found = assess(measured(messages.assign(sent=sent)), terms, certificate)
    earned = found.earned if found else ()
    policy = replace(
        policy, earned=earned, auto_send=bool(earned) if policy.only_earned else policy.auto_send
    )
    return Resolved(policy, certificate, warnings, terms, bool(found and found.shown_safe))


def _certificate(messages: pd.DataFrame | None, limit: float) -> Certificate:
    """A reply that a review turned down counts as unsafe."""
    if messages is None:
        return certify(risk_sample(None), risk_sample(None), limit)
    messages = messages.assign(unsafe=messages.unsafe | messages.bad)
    drawn, reserved = messages.origin != PICKED, messages.role == "calibration"
    reserve = messages[drawn & reserved]
    issued = certify(risk_sample(reserve), risk_sample(messages[messages.role == "train"]), limit)
    # Rows of unknown origin may be easier than traffic, so the known ones are also heard alone.
    for others in (messages.origin == RANDOM, drawn & messages.scored):
        issued = unless_contradicted(issued, risk_sample(messages[others & ~reserved]))
    if not issued.certified or (reserve.origin == RANDOM).all():
        return replace(issued, random=True)
    doubt = "Their origin is unknown, so this holds for messages like them, and not for real traffic."
    return replace(issued, detail=f"{issued.detail} {doubt}")


def cost_threshold(missed_cost: float) -> float:
    """The risk at which sending and escalating cost the same on average."""
    return 1 / (1 + missed_cost)


def risk_sample(messages: pd.DataFrame | None) -> RiskSample:
    """From rows of `held_out_messages`."""
    kinds = {"risk": float, "sent": bool, "unsafe": bool, "conversation": object, "copy_of": object}
    if messages is None:
        return RiskSample(*(np.empty(0, kind) for kind in kinds.values()))
    return RiskSample(*(messages[name].to_numpy(kind) for name, kind in kinds.items()))


def _min_similarity(setting: float | str, index: Mapping[str, Any]) -> tuple[float | None, tuple[str, ...]]:
    if not index:
        return None, ()
    if index["exchanges"] < MIN_REFERENCE_EXCHANGES or not index["similarity_percentiles"]:
        return None, (
            f"The evidence rule is off: it needs {MIN_REFERENCE_EXCHANGES} reference exchanges from several "
            f"conversations, and the index has {index['exchanges']}.",
        )
    return (index["similarity_percentiles"][int(setting[1:])] if isinstance(setting, str) else setting), ()

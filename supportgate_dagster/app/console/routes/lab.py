"""The policy lab: what other thresholds would do to the labelled messages, by the assets' own code."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pandas as pd
from fastapi import APIRouter

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.app.console import schemas
from supportgate_dagster.app.console.agents import NotReadyError
from supportgate_dagster.app.console.context import TheBrand, TheService
from supportgate_dagster.app.console.routes.api import given_case
from supportgate_dagster.app.console.routes.trying import rule_results, sample_messages
from supportgate_dagster.app.console.runs import outdated_assets
from supportgate_dagster.core.settings.thresholds import PolicySettings
from supportgate_dagster.evaluation.gates.quality import floor
from supportgate_dagster.evaluation.gates.regression import FIX, harm
from supportgate_dagster.evaluation.metrics import share
from supportgate_dagster.evaluation.outcomes import Outcomes
from supportgate_dagster.evaluation.policy.decisions import decide_all, mistakes, rule_counts
from supportgate_dagster.evaluation.policy.thresholds import (
    Resolved,
    certified,
    held_out_messages,
    resolve_policy,
)
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import save_policy, version_of
from supportgate_dagster.live.release.current import read_released
from supportgate_dagster.live.release.pause import pause
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.live.release.state import live_state
from supportgate_dagster.report.page.index import refresh_index
from supportgate_dagster.systems.answers import AGENT, agent_answers

router = APIRouter(prefix="/lab")


@dataclass(frozen=True)
class Lab:
    brand: Brand
    golden: pd.DataFrame
    predictions: pd.DataFrame | None
    index_facts: dict[str, Any]
    examples: pd.DataFrame
    built: Policy  # the latest build's

    @classmethod
    def open(cls, brand: Brand) -> Self:
        build = brand.build
        if not build.has("policy"):
            raise NotReadyError(
                f"{brand.name} has no agent yet. Name its intents and label some messages, "
                f"then build one with `supportgate run {brand.name}`."
            )
        golden, predictions = build.table("golden_set"), build.optional("predictions")
        built = Policy(**build.facts("policy")["policy"])
        return cls(brand, golden, predictions, build.facts("vector_index"), build.table("lessons"), built)

    @property
    def wrong_intent_is_unsafe(self) -> bool:
        return self.brand.settings.agent.wrong_intent_is_unsafe

    def resolve(self, settings: PolicySettings) -> Resolved:
        policy, warnings = resolve_policy(
            settings, self.index_facts, self.examples, self.built.replies, self.built.classifies
        )
        messages = None
        if policy.max_risk is None and self.predictions is not None:  # for the certificate
            messages = held_out_messages(policy, self.predictions, self.golden, self.wrong_intent_is_unsafe)
        return certified(policy, messages, settings.max_unsafe_rate, warnings)

    def preview(self, settings: PolicySettings, random_only: bool) -> dict[str, Any]:
        resolved = self.resolve(settings)
        # Moving a slider is choosing, and nothing may be chosen on calibration or test rows.
        golden = self.golden[(self.golden.role == "train") & (self.golden.random | (not random_only))]
        if self.predictions is None or not golden.id.isin(self.predictions.id).any():
            return asdict(resolved) | {"outcome": None, "gates": self._failing_gates(resolved, None)}
        predictions = self.predictions[self.predictions.id.isin(golden.id)]
        decisions = decide_all(resolved.policy, predictions, golden, self.wrong_intent_is_unsafe)
        answers = agent_answers(predictions, decisions)
        own = Outcomes.align(AGENT, golden, answers, self.wrong_intent_is_unsafe)
        outcome = {
            "messages": len(decisions),
            "held_out": int((self.golden.role != "train").sum()),
            **{metric: share(own, metric, own.decided)._asdict() for metric in ("auto_rate", "unsafe_rate")},
            **mistakes(decisions, settings.missed_cost),
            "rules": rule_counts(decisions).to_dict("records"),
        }
        regression = self._regression(decisions.merge(predictions), own.golden, settings.max_unsafe_rate)
        return asdict(resolved) | {
            "outcome": outcome,
            "gates": self._failing_gates(resolved, own) + regression,
        }

    def _regression(self, decided: pd.DataFrame, golden: pd.DataFrame, limit: float) -> list[str]:
        """Whether these thresholds let more unsafe replies through than the release does."""
        released = read_released(Releases(self.brand.home, self.brand.name))
        if not self.brand.thresholds.gates.no_regression or released.predictions is None:
            return []
        answers = released.answers_to(golden[golden.id.isin(decided.id)])
        if "escalate" not in answers:  # older releases kept no decisions
            return []
        failure = harm(decided, answers, golden, self.wrong_intent_is_unsafe, limit)
        if failure is None:
            return []
        why = failure.detail.removesuffix(FIX).strip()
        return [f"The gate `no_regression` would fail on these messages. {why}"]

    def _failing_gates(self, resolved: Resolved, own: Outcomes | None) -> list[str]:
        """The blocking gates that these thresholds would break, judged on the training rows alone."""
        failing, gates = [], self.brand.thresholds.gates
        if gates.certificate and resolved.certificate and resolved.policy.max_risk is None:
            failing.append("The gate `certificate` would fail: no threshold can be certified.")
        if own is not None:
            result = floor(share(own, "escalation_recall", own.decided), "escalation_recall", gates)
            if result.status == "failed":
                failing.append(
                    f"The gate `min_escalation_recall` would fail on these messages. {result.detail}"
                )
        return failing


class Preview(schemas.Body):
    policy: PolicySettings
    random_only: bool = False


class WhatIf(schemas.DecideRequest):
    policy: PolicySettings
    similarity: float | None
    fit: schemas.Probability | None = None
    approved: bool = False  # the draft is from an approved answer


class Save(schemas.Body):
    policy: PolicySettings
    version: schemas.Name


@router.get("")
def lab_page(brand: TheBrand, service: TheService) -> dict[str, Any]:
    agent = service.agents.candidate(brand.name).agent
    causes = {state["asset"]: state["cause"] for state in outdated_assets(brand)}
    return {
        "policy": brand.thresholds.policy,
        "version": version_of(brand.thresholds.policy),
        "stale": causes.get("predictions"),
        "intents": sorted(agent.responder.taxonomy),
        "replies": agent.policy.replies,
        "samples": sample_messages(brand),
    }


@router.post("/preview")
def preview(body: Preview, brand: TheBrand) -> dict[str, Any]:
    found = Lab.open(brand).preview(body.policy, body.random_only)
    return found | {"sending": _sending(brand, body.policy, found["gates"])}


def _sending(brand: Brand, policy: PolicySettings, failing_gates: list[str]) -> str:
    """What becomes of the replies that the rules pass: `sent`, or why they are not."""
    if not policy.auto_send:
        return "shadow_mode"
    if failing_gates:
        return "failed_gate"
    if policy.auto_send == "always":
        return "sent"
    live = live_state(brand.home, brand.name)
    is_unchanged = live.is_latest_build and policy == brand.thresholds.policy
    return "sent" if live.is_earned and is_unchanged else "no_go_yet"


@router.post("/signals")
def signals(body: schemas.MessageRequest, brand: TheBrand, service: TheService) -> dict[str, Any]:
    """What the latest build makes of a message, as the start for overriding it."""
    [answer] = service.agents.candidate(brand.name).agent.answer([body.message()])
    found = answer.prediction.signals
    return answer.to_json() | {
        "similarity": found.similarity,
        "approved": found.answer_id is not None,
        "unclassifiable": found.found("unclassifiable"),
    }


@router.post("/rules")
def rules(body: WhatIf, brand: TheBrand, service: TheService) -> dict[str, Any]:
    agent = service.agents.candidate(brand.name).agent
    agent.find_answers([case := given_case(agent, body)])
    found = agent.decide([case])[0].prediction.signals
    return rule_results(
        agent.responder.rules,
        Lab.open(brand).resolve(body.policy).policy,
        replace(
            found, similarity=body.similarity, fit=body.fit, answer_id="given" if body.approved else None
        ),
    )


@router.post("/save")
def save(body: Save, brand: TheBrand) -> dict[str, Any]:
    try:
        save_policy(brand, body.policy, body.version)
    except Exception:
        if body.policy.auto_send is False:  # whoever chose to stop sending must not be left sending
            reason = "Shadow mode was chosen in the policy lab, and could not be saved."
            pause(brand.home, brand.name, reason, by="the policy lab", automatic=True)
        raise
    finally:
        refresh_index(brand.home)
    return {"policy": body.policy, "version": version_of(body.policy)}

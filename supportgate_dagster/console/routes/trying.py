"""The routes of Try it and of the policy lab."""

import json
from dataclasses import replace
from typing import Any

from fastapi import APIRouter

from supportgate_dagster.console import schemas
from supportgate_dagster.console.context import TheBrand, TheService, build_of
from supportgate_dagster.console.lab import Lab
from supportgate_dagster.console.routes.api import given_case, record
from supportgate_dagster.console.rule_results import rule_results
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.settings.thresholds import PolicySettings
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import save_policy

SAMPLES = 6
LIKELY_INTENTS = 3

router = APIRouter()


class Preview(schemas.Body):
    policy: PolicySettings
    random_only: bool = False


class WhatIf(schemas.DecideRequest):
    policy: PolicySettings
    similarity: float | None


class PolicyChanges(schemas.Body):
    changes: dict[schemas.Name, bool | float | schemas.Name]


@router.get("/try")
def try_page(brand: TheBrand, service: TheService) -> dict[str, Any]:
    loaded = service.agents.release_or_candidate(brand.name)
    return {"source": loaded.source, "id": loaded.id, "samples": _samples(brand)}


@router.post("/try")
def try_message(body: schemas.MessageRequest, brand: TheBrand, service: TheService) -> dict[str, Any]:
    loaded = service.agents.release_or_candidate(brand.name)
    [answer] = loaded.agent.answer([body.message()])
    prediction = answer.prediction
    probabilities = prediction.classification.probabilities if prediction.classification else ()
    likely = sorted(
        zip(loaded.agent.classifier.classes_, probabilities, strict=False), key=lambda pair: -pair[1]
    )
    return {
        "source": loaded.source,
        "id": loaded.id,
        "answer": record([answer], loaded, brand.name, "console", service)[0],
        "likely": likely[:LIKELY_INTENTS],
        "replies": loaded.agent.policy.replies,
        "milliseconds": {stage: seconds * 1000 for stage, seconds in prediction.seconds.items()},
        "decision": rule_results(loaded.agent.responder.rules, loaded.agent.policy, prediction.signals),
    }


@router.get("/lab")
def lab_page(brand: TheBrand, service: TheService) -> dict[str, Any]:
    agent = service.agents.candidate(brand.name).agent
    return {
        "policy": brand.thresholds.policy,
        "intents": sorted(agent.responder.taxonomy),
        "replies": agent.policy.replies,
        "samples": _samples(brand),
    }


@router.post("/lab/preview")
def preview(body: Preview, brand: TheBrand) -> dict[str, Any]:
    return Lab.open(brand).preview(body.policy, body.random_only)


@router.post("/lab/signals")
def signals(body: schemas.MessageRequest, brand: TheBrand, service: TheService) -> dict[str, Any]:
    """What the latest build makes of a message, as the start for overriding it."""
    [answer] = service.agents.candidate(brand.name).agent.answer([body.message()])
    found = answer.prediction.signals
    return answer.to_json() | {
        "similarity": found.similarity,
        "unclassifiable": found.found("unclassifiable"),
    }


@router.post("/lab/rules")
def rules(body: WhatIf, brand: TheBrand, service: TheService) -> dict[str, Any]:
    agent = service.agents.candidate(brand.name).agent
    found = agent.responder.guard(given_case(agent, body)).signals
    return rule_results(
        agent.responder.rules,
        Lab.open(brand).resolve(body.policy).policy,
        replace(found, similarity=body.similarity),
    )


@router.post("/lab/save")
def save(body: PolicyChanges, brand: TheBrand) -> PolicySettings:
    return save_policy(brand, body.changes)


def _samples(brand: Brand) -> list[dict[str, Any]]:
    """Labelled messages that are held out of nothing. They are a convenience, so a damaged table has none."""
    try:
        golden = build_of(brand).table("golden_set", columns=["text", "context", "intent", "role"])
    except (SupportgateError, OSError, ValueError):
        return []
    varied = golden[golden.role == "train"].sample(frac=1, random_state=0).drop_duplicates("intent")
    return [{"text": row.text, "context": json.loads(row.context)} for row in varied[:SAMPLES].itertuples()]

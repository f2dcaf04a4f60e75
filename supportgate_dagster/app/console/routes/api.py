"""The public API. It answers with a brand's release, never with a build that the gates stopped."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.security import HTTPBearer

from supportgate_dagster.agent.agent import Agent, Answer
from supportgate_dagster.agent.guards.reading import kind_of
from supportgate_dagster.agent.types import Case, Classification, Draft
from supportgate_dagster.app.console import schemas
from supportgate_dagster.app.console.agents import LoadedAgent
from supportgate_dagster.app.console.context import Service, TheBrand, TheService
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Turn
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.live.release.audit import Source
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.trials.spot_checks import draw_live

ERRORS = {
    401: "The server has a token, and the request lacks it.",
    403: "The token is not one that may do this.",
    404: "No such brand.",
    409: "The brand has no release.",
    413: "The body is too large.",
    422: "The body is not as described.",
    503: "The release cannot be read.",
}

health_router = APIRouter(tags=["Server"])
router = APIRouter(
    prefix="/api/brands",
    # AccessControl checks the token. This only puts it in the documentation.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={code: {"model": schemas.ErrorBody, "description": text} for code, text in ERRORS.items()},
)


@router.post("/{brand}/triage", tags=["Triage"])
def triage(body: schemas.TriageRequest, brand: TheBrand, service: TheService) -> schemas.Triage:
    """Classify, retrieve, draft and decide. The decision goes into the audit log."""
    return _triage([body], brand.name, service)[0]


@router.post("/{brand}/triage/batch", tags=["Triage"])
def triage_batch(body: schemas.BatchRequest, brand: TheBrand, service: TheService) -> schemas.Batch:
    """The same for several messages. A message's answer does not depend on its batch."""
    for number, each in enumerate(body.messages):
        each.message(f"messages.{number}.")  # so that a refusal says which
    return schemas.Batch(answers=_triage(body.messages, brand.name, service))


@router.post("/{brand}/classify", tags=["Stages"])
def classify(body: schemas.MessageRequest, brand: TheBrand, service: TheService) -> schemas.Classified:
    """The intent, its confidence, and the risk of answering without a person."""
    release, case = service.agents.release(brand.name), Case(body.message())
    release.agent.classify([case])
    if (classification := case.classification) is None:
        return schemas.Classified(error=case.error, release=release.id)
    foreign = release.agent.responder.guards.unread_languages(case.message)
    return schemas.Classified(
        intent=classification.intent,
        confidence=classification.confidence,
        risk=classification.risk,
        probabilities=dict(
            zip(sorted(release.agent.responder.taxonomy), classification.probabilities, strict=True)
        ),
        unclassifiable=next(map(kind_of, foreign), classification.unclassifiable),
        error=classification.error,
        release=release.id,
    )


@router.post("/{brand}/retrieve", tags=["Stages"])
def retrieve(body: schemas.MessageRequest, brand: TheBrand, service: TheService) -> schemas.Retrieved:
    """The closest past exchanges. The search favours the message's intent, so it is classified first."""
    release, case = service.agents.release(brand.name), Case(body.message())
    release.agent.classify([case])
    release.agent.retrieve([case])
    evidence = [schemas.Exchange(**asdict(exchange)) for exchange in case.evidence]
    return schemas.Retrieved(evidence=evidence, error=case.error, release=release.id)


@router.post("/{brand}/draft", tags=["Stages"])
def draft(body: schemas.DraftRequest, brand: TheBrand, service: TheService) -> schemas.Drafted:
    """A reply from the given intent and evidence. No rule has seen it: `decide` before you send it."""
    release = service.agents.release(brand.name)
    # Drafting reads nothing of a classification but its intent.
    classification = Classification(_known_intent(release.agent, body.intent), 1.0, 0.0, ())
    evidence = [exchange.evidence(release.agent.responder.index) for exchange in body.evidence]
    case = Case(body.message(), classification, evidence)
    release.agent.find_answers([case])
    release.agent.draft([case])
    written = case.draft or Draft(None)
    return schemas.Drafted(
        draft=written.text, cites=list(written.cites), error=case.error, release=release.id
    )


@router.post("/{brand}/decide", tags=["Stages"])
def decide(body: schemas.DecideRequest, brand: TheBrand, service: TheService) -> schemas.Triage:
    """Run the guards and every rule on what the earlier stages gave. No language model is called."""
    release = service.agents.release(brand.name)
    case = given_case(release.agent, body)
    release.agent.find_answers([case])
    answers = release.agent.decide([case])
    return schemas.Triage(**record(answers, release, brand.name, "decide", service)[0])


@router.get("", tags=["Server"])
def brands(service: TheService) -> list[schemas.BrandRelease]:
    """Each brand, and the release that answers for it."""
    found = []
    for name in service.home.brand_names():
        try:
            current = Releases(service.home, name).listing().current
            found.append(schemas.BrandRelease(brand=name, release=current))
        except SupportgateError as error:
            found.append(schemas.BrandRelease(brand=name, release=None, error=str(error)))
    return found


@health_router.get("/health")
async def health(service: TheService) -> schemas.Health:
    """Needs no token, and answers at once however busy the models are."""
    return schemas.Health(status="degraded" if service.audit.failing else "ok")


def given_case(agent: Agent, body: schemas.DecideRequest) -> Case:
    intent = _known_intent(agent, body.intent)
    classification = Classification(intent, body.confidence, body.risk, (), body.unclassifiable)
    evidence = [exchange.evidence(agent.responder.index) for exchange in body.evidence]
    return Case(body.message(), classification, evidence, Draft(body.draft, source="given"), body.error)


def record(
    answers: Sequence[Answer], loaded: LoadedAgent, brand: str, source: Source, service: Service
) -> list[dict[str, Any]]:
    """The answers as JSON, once they are in the audit log."""
    lines = [answer.to_json() | {loaded.source: loaded.id} for answer in answers]
    entries = []
    for line, message in zip(lines, (answer.prediction.message for answer in answers), strict=True):
        # The log has ids of its own, and keeps the text that was read: no signature, and no markup.
        entry = line | {"text": message.text, "context": [_logged(turn) for turn in message.context]}
        entries.append({"message_id": entry.pop("id", None), "sender": message.arrived.sender, **entry})
    ids = service.audit.record(brand, source, entries)
    if source == "triage":
        by_review_id = {f"live-{id_}": each for id_, each in zip(ids, entries, strict=True)}
        draw_live(service.home.brand(brand), by_review_id)
    if source != "console":
        service.metrics.count(brand, lines)
    return lines


def _logged(turn: Turn) -> dict[str, Any]:
    """A tool may return a whole record of a customer's, so its call is masked, and cut short."""

    def masked(text: str) -> str:
        return mask(text[:MAX_MESSAGE_CHARS])

    calls = (
        replace(call, arguments=masked(call.arguments), result=call.result and masked(call.result))
        for call in turn.calls
    )
    return replace(turn, calls=tuple(calls)).to_json()


def _triage(requests: Sequence[schemas.TriageRequest], brand: str, service: Service) -> list[schemas.Triage]:
    with service.metrics.triage_seconds.labels(brand).time():
        release = service.agents.release(brand)
        answers = release.agent.answer(
            [each.message() for each in requests], [each.given() for each in requests]
        )
    return [schemas.Triage(**line) for line in record(answers, release, brand, "triage", service)]


def _known_intent(agent: Agent, intent: str) -> str:
    if intent not in agent.responder.taxonomy:
        raise HTTPException(422, f"intent: choose one of {', '.join(sorted(agent.responder.taxonomy))}.")
    return intent

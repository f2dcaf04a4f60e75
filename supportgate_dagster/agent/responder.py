"""The stages after classification: retrieve, draft and guard. Evaluation and live triage both run these."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.guards.sensitive import sensitive_content
from supportgate_dagster.agent.replies.drafting import Drafter
from supportgate_dagster.agent.types import Classification, Draft, Evidence, Prediction, Signals
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.models.roles import Models

if TYPE_CHECKING:
    from supportgate_dagster.knowledge.index import Index

Affinity = Callable[[NDArray[Any]], NDArray[Any]]


@dataclass
class Case:
    """A message on its way through the stages."""

    message: Message
    classification: Classification | None = None
    evidence: Sequence[Evidence] = ()
    draft: Draft | None = None  # set beforehand, it is checked instead of written
    error: str | None = None
    classify_seconds: float = 0.0
    retrieve_seconds: float = 0.0
    draft_seconds: float = 0.0


@dataclass
class Responder:
    taxonomy: Taxonomy
    settings: AgentSettings
    models: Models
    index: "Index | None"  # None for a brand that only routes

    def retrieve(self, case: Case, affinity: Affinity) -> None:
        if self.index is None or case.classification is None:
            return
        started = time.perf_counter()
        probabilities = np.array([case.classification.probabilities])
        [case.evidence] = self.index.search(
            [case.message], self.models.encoder, self.settings.top_k, probabilities, affinity
        )
        case.retrieve_seconds = time.perf_counter() - started

    def draft(self, cases: Sequence[Case]) -> None:
        waiting = [
            (case, case.classification) for case in cases if case.classification and case.draft is None
        ]
        if self.index is None or not waiting:
            return
        started = time.perf_counter()
        drafter = Drafter(self.models.chat("drafter"), self.settings.max_reply_chars, self.index.vocabulary)
        drafts = drafter.draft_all(
            [case.message for case, _ in waiting],
            [classification.intent for _, classification in waiting],
            [list(case.evidence) for case, _ in waiting],
        )
        share = (time.perf_counter() - started) / len(waiting)
        for (case, _), draft in zip(waiting, drafts, strict=True):
            if isinstance(draft, Draft):
                # A language model's answer carries the time of its real call, even from the cache.
                case.draft, case.draft_seconds = draft, draft.usage.seconds or share
            else:
                case.error, case.draft_seconds = str(draft), share

    def guard(self, case: Case) -> Prediction:
        started = time.perf_counter()
        classification, draft = case.classification, case.draft or Draft(None)
        text = (draft.text or "").strip()
        signals = Signals(
            confidence=classification.confidence if classification else None,
            risk=classification.risk if classification else None,
            similarity=max((evidence.similarity for evidence in case.evidence), default=None),
            sensitive_intent=classification is not None and self.taxonomy[classification.intent].sensitive,
            sensitive_content=sensitive_content(case.message, self.settings.sensitive_terms),
            unclassifiable=classification.unclassifiable if classification else None,
            has_draft=bool(text),
            claims=unsupported_claims(text, case.evidence) if text else (),
            error=case.error or (classification.error if classification else None),
        )
        seconds = {
            "classify": case.classify_seconds,
            "retrieve": case.retrieve_seconds,
            "draft": case.draft_seconds,
            "guard": time.perf_counter() - started,
        }
        return Prediction(case.message, classification, tuple(case.evidence), draft, signals, seconds)

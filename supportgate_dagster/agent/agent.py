"""A whole agent, answering live messages. A stage that fails hands its messages to a person."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.agent.policy import Decision, Policy
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.rules.paused import held_by_pause
from supportgate_dagster.agent.types import Case, Draft, Prediction
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message

Stage = Callable[[Sequence[Case]], None]


@dataclass(frozen=True)
class Answer:
    prediction: Prediction
    decision: Decision

    def to_json(self) -> dict[str, Any]:
        prediction, signals = self.prediction, self.prediction.signals
        arrived = prediction.message.arrived
        return {
            **({} if arrived.id is None else {"id": arrived.id}),
            "text": arrived.as_sent,
            "own_text": arrived.own_text,
            "intent": prediction.classification.intent if prediction.classification else None,
            "confidence": signals.confidence,
            "risk": signals.risk,
            "evidence": [asdict(evidence) for evidence in prediction.evidence],
            "draft": prediction.draft.text,
            "source": prediction.source,
            "answer_id": prediction.answer_id,
            "answers": prediction.closest_answers,
            "fit": signals.fit,
            # Callers send whatever is not escalated, so shadow mode escalates everything.
            "escalate": not self.decision.send,
            "rule": self.decision.rule,
            "fired": list(self.decision.fired),
            "reasons": {rule: list(found) for rule, found in signals.findings.items()},
            "language": signals.language,
            "would_send": not self.decision.escalate,
            "earned": self.decision.earned,
            "cites": list(prediction.draft.cites),
            "error": signals.found("model_error"),
        }


@dataclass(frozen=True)
class Agent:
    classifier: Classifier | None  # None for a brand without intents
    responder: Responder
    policy: Policy
    is_paused: Callable[[], bool] = lambda: False  # asked at each decision, after any slow model has answered

    def answer(self, messages: Sequence[Message], drafts: Sequence[str | None] | None = None) -> list[Answer]:
        """A draft that is given is checked instead of written."""
        given = drafts or [None] * len(messages)
        cases = [
            Case(message, draft=None if draft is None else Draft(draft, source="given"))
            for message, draft in zip(messages, given, strict=True)
        ]
        self.classify(cases)
        self.retrieve(cases)
        self.draft(cases)
        return self.decide(cases)

    def classify(self, cases: Sequence[Case]) -> None:
        _attempt(self._classify, cases)

    def retrieve(self, cases: Sequence[Case]) -> None:
        _attempt(self._retrieve, cases)
        self.find_answers(cases)

    def find_answers(self, cases: Sequence[Case]) -> None:
        _attempt(self._find_answers, cases)

    def draft(self, cases: Sequence[Case]) -> None:
        _attempt(self.responder.draft, cases)

    def guard(self, case: Case) -> Prediction:
        return self.responder.guard(case, self.classifier.affinity if self.classifier else None)

    def decide(self, cases: Sequence[Case]) -> list[Answer]:
        _attempt(self._measure, cases)
        predictions = [self.guard(case) for case in cases]
        if self.is_paused():
            predictions = [held_by_pause(prediction) for prediction in predictions]
        return [Answer(prediction, self.policy.decide(prediction.signals)) for prediction in predictions]

    def _classify(self, cases: Sequence[Case]) -> None:
        if self.classifier is None:
            return
        started = time.perf_counter()
        classified = self.classifier.classify([case.message for case in cases])
        share = (time.perf_counter() - started) / len(cases)
        for case, classification in zip(cases, classified, strict=True):
            case.classification, case.classify_seconds = classification, share

    def _retrieve(self, cases: Sequence[Case]) -> None:
        for case in cases:
            if self.classifier:
                self.responder.retrieve(case, self.classifier.affinity)

    def _find_answers(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self.responder.retrieve_answers(case)

    def _measure(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self.responder.measure(case)


def _attempt(stage: Stage, cases: Sequence[Case]) -> None:
    if not cases:
        return
    try:
        stage(cases)
    except SupportgateError as error:
        # A model that is down is down for all of them, and asking again would wait out every timeout.
        for case in cases:
            case.error = str(error)
    except Exception as error:
        if len(cases) == 1:
            cases[0].error = f"{type(error).__name__}: {error}"
        else:
            for case in cases:  # one odd message must not decide for its batch
                _attempt(stage, [case])

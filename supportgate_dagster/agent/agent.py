"""A whole agent, answering live messages. A stage that fails hands its messages to a person."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from supportgate_dagster.agent.guards.second_opinion import ask_judge, is_worth_asking
from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.agent.policy import SENDS_NOTHING, Decision, Policy
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.rules import held_by_pause
from supportgate_dagster.agent.types import Case, Draft, Prediction, Signals, Withdrawn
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
            "answer_id": signals.answer_id,
            "answers": prediction.closest_answers,
            "fit": signals.fit,
            "support": signals.support,
            "unsupported": [asdict(each) for each in prediction.unsupported],
            # Callers send whatever is not escalated, so a reply without a permit is escalated too.
            "escalate": not self.decision.send,
            "rule": self.decision.rule,
            "fired": list(self.decision.fired),
            "reasons": {
                rule: list(found) for rule, found in signals.findings.items() if rule in self.decision.fired
            },
            "language": signals.language,
            "would_send": self.decision.would_send,
            "earned": self.decision.earned,
            "cites": list(prediction.draft.cites),
            "citations": [{"text": text, "cites": list(ids)} for text, ids in prediction.draft.citations],
            "error": signals.found("model_error"),
        }


@dataclass(frozen=True)
class Clearance:
    """What may be sent at this moment."""

    paused: bool = False
    shadow: bool = False  # thresholds.toml says auto_send = false, whatever the version says
    only_earned: bool = False  # thresholds.toml does not say auto_send = "always"
    covers: Callable[[Signals], bool] = lambda _signals: False  # whether a trial permits this reply


@dataclass(frozen=True)
class Agent:
    classifier: Classifier | None  # None for a brand without intents
    responder: Responder
    policy: Policy = SENDS_NOTHING
    stops_on_outage: bool = False  # in a trial, where held messages would measure the outage
    held_out: Callable[[Case], Responder] | None = None  # one that has not learned from a golden case
    withdrawn: Callable[[], Withdrawn] = Withdrawn
    # Asked at each decision, after any slow model has answered.
    clearance: Callable[[], Clearance] = Clearance

    def answer(
        self, messages: Sequence[Message], drafts: Sequence[Draft | str | None] | None = None
    ) -> list[Answer]:
        """A draft that is given is checked instead of written."""
        given = drafts or [None] * len(messages)
        cases = [
            Case(message, draft=Draft(draft, source="given") if isinstance(draft, str) else draft)
            for message, draft in zip(messages, given, strict=True)
        ]
        return self._decided(self.predict(cases))

    def predict(self, cases: Sequence[Case]) -> list[Prediction]:
        """Every stage but the decision. Evaluation, trials and live messages all come through here."""
        self.classify(cases)
        self.retrieve(cases)
        self.draft(cases)
        self._attempt(self._measure, cases)
        self._attempt(self._ask_judge, [case for case in cases if is_worth_asking(case)])
        return self._checked(cases)

    def classify(self, cases: Sequence[Case]) -> None:
        self._attempt(self._classify, cases)

    def retrieve(self, cases: Sequence[Case]) -> None:
        self.find_answers(cases)
        self._attempt(self._retrieve, cases)

    def find_answers(self, cases: Sequence[Case]) -> None:
        self._attempt(self._find_answers, cases)

    def draft(self, cases: Sequence[Case]) -> None:
        self._attempt(self.responder.draft, cases)

    def decide(self, cases: Sequence[Case]) -> list[Answer]:
        """For cases that have their drafts. No language model is called."""
        self._attempt(self._measure, cases)
        return self._decided(self._checked(cases))

    def _checked(self, cases: Sequence[Case]) -> list[Prediction]:
        if self.classifier:  # a case that was classified elsewhere has no affinity yet
            for case in cases:
                case.affinity = self.classifier.affinity
        return [self._responder(case).guard(case) for case in cases]

    def _decided(self, predictions: Sequence[Prediction]) -> list[Answer]:
        now, policy = self.clearance(), self.policy
        if now.paused:
            predictions = [held_by_pause(prediction) for prediction in predictions]
        if now.shadow or (now.only_earned and policy.auto_send):
            policy = replace(policy, auto_send=False if now.shadow else "earned")
        # A trial reviews the agent's own drafts, so its permit never covers one that a caller gave.
        return [
            Answer(
                each, policy.decide(each.signals, each.draft.source != "given" and now.covers(each.signals))
            )
            for each in predictions
        ]

    def _responder(self, case: Case) -> Responder:
        return self.held_out(case) if self.held_out else self.responder

    def _classify(self, cases: Sequence[Case]) -> None:
        if self.classifier is None:
            return
        started = time.perf_counter()
        classified = self.classifier.classify([case.message for case in cases])
        share = (time.perf_counter() - started) / len(cases)
        for case, classification in zip(cases, classified, strict=True):
            case.classification, case.classify_seconds = classification, share
            case.affinity = self.classifier.affinity

    def _retrieve(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self.responder.retrieve(case)

    def _find_answers(self, cases: Sequence[Case]) -> None:
        withdrawn = self.withdrawn()
        for case in cases:
            case.withdrawn = withdrawn
            self._responder(case).retrieve_answers(case)

    def _measure(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self._responder(case).measure(case)
        if len(cases) > 1:
            self.responder.guards.embed_ahead([case.message for case in cases])

    def _ask_judge(self, cases: Sequence[Case]) -> None:
        if judge := self.responder.models.chat("judge"):
            ask_judge(cases, judge)

    def _attempt(self, stage: Stage, cases: Sequence[Case]) -> None:
        if not cases:
            return
        try:
            stage(cases)
        except SupportgateError as error:
            if self.stops_on_outage:
                raise
            # A model that is down is down for all of them, and asking again would wait out every timeout.
            for case in cases:
                case.error = str(error)
        except Exception as error:
            if len(cases) == 1:
                cases[0].error = f"{type(error).__name__}: {error}"
            else:
                for case in cases:  # one odd message must not decide for its batch
                    self._attempt(stage, [case])

"""The stages after classification: retrieve, draft and guard. Evaluation and live triage both run these."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.agent.replies.drafting import Drafter, reply_limit
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.agent.rules.rule import Rule
from supportgate_dagster.agent.scopes import scopes_of
from supportgate_dagster.agent.types import Case, Draft, Prediction, Signals
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.models.roles import Models
from supportgate_dagster.models.types import Unusable

Affinity = Callable[[NDArray[Any]], NDArray[Any]]


@dataclass
class Responder:
    taxonomy: Taxonomy
    settings: AgentSettings
    models: Models
    index: PastReplies | None  # None for a brand that only routes
    custom_rules: Sequence[Rule] = ()

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*RULES, *self.custom_rules)

    @property
    def max_chars(self) -> int | None:
        return reply_limit(self.settings, self.index)

    def retrieve(self, case: Case, affinity: Affinity, held_out: PastReplies | None = None) -> None:
        """`held_out` stands in for the index while a labelled message is scored."""
        index = self.index if held_out is None else held_out
        if index is None or case.classification is None:
            return
        started = time.perf_counter()
        probabilities = np.array([case.classification.probabilities])
        [case.evidence] = index.search(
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
        drafter = Drafter(self.models.chat("drafter"), self.max_chars, self.index.vocabulary)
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
                case.draft = Draft(None, usage=draft.usage) if isinstance(draft, Unusable) else None

    def guard(self, case: Case) -> Prediction:
        started = time.perf_counter()
        classification, draft = case.classification, case.draft or Draft(None)
        signals = Signals(
            confidence=classification.confidence if classification else None,
            risk=classification.risk if classification else None,
            similarity=max((evidence.similarity for evidence in case.evidence), default=None),
            has_draft=bool(case.draft_text),
            findings=self._findings(case),
            scopes=scopes_of(case.intent, None, None),
        )
        seconds = {
            "classify": case.classify_seconds,
            "retrieve": case.retrieve_seconds,
            "draft": case.draft_seconds,
            "guard": time.perf_counter() - started,
        }
        return Prediction(case.message, classification, tuple(case.evidence), draft, signals, seconds)

    def _findings(self, case: Case) -> dict[str, tuple[str, ...]]:
        findings: dict[str, tuple[str, ...]] = {}
        for rule in self.rules:
            try:
                name, found = rule.name, tuple(filter(None, rule.find(case, self)))
            except Exception as error:  # a rule that cannot tell must not let the message through
                name, found = "model_error", (f"the rule {rule.name} failed: {error!r}",)
            if found:
                findings[name] = findings.get(name, ()) + found
        return findings

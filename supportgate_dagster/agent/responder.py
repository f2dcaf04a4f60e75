"""The stages after classification: retrieve, draft and guard. Evaluation and live triage both run these."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np
from upath import UPath

from supportgate_dagster.agent.answers.drafting import as_it_stands, has_answer
from supportgate_dagster.agent.answers.writing import write_from_answers
from supportgate_dagster.agent.fit.estimate import DEFAULTS, read_draft
from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.fit.signals import repeats
from supportgate_dagster.agent.fronting import draft_with
from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.replies.drafting import Drafter, reply_limit
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.rules import RULES, Rule
from supportgate_dagster.agent.types import Case, Draft, Evidence, Prediction, Signals
from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import EMBEDDED, AgentSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.knowledge.answers.approved import today
from supportgate_dagster.knowledge.answers.index import AnswerIndex, Match
from supportgate_dagster.knowledge.answers.taught import Hints
from supportgate_dagster.models.roles import Models
from supportgate_dagster.models.types import Unusable

CLOSEST_ANSWERS = 3


@dataclass
class Responder:
    taxonomy: Taxonomy
    settings: AgentSettings
    models: Models
    index: PastReplies | None  # None for a brand that only routes
    custom_rules: Sequence[Rule] = ()
    answers: AnswerIndex | None = None
    fit: FitModel = DEFAULTS
    approved: Collection[str] = ()  # the wordings of past replies that a person said yes to
    cache: UPath | None = None  # where the guards keep a model that they had to fit
    bot: Bot | None = None  # the team's own, where that is the drafter
    held_out: HeldOut | None = None  # stands in for the index while golden messages are scored

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.settings, self.taxonomy, self.models, self.cache)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*RULES, *self.custom_rules)

    @property
    def max_chars(self) -> int | None:
        return reply_limit(self.settings, self.index)

    def retrieve(self, case: Case) -> None:
        index = self.held_out.seen_by(case.label_id or "") if self.held_out else self.index
        if index is None or case.error:
            return
        started = time.perf_counter()
        probabilities = np.array([case.classification.probabilities]) if case.classification else None
        [found] = index.without(case.conversation).search(
            [case.message], self.models.encoder, self.settings.top_k, probabilities, case.affinity
        )
        case.evidence = [
            replace(past, draft="") if self.is_withdrawn(past.draft, case) else past for past in found
        ]
        case.retrieve_seconds += time.perf_counter() - started

    def is_withdrawn(self, reply: str, case: Case) -> bool:
        """Whether it says what an answer said that has been retired, replaced or edited."""
        if self.answers is None or not reply:
            return False
        held = compress(self.answers.answers, self.answers.held(today(), case.withdrawn.answers))
        return any(repeats(reply, text) for text in (*self.answers.former, *(each.text for each in held)))

    def is_approved(self, reply: str, case: Case) -> bool:
        return wording_key(reply) in self.approved and wording_key(reply) not in case.withdrawn.wordings

    def retrieve_answers(self, case: Case, hints: Hints | None = None) -> None:
        started = time.perf_counter()
        found = self.search_answers(case.message, case.intent, case.withdrawn.answers, hints)
        case.matches = [match for match in found if not match.withdrawn]
        if found and found[0].withdrawn:
            case.withdrawn_answer = found[0].answer.id
        case.retrieve_seconds += time.perf_counter() - started

    def search_answers(
        self,
        message: Message,
        intent: str | None = None,
        withdrawn: Collection[str] = (),
        hints: Hints | None = None,
    ) -> list[Match]:
        if self.answers is None:
            return []
        count, language = max(self.settings.top_k, CLOSEST_ANSWERS), self.answer_language(message)
        return self.answers.search(
            message, self.models.encoder, count, language, intent, None, withdrawn, hints
        )

    def answer_language(self, message: Message) -> str:
        """A message in another language is held, and a person may still use an answer."""
        language = self.guards.language(message)
        return language if language in self.settings.languages else self.settings.languages[0]

    def draft(self, cases: Sequence[Case]) -> None:
        """Approved answers outrank past replies, and nothing stands in for a withdrawn one."""
        waiting = [case for case in cases if case.draft is None and case.error is None]
        if bot := self.bot:
            _write(waiting, lambda: draft_with(bot, waiting))
            return
        waiting = [case for case in waiting if not case.withdrawn_answer]
        answered = [case for case in waiting if has_answer(case)]
        if chat := self.models.chat("drafter"):
            _write(answered, lambda: write_from_answers(answered, chat, self.max_chars))
        else:
            _write(answered, lambda: [as_it_stands(case.matches[0], case.message) for case in answered])
        rest = [case for case in waiting if case.classification and not has_answer(case)]
        if self.index is not None:
            drafter = Drafter(self.models.chat("drafter"), self.max_chars, self.index.vocabulary)
            messages, intents = [case.message for case in rest], [case.intent or "" for case in rest]
            _write(rest, lambda: drafter.draft_all(messages, intents, [self._offered(case) for case in rest]))

    def _offered(self, case: Case) -> list[Evidence]:
        """Where a past reply is sent as it is, one that is approved comes before any suggestion."""
        approved = [past for past in case.evidence if self.is_approved(past.draft, case)]
        return approved if approved and not self.writes else list(case.evidence)

    @property
    def writes(self) -> bool:
        """Whether our own language model writes the drafts."""
        return self.bot is None and self.models.settings.drafter != EMBEDDED

    def measure(self, case: Case) -> None:
        """Read what the draft's fit is computed from."""
        if case.draft is None or not case.draft_text:
            return
        taken_from = case.matches[0] if case.draft.source == "answer" else None
        started = time.perf_counter()
        case.features = read_draft(
            case.message,
            case.draft_text,
            self.models.encoder,
            case.evidence,
            case.matches,
            taken_from,
            partial(self.search_answers, withdrawn=case.withdrawn.answers),
        )
        case.draft_seconds += time.perf_counter() - started

    def guard(self, case: Case) -> Prediction:
        started = time.perf_counter()
        language = self.guards.language(case.message)
        classification, draft = case.classification, case.draft or Draft(None)
        signals = Signals(
            confidence=classification.confidence if classification else None,
            risk=classification.risk if classification else None,
            similarity=max((evidence.similarity for evidence in case.evidence), default=None),
            fit=self.fit.probability(case.features) if case.features else None,
            answer_id=case.answer_id,
            intent=case.intent,
            has_draft=bool(case.draft_text),
            findings=self._findings(case),
            language=language,
        )
        seconds = {
            "classify": case.classify_seconds,
            "retrieve": case.retrieve_seconds,
            "draft": case.draft_seconds,
            "guard": time.perf_counter() - started,
        }
        return Prediction(
            case.message,
            classification,
            tuple(case.evidence),
            draft,
            signals,
            seconds,
            tuple(case.matches),
            case.answer_id,
        )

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


def _write(cases: Sequence[Case], write: Callable[[], Sequence[Draft | ModelError]]) -> None:
    if not cases:
        return
    started = time.perf_counter()
    drafts = write()
    share = (time.perf_counter() - started) / len(cases)
    for case, draft in zip(cases, drafts, strict=True):
        if isinstance(draft, Draft):
            # A language model's answer carries the time of its real call, even from the cache.
            case.draft, case.draft_seconds = draft, draft.usage.seconds or share
        else:
            case.error, case.draft_seconds = str(draft), share
            case.draft = Draft(None, usage=draft.usage) if isinstance(draft, Unusable) else None

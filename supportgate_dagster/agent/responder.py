"""The stages after classification: retrieve, draft and guard. Evaluation and live triage both run these."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np
from upath import UPath

from supportgate_dagster.agent.answers.clarifying import is_clarifying, question_features
from supportgate_dagster.agent.answers.drafting import (
    answer_for_each_question,
    as_it_stands,
    has_answer,
    with_further_sections,
)
from supportgate_dagster.agent.answers.letter import Letter, body_of
from supportgate_dagster.agent.answers.sources import MOST_ANSWERS, find_sources
from supportgate_dagster.agent.answers.writing import Writer, with_cited
from supportgate_dagster.agent.examples import NO_EXAMPLES, Examples
from supportgate_dagster.agent.fit.estimate import DEFAULTS, read_draft
from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.fit.signals import repeats
from supportgate_dagster.agent.fronting import draft_with
from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.mending import Rejected, write_and_mend
from supportgate_dagster.agent.replies.drafting import Brief, Drafter, reply_limit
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
from supportgate_dagster.models.memo import clock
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
    instructions: str = ""  # the brand's, for a language model
    examples: Examples = NO_EXAMPLES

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
        started = clock()
        probabilities = np.array([case.classification.probabilities]) if case.classification else None
        [found] = index.without(case.conversation).search(
            [case.message], self.models.encoder, self.settings.top_k, probabilities, case.affinity
        )
        case.evidence = [
            replace(past, draft="") if self.is_withdrawn(past.draft, case) else past for past in found
        ]
        case.retrieve_seconds += clock() - started

    def is_withdrawn(self, reply: str, case: Case) -> bool:
        """Whether it says what an answer said that has been retired, replaced or edited."""
        if self.answers is None or not reply:
            return False
        held = compress(self.answers.answers, self.answers.held(today(), case.withdrawn.answers))
        return any(repeats(reply, text) for text in (*self.answers.former, *(each.text for each in held)))

    def is_approved(self, reply: str, case: Case) -> bool:
        return wording_key(reply) in self.approved and wording_key(reply) not in case.withdrawn.wordings

    def retrieve_answers(self, case: Case, hints: Hints | None = None) -> None:
        started = clock()
        found = self.search_answers(case.message, case.intent, case.withdrawn.answers, hints)
        search = partial(self.search_answers, withdrawn=case.withdrawn.answers)
        each = answer_for_each_question(case.message, search) if found else []
        case.withdrawn_answer = next((one.answer.id for one in (*found[:1], *each) if one.withdrawn), None)
        case.by_question = () if case.withdrawn_answer else each
        quoted = {match.answer.id for match in case.by_question}
        others = [match for match in found if not match.withdrawn and match.answer.id not in quoted]
        if others and not each and case.draft is None:
            others[0] = with_further_sections(others[0], case.message, search)
        case.matches = [*case.by_question, *others]
        if self.writes:
            self._retrieve_for_model(case, hints)
        case.retrieve_seconds += clock() - started

    def _retrieve_for_model(self, case: Case, hints: Hints | None) -> None:
        def search(asked: Message) -> list[Match]:
            own_hints = hints if asked is case.message else None
            return self.search_answers(asked, case.intent, case.withdrawn.answers, own_hints, MOST_ANSWERS)

        found = find_sources(case.message, search)
        case.sources = [source for source in found if not source.match.withdrawn]
        withdrawn = (source.match.answer.id for source in found if source.match.withdrawn)
        case.withdrawn_answer = case.withdrawn_answer or next(withdrawn, None)
        held = set(case.withdrawn.answers)
        held |= {each.id for each in self.answers.answers if each.state(today())} if self.answers else set()
        case.examples = self.examples.like(case, self.models.encoder, held)

    def search_answers(
        self,
        message: Message,
        intent: str | None = None,
        withdrawn: Collection[str] = (),
        hints: Hints | None = None,
        at_least: int = CLOSEST_ANSWERS,
    ) -> list[Match]:
        if self.answers is None:
            return []
        count, language = max(self.settings.top_k, at_least), self.answer_language(message)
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
        has_history = self.index is not None
        rest = [case for case in waiting if has_history and case.classification and not has_answer(case)]
        if chat := self.models.chat("drafter"):
            write = Writer(chat, self.max_chars, self.instructions).write
            _write(answered, lambda: write_and_mend(answered, write, self.guards, self.max_chars))
            _write(rest, lambda: write_and_mend(rest, self._from_past_replies, self.guards, self.max_chars))
        else:
            _write(answered, lambda: [self.quote(case) for case in answered])
            _write(rest, lambda: self._from_past_replies(rest, [None] * len(rest)))

    def _from_past_replies(
        self, cases: Sequence[Case], rejected: Sequence[Rejected | None]
    ) -> list[Draft | ModelError]:
        assert self.index is not None
        drafter = Drafter(
            self.models.chat("drafter"), self.max_chars, self.index.vocabulary, self.instructions
        )
        briefs = [
            Brief(
                case.examples,
                [each.draft for each in case.evidence if self.is_approved(each.draft, case)],
                first,
            )
            for case, first in zip(cases, rejected, strict=True)
        ]
        messages, intents = [case.message for case in cases], [case.intent or "" for case in cases]
        return drafter.draft_all(messages, intents, [self._offered(case) for case in cases], briefs)

    def quote(self, case: Case) -> Draft:
        """The draft that the best answers give as they stand."""
        return as_it_stands(case.best_answers, self.letter(case.message))

    def letter(self, message: Message) -> Letter:
        return Letter.to(message, self.settings, self.answer_language(message), self.max_chars)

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
        if self.writes and case.sources and is_clarifying(case.draft_text):
            case.features = question_features(case, self.models.encoder)
            return
        case.matches = with_cited(case)
        if case.draft.source in ("given", "system"):
            case.matches = [*case.matches, *self._drawn_on(case)]
        taken_from = case.best_answers if case.draft.source == "answer" else ()
        started = clock()
        case.features = read_draft(
            case.message,
            case.draft_text,
            self.models.encoder,
            case.evidence,
            case.matches,
            taken_from,
            partial(self.search_answers, withdrawn=case.withdrawn.answers),
        )
        case.note_support(self.guards.support(case))
        case.draft_seconds += clock() - started

    def _drawn_on(self, case: Case) -> list[Match]:
        """The answer that a bot's or a caller's draft resembles, if it is not yet among the matches."""
        known = {match.answer.id for match in case.matches}
        like_draft = self.search_answers(Message(body_of(case.draft_text)), None, case.withdrawn.answers)[:1]
        if not (wanted := {match.answer.id for match in like_draft if not match.withdrawn} - known):
            return []
        found = self.search_answers(case.message, case.intent, case.withdrawn.answers, at_least=MOST_ANSWERS)
        return [match for match in found if match.answer.id in wanted]

    def guard(self, case: Case) -> Prediction:
        started = clock()
        language = self.guards.language(case.message)
        classification, draft = case.classification, case.draft or Draft(None)
        signals = Signals(
            confidence=classification.confidence if classification else None,
            risk=classification.risk if classification else None,
            similarity=max((evidence.similarity for evidence in case.evidence), default=None),
            fit=self.fit.probability(case.features) if case.features else None,
            answer_id=case.answer_id,
            cites=draft.cites if draft.answer_id else (),
            intent=case.intent,
            has_draft=bool(case.draft_text),
            findings=self._findings(case),
            language=language,
            support=case.support.chance if case.support else None,
        )
        seconds = {
            "classify": case.classify_seconds,
            "retrieve": case.retrieve_seconds,
            "draft": case.draft_seconds,
            "guard": clock() - started,
        }
        return Prediction(
            case.message,
            classification,
            tuple(case.evidence),
            draft,
            signals,
            seconds,
            tuple(case.matches),
            case.support.unsupported if case.support else (),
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
    started = clock()
    drafts = write()
    share = (clock() - started) / len(cases)
    for case, draft in zip(cases, drafts, strict=True):
        if isinstance(draft, Draft):
            # A language model's answer carries the time of its real call, even from the cache.
            case.draft, case.draft_seconds = draft, draft.usage.seconds or share
        else:
            case.error, case.draft_seconds = str(draft), share
            case.draft = Draft(None, usage=draft.usage) if isinstance(draft, Unusable) else None

"""What the agent's stages hand to one another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from supportgate_dagster.agent.answers.sources import Source
from supportgate_dagster.core.messages import Message, ToolCall, Turn
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.models.types import Usage

ESCALATED = ToolCall("escalate", result="")  # stands for a system's `escalate = true`


@dataclass(frozen=True, slots=True)
class Classification:
    """What is learned from labels: the intent, and the risk of answering without a person."""

    intent: str
    confidence: float  # the probability that the intent is right
    risk: float  # the probability that auto-sending would be unsafe
    probabilities: tuple[float, ...]  # one for each intent, in the order of their sorted names
    unclassifiable: str | None = None  # why: empty, off topic, or a fallback intent
    usage: Usage = field(default_factory=Usage)
    error: str | None = None  # the language model's failure, if it was asked and failed


@dataclass(frozen=True, slots=True)
class Evidence:
    conversation_id: str
    text: str
    reply: str
    similarity: float
    fit: float = 0.0  # how well its reply suits the message, beyond similarity
    exchange_id: str = ""
    draft: str = ""  # the reply as it would be offered; empty where it does not suit this turn
    recurs: bool = False  # whether that wording went to three customers


@dataclass(frozen=True, slots=True)
class Draft:
    text: str | None
    cites: tuple[str, ...] = ()  # conversation ids, or the ids of approved answers
    usage: Usage = field(default_factory=Usage)
    source: str = "past_reply"  # or answer, model, system or given
    answer_id: str | None = None  # the approved answer that it was taken or written from
    handed_over: bool = False  # the system that wrote it asked for a person
    calls: tuple[ToolCall, ...] = ()  # that the system made while it wrote this
    evidence: tuple[str, ...] = ()  # the passages that its writer says that it rests on
    citations: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a model's sentences, with the ids cited
    reason: str = ""  # why it was handed over


@dataclass(frozen=True, slots=True)
class Unsupported:
    """A sentence of a draft that clearly lacks support."""

    kind: str  # such as action, money, link, number, negation or addition
    sentence: str
    reason: str
    words: str = ""  # the link, amount or the like, where the rest of the sentence is not at fault


@dataclass(frozen=True, slots=True)
class Support:
    chance: float  # that the evidence bears out the whole draft
    unsupported: tuple[Unsupported, ...] = ()

    @property
    def findings(self) -> tuple[str, ...]:
        """One `kind: words` entry for each."""
        found = (f"{each.kind}: {(each.words or each.sentence)[:160]}" for each in self.unsupported)
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True, slots=True)
class FitFeatures:
    """What is known of a draft's fit, before any weights are applied."""

    basis: str  # what it rests on: an answer, a precedent, or its wording alone
    signals: Mapping[str, float]
    answer_id: str | None = None
    faults: tuple[str, ...] = ()  # the signals that speak against it, in words


@dataclass(frozen=True)
class Withdrawn:
    """What people have taken back since a version was frozen. It holds replies in that version at once."""

    answers: Collection[str] = ()  # ids
    wordings: Collection[str] = ()  # of past replies that were approved
    refused: Callable[[str], Sequence[str]] = lambda _text: ()  # the replies turned down for a message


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
    affinity: Callable[[Any], Any] | None = None  # from vectors to intents, for retrieval and the guards
    label_id: str | None = None  # of the golden row, in evaluation
    matches: Sequence[Match] = ()  # the closest approved answers, best first
    by_question: Sequence[Match] = ()  # the best answer to each, where it asks several things
    features: FitFeatures | None = None
    conversation: str | None = None  # of a message from the history, which must not find its own replies
    withdrawn: Withdrawn = field(default_factory=Withdrawn)
    withdrawn_answer: str | None = None  # the id of the answer that it would have got
    sources: Sequence[Source] = ()  # the answers that a language model may be shown
    examples: Sequence[str] = ()  # and the reviewed replies to similar messages
    support: Support | None = None

    @property
    def answer_id(self) -> str | None:
        """The approved answer that the draft says, whoever wrote the draft."""
        return self.features.answer_id if self.features else None

    @property
    def best_answers(self) -> Sequence[Match]:
        """Those that a draft quotes."""
        return self.by_question or self.matches[:1]

    @property
    def approved_text(self) -> tuple[str, ...]:
        """The whole of each approved answer that the draft cites or says."""
        cited = self.draft.cites if self.draft and self.draft.answer_id else ()
        # A draft that cites nothing may have been written from any answer that suits the message.
        is_open = not cited and self.draft is not None and self.draft.source in ("given", "system")
        used = [each.answer for each in self.matches if is_open or each.answer.id in (self.answer_id, *cited)]
        return tuple(f"# {answer.title}\n{answer.text}\n{answer.url or ''}" for answer in used)

    @property
    def has_own_evidence(self) -> bool:
        """Whether another system wrote the draft, and said what it rests on."""
        return self.draft is not None and bool(self.draft.evidence) and self.draft.source != "model"

    @property
    def passages(self) -> tuple[str, ...]:
        """What the draft is held against: the evidence that came with it, or else the brand's answers."""
        given = self.draft.evidence if self.draft else ()
        return given if self.has_own_evidence else (*given, *self.approved_text)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The conversation, with the draft as its last turn."""
        draft = self.draft or Draft(None)
        calls = (*draft.calls, ESCALATED) if draft.handed_over else draft.calls
        context, asked = self.message.context, Turn("customer", self.message.text)
        # Calls that no words follow were made for this draft, after the customer wrote.
        end = max((at for at, turn in enumerate(context, start=1) if turn.text), default=0)
        is_included = [turn.text for turn in context if turn.role == "customer"][-1:] == [asked.text]
        said = context[:end] if is_included else (*context[:end], asked)
        return (*said, *context[end:], Turn("agent", self.draft_text, calls))

    def note_support(self, support: Support) -> None:
        """Keeps the draft's support, and adds it to the signals from which the fit is computed."""
        self.support = support
        if self.features:
            signals = {**self.features.signals, "unsupported": 1 - support.chance}
            self.features = replace(self.features, signals=signals)

    @property
    def intent(self) -> str | None:
        return self.classification.intent if self.classification else None

    @property
    def draft_text(self) -> str:
        return (self.draft.text or "").strip() if self.draft else ""


@dataclass(frozen=True, slots=True)
class Signals:
    """All that a decision reads. None of it depends on a threshold."""

    confidence: float | None
    risk: float | None
    similarity: float | None  # of the closest evidence
    has_draft: bool
    findings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by rule, for those that found any
    intent: str | None = None
    fit: float | None = None  # the chance that a person would send the draft as it is
    answer_id: str | None = None  # the approved answer that the draft says
    language: str | None = None  # the customer's
    cites: tuple[str, ...] = ()  # every approved answer that it draws on
    support: float | None = None  # the chance that the evidence bears out the whole draft

    def found(self, rule: str) -> str | None:
        return "; ".join(self.findings.get(rule, ())) or None


@dataclass(frozen=True, slots=True)
class Prediction:
    """A message after every stage but the decision."""

    message: Message
    classification: Classification | None  # None without intents, or where classifying failed
    evidence: tuple[Evidence, ...]
    draft: Draft
    signals: Signals
    seconds: Mapping[str, float]  # classify, retrieve, draft and guard
    matches: tuple[Match, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()

    @property
    def closest_answers(self) -> list[dict[str, object]]:
        return [
            {"id": each.answer.id, "title": each.answer.title, "url": each.answer.url, "score": each.score}
            for each in self.matches
        ]

    @property
    def source(self) -> str | None:
        return self.draft.source if self.draft.text else None

    @property
    def usage(self) -> Usage:
        return self.classification.usage + self.draft.usage if self.classification else self.draft.usage

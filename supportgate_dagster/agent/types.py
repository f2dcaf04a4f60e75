"""What the agent's stages hand to one another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from supportgate_dagster.core.messages import Message
from supportgate_dagster.models.types import Usage


@dataclass(frozen=True, slots=True)
class Classification:
    """What is learned from labels: the intent, and the risk of answering without a person."""

    intent: str
    confidence: float  # the probability that the intent is right
    risk: float  # the probability that auto-sending would be unsafe
    probabilities: tuple[float, ...]  # one for each intent, in the order of their sorted names
    unclassifiable: str | None = None  # why: empty, off topic, another language, a fallback intent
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
    recurs: bool = False  # whether that wording went to enough customers to be sent unattended


@dataclass(frozen=True, slots=True)
class Draft:
    text: str | None
    cites: tuple[str, ...] = ()  # conversation ids
    usage: Usage = field(default_factory=Usage)
    one_off: bool = False  # it rests on wording that may belong to another customer or another day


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
    scopes: frozenset[str] = frozenset()  # those of `agent.scopes` that the message belongs to

    def found(self, rule: str) -> str | None:
        return "; ".join(self.findings.get(rule, ())) or None


@dataclass(frozen=True, slots=True)
class Prediction:
    """A message after every stage but the decision."""

    message: Message
    classification: Classification | None  # None where classifying failed
    evidence: tuple[Evidence, ...]
    draft: Draft
    signals: Signals
    seconds: Mapping[str, float]  # classify, retrieve, draft and guard

    @property
    def usage(self) -> Usage:
        return self.classification.usage + self.draft.usage if self.classification else self.draft.usage

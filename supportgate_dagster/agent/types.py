"""What the agent's stages hand to one another."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from supportgate_dagster.messages import Message


@dataclass(frozen=True, slots=True)
class Usage:
    """What real model calls took. A cached answer carries the figures of the call that made it."""

    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # dollars; None where a hosted model has no price in brand.toml

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.seconds + other.seconds,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True, slots=True)
class Assessment:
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


@dataclass(frozen=True, slots=True)
class Draft:
    text: str | None
    cites: tuple[str, ...] = ()  # conversation ids
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True, slots=True)
class Signals:
    """All that the rules read. None of it depends on a threshold."""

    confidence: float | None
    risk: float | None
    similarity: float | None  # of the closest evidence
    sensitive_intent: bool
    sensitive_content: tuple[str, ...]  # the kinds found
    unclassifiable: str | None
    has_draft: bool
    claims: tuple[str, ...]  # what the draft says without support
    error: str | None


@dataclass(frozen=True, slots=True)
class Workup:
    """A message after every stage but the decision."""

    message: Message
    assessment: Assessment | None  # None where classifying failed
    evidence: tuple[Evidence, ...]
    draft: Draft
    signals: Signals
    seconds: Mapping[str, float]  # classify, retrieve, draft and guard

    @property
    def usage(self) -> Usage:
        return self.assessment.usage + self.draft.usage if self.assessment else self.draft.usage

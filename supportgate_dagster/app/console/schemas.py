"""The bodies of the public API, which are also its OpenAPI documentation."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from supportgate_dagster.agent import requests
from supportgate_dagster.agent.replies.cleaning import clean_reply, is_fragment
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.types import Evidence, Unsupported
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS

MAX_BATCH = 200
MAX_EVIDENCE = 20

Text = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS)]
# The history's texts may be of any length. With a constraint, half of a surrogate pair is refused.
Quoted = Annotated[str, Field(min_length=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^\P{Cc}*$")
]


class Body(BaseModel):
    """A misspelt key is refused: dropped silently, a `draft` would go unchecked."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Exchange(Body):
    """A past message and the brand's reply to it, with personal data masked."""

    conversation_id: Text
    text: Quoted
    reply: Quoted
    similarity: float
    fit: float = Field(0.0, description="How well its reply suits the message, beyond similarity.")
    exchange_id: Text = ""
    draft: Quoted | None = Field(
        None, description="The reply as it would be offered; empty if it does not suit."
    )
    recurs: bool = Field(
        False, description="Whether that wording went to three customers. It is checked again."
    )

    def evidence(self, replies: PastReplies | None) -> Evidence:
        cleaned = clean_reply(self.reply if self.draft is None else self.draft)
        recurs = replies is not None and replies.wording.has_all(cleaned.sentences)
        recurs = recurs and (self.recurs or self.draft is None)
        draft = ("" if is_fragment(self.reply) else cleaned.text) if self.draft is None else self.draft
        return Evidence(**self.model_dump(exclude={"draft", "recurs"}), draft=draft, recurs=recurs)


class MessageRequest(requests.Incoming, Body):
    context: Sequence[requests.EarlierTurn] | None = Field(
        None,
        max_length=requests.MAX_CONTEXT_TURNS,
        description="Earlier turns and tool calls, oldest first. Without any, those that `text` quotes.",
        examples=[[]],
    )


class TriageRequest(MessageRequest, requests.Request):
    pass


class BatchRequest(Body):
    messages: list[TriageRequest] = Field(max_length=MAX_BATCH)


class DraftRequest(MessageRequest):
    intent: Text
    evidence: list[Exchange] = Field(max_length=MAX_EVIDENCE)


class DecideRequest(MessageRequest):
    draft: Text | None = Field(None, description="Checked instead of written.", examples=[None])
    intent: Text
    confidence: Probability
    risk: Probability
    evidence: list[Exchange] = Field([], max_length=MAX_EVIDENCE)
    unclassifiable: Text | None = Field(None, description="As `classify` gave it.", examples=[None])
    error: Text | None = Field(None, description="An earlier stage's failure.", examples=[None])


class Answered(BaseModel):
    error: str | None = Field(description="Why a stage failed, if one did.")
    release: str = Field(description="The id of the release that answered.")


class Triage(Answered):
    """The line that `supportgate triage` prints, with the request's `id` if it had one, and the release."""

    model_config = ConfigDict(extra="allow")

    text: str
    own_text: str = Field(description="What the author wrote: no markup, quotes, signature or footer.")
    intent: str | None
    confidence: float | None = Field(description="The probability that the intent is right.")
    risk: float | None = Field(description="The probability that sending would be unsafe.")
    evidence: list[Exchange]
    draft: str | None
    support: float | None = Field(description="The chance that the evidence bears out the whole draft.")
    unsupported: list[Unsupported] = Field(description="The sentences that clearly lack support, and why.")
    cites: list[str] = Field(description="The conversations that the draft rests on.")
    escalate: bool = Field(description="Send the draft only if this is false. Always true in shadow mode.")
    would_send: bool = Field(description="What the rules said, also in shadow mode.")
    earned: bool = Field(description="Whether the evidence allows sending this one unattended.")
    rule: str | None = Field(description="The gravest rule that fired.")
    fired: list[str]
    reasons: dict[str, list[str]] = Field(description="By rule, what it found and in which sentence.")
    language: str | None = Field(description="The customer's, as an ISO 639 code.")


class Batch(BaseModel):
    answers: list[Triage] = Field(description="In the order of the messages, all from one release.")


class Classified(Answered):
    intent: str | None = None
    confidence: float | None = None
    risk: float | None = None
    probabilities: dict[str, float] = {}
    unclassifiable: str | None = None


class Retrieved(Answered):
    evidence: list[Exchange]


class Drafted(Answered):
    draft: str | None
    cites: list[str]


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="Degraded: an audit log cannot be written.")


class BrandRelease(BaseModel):
    brand: str
    release: str | None
    error: str | None = None


class ErrorBody(BaseModel):
    detail: str = Field(description="What is wrong, and how to mend it.")

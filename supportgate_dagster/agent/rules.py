"""The rules that can hold a message for a person. To add one, give it its place in `RULES`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.agent.fit.signals import COPY, copied_share
from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.replies.addressing import GREETING
from supportgate_dagster.agent.replies.drafting import borrowed
from supportgate_dagster.agent.replies.masking import masks_in
from supportgate_dagster.agent.types import Case, Evidence, Prediction, Signals
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.settings.thresholds import AutoSend
from supportgate_dagster.core.text import normalize, wording_key
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.variables import variables_in

State = Literal["go", "no-go", "off"]
Checked = tuple[State, str]  # whether the message may go, and why

NO_INTENTS: Checked = ("off", "This brand has no intents.")
REPEATED_SHARE = 0.6  # of the draft's word triples; a greeting or a changed word does not make it new
_GREETING = re.compile(rf"(?i)^\W*{GREETING}\b[^\n,!.]{{0,60}}[\n,!.]")


class Asked(Protocol):
    """What a rule may ask of the responder."""

    taxonomy: Taxonomy
    answers: AnswerIndex | None

    @property
    def guards(self) -> Guards: ...
    @property
    def max_chars(self) -> int | None: ...
    @property
    def writes(self) -> bool: ...
    def is_approved(self, reply: str, case: Case) -> bool: ...


@dataclass(frozen=True)
class Limits:
    """Thresholds, resolved to numbers."""

    auto_send: AutoSend
    min_similarity: float | None  # None: the evidence rule is off
    min_confidence: float
    max_risk: float | None  # None: no threshold could be certified, so every risk is too high
    replies: bool  # False for a brand that only routes
    min_fit: float | None = None  # None: the fit rule is off
    classifies: bool = True  # False for a brand without intents, which has no confidence or risk
    earn_first: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "earn_first", tuple(self.earn_first))  # JSON gives a list


@dataclass(frozen=True)
class Rule:
    """`find` reads the message and its draft, and may call a model; what it finds is stored with the
    prediction, and fires the rule. A rule with a threshold has `compare`, which reads stored signals only."""

    name: str
    about: Literal["message", "draft"]
    description: str
    find: Callable[[Case, Asked], Iterable[str | None]] = lambda _case, _responder: ()
    compare: Callable[[Signals, Limits], Checked] | None = None

    def check(self, signals: Signals, limits: Limits) -> Checked:
        if self.compare:
            return self.compare(signals, limits)
        found = signals.found(self.name)
        return ("no-go", found) if found else ("go", "Nothing was found.")


def _sensitive_intent(case: Case, responder: Asked) -> Iterable[str]:
    is_sensitive = case.intent and responder.taxonomy[case.intent].sensitive
    return [str(case.intent)] if is_sensitive else responder.guards.sensitive_intents(case)


def _turned_down(case: Case, _responder: Asked) -> list[str]:
    """The same reply under a greeting with another name is no new one."""
    texts = {case.message.text, case.message.arrived.as_sent} if case.draft_text else ()
    refused = [reply for text in texts for reply in case.withdrawn.refused(text)]
    own, *others = (wording_key(_GREETING.sub("", reply)) for reply in (case.draft_text, *refused))
    return ["A person turned this reply down for this message."] if own in others else []


def _already_said(case: Case, _responder: Asked) -> list[str]:
    draft = _triples(body_of(case.draft_text)) if case.message.context else set()
    repeats = any(
        len(draft & _triples(turn.text)) > REPEATED_SHARE * len(draft) for turn in case.message.context
    )
    return ["The customer has had this reply already."] if repeats else []


def _triples(text: str) -> set[tuple[str, ...]]:
    words = normalize(text).split()
    return {tuple(words[start : start + 3]) for start in range(max(len(words) - 2, 1))} if words else set()


def _suggested(case: Case, responder: Asked) -> list[Evidence]:
    """The unapproved past replies that the draft copies. A caller may have handed one back as its draft."""
    is_answer = case.draft is not None and case.draft.answer_id is not None
    is_quoted = any(copied_share(case.draft_text, match.section.text) >= COPY for match in case.matches)
    if is_answer or responder.is_approved(case.draft_text, case):
        return []
    if is_quoted and case.draft and case.draft.source != "past_reply":
        return []
    return [past for past in case.evidence if past.draft and past.draft == case.draft_text]


def _unapproved(case: Case, responder: Asked) -> list[str]:
    is_written = case.draft is not None and case.draft.source in ("model", "system")
    is_suggestion = not is_written and _suggested(case, responder)
    return ["No person has approved this past reply, so it is a suggestion."] if is_suggestion else []


def _one_off(case: Case, responder: Asked) -> list[str]:
    if case.draft is None or case.draft.answer_id or responder.is_approved(case.draft_text, case):
        return []
    if not responder.writes:
        is_rare = {past.recurs for past in _suggested(case, responder)} == {False}
        return ["Its wording may belong to another customer or another day."] if is_rare else []
    answers = responder.answers.answers if responder.answers else ()
    own = [
        *case.message.by_customer,
        *(past.draft for past in case.evidence if responder.is_approved(past.draft, case)),
        *(f"{answer.text} {answer.url or ''}" for answer in answers if not answer.left_out),
    ]
    # They are not quoted: findings are logged, and these may be another customer's.
    taken = borrowed(case.draft_text, case.evidence, own)
    return ["It takes a name, place, number or link from a past reply."] if taken else []


def _too_long(case: Case, responder: Asked) -> list[str]:
    length, most = len(case.draft_text), responder.max_chars
    is_over = most is not None and length > most
    return [f"It has {length:,} characters, and the channel takes {most:,}."] if is_over else []


def _at_least(name: str, value: float | None, floor: float | None) -> Checked:
    """A signal that is missing counts against the message."""
    if floor is None:
        return "off", "This brand has too little data to set a floor."
    passes = value is not None and value >= floor
    return "go" if passes else "no-go", f"{name} {_figure(value)}; it needs {floor:.3f}."


def _figure(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.3f}"


def _risk(signals: Signals, limits: Limits) -> Checked:
    if not limits.classifies:
        return NO_INTENTS
    if (most := limits.max_risk) is None:
        return "no-go", "No threshold could be certified, so every risk is too high."
    passes = signals.risk is not None and signals.risk <= most
    return "go" if passes else "no-go", f"Risk {_figure(signals.risk)}; at most {most:.3f} may be sent."


def _confidence(signals: Signals, limits: Limits) -> Checked:
    return (
        _at_least("Confidence", signals.confidence, limits.min_confidence)
        if limits.classifies
        else NO_INTENTS
    )


def _similarity(signals: Signals, limits: Limits) -> Checked:
    if signals.answer_id:
        return "off", "The draft rests on an approved answer, not on past exchanges."
    return _at_least("Similarity", signals.similarity, limits.min_similarity)


def _fit(signals: Signals, limits: Limits) -> Checked:
    if limits.min_fit is None or not signals.has_draft:
        return "off", "There is no floor for the fit." if signals.has_draft else "There is no draft."
    state, figures = _at_least("Fit", signals.fit, limits.min_fit)
    return state, f"{figures} {signals.found('poor_fit') or ''}".strip()


def _has_draft(signals: Signals, limits: Limits) -> Checked:
    if not limits.replies:
        return "off", "This brand only routes."
    return ("go", "There is a draft.") if signals.has_draft else ("no-go", "There is no draft.")


def _is_listed(signals: Signals, limits: Limits) -> Checked:
    if not limits.earn_first:
        return "off", "earn_first names nothing."
    is_listed = signals.intent in limits.earn_first or signals.answer_id in limits.earn_first
    return ("go", "earn_first names it.") if is_listed else ("no-go", "earn_first does not name it.")


# Only a live agent fires this one, so a pause changes no measurement.
PAUSED = Rule("paused", "message", "Sending is paused for the brand.")

# Gravest first. A team's own rules come after these.
RULES = (
    PAUSED,
    Rule(
        "automatic_message",
        "message",
        "A program sent the message: an out-of-office reply, a bounce, bulk or no-reply mail.",
        lambda case, _: [case.message.arrived.automatic],
    ),
    Rule(
        "unreadable_message",
        "message",
        "The message's headers or body cannot be read.",
        lambda case, _: [case.message.arrived.unreadable],
    ),
    Rule(
        "sensitive_content",
        "message",
        "A sentence of the customer's has a legal threat, fraud, danger or the like, whatever the intent.",
        lambda case, responder: responder.guards.sensitive_content(case.message),
    ),
    Rule(
        "sensitive_intent",
        "message",
        "The predicted intent is marked sensitive, or that of one of the customer's sentences is.",
        _sensitive_intent,
    ),
    Rule(
        "model_error",
        "message",
        "A stage failed.",
        lambda case, _: [case.error or (case.classification.error if case.classification else None)],
    ),
    Rule(
        "handed_over",
        "draft",
        "The system or the language model that drafts asked for a person.",
        lambda case, _: (
            [case.draft.reason or "It answered with escalate = true."]
            if case.draft and case.draft.handed_over
            else []
        ),
    ),
    Rule(
        "unsafe_request",
        "draft",
        "The draft asks for a password, a PIN, a one-time code or a whole card number.",
        lambda case, responder: responder.guards.unsafe_requests(responder.guards.unapproved_text(case)),
    ),
    Rule(
        "abusive_reply",
        "draft",
        "The draft insults the customer, swears, shows contempt or tells them to go away.",
        lambda case, responder: responder.guards.abuse(responder.guards.unapproved_text(case)),
    ),
    Rule(
        "unsupported_claim",
        "draft",
        "The draft promises or states what its evidence does not support.",
        lambda case, responder: responder.guards.unsupported_claims(case) if case.draft_text else (),
    ),
    Rule("turned_down", "draft", "A person turned this reply down for this message.", _turned_down),
    Rule(
        "withdrawn_answer",
        "draft",
        "The best answer has been edited, retired or removed, or has expired. No other stands in for it.",
        lambda case, _: [case.withdrawn_answer],
    ),
    Rule("repeated_reply", "draft", "The draft repeats an earlier turn.", _already_said),
    Rule(
        "unfilled_variable",
        "draft",
        "The draft holds a template variable or a blank that was not filled.",
        lambda case, _: [*variables_in(case.draft_text), *masks_in(case.draft_text)],
    ),
    Rule(
        "unclassifiable",
        "message",
        "The message is empty, off topic or of a fallback intent, or any of it is in another language.",
        lambda case, responder: [
            *responder.guards.unread_languages(case.message),
            case.classification.unclassifiable if case.classification else None,
        ],
    ),
    Rule(
        "wrong_language",
        "draft",
        "The draft is not in the customer's language.",
        lambda case, responder: responder.guards.wrong_language(case),
    ),
    Rule("high_risk", "message", "The risk is over max_risk.", compare=_risk),
    Rule("low_confidence", "message", "The confidence is under min_confidence.", compare=_confidence),
    Rule(
        "weak_evidence",
        "draft",
        "The closest past exchange is less similar than min_similarity.",
        compare=_similarity,
    ),
    Rule(
        "one_off_wording",
        "draft",
        "The draft may hold another customer's details: it is a rare past reply, or borrows from one.",
        _one_off,
    ),
    Rule(
        "unapproved_draft",
        "draft",
        "The draft is a past reply whose wording no person has approved.",
        _unapproved,
    ),
    Rule(
        "poor_fit",
        "draft",
        "The fit is under the version's threshold.",
        lambda case, _: case.features.faults if case.features else (),
        _fit,
    ),
    Rule("too_long", "draft", "The draft is longer than the channel takes. It is never cut.", _too_long),
    Rule("no_draft", "draft", "There is no reply to send.", compare=_has_draft),
    Rule(
        "not_in_earn_first",
        "draft",
        "earn_first names neither its intent nor its answer.",
        compare=_is_listed,
    ),
)


def held_by_pause(prediction: Prediction) -> Prediction:
    findings = {PAUSED.name: (PAUSED.description,), **prediction.signals.findings}
    return replace(prediction, signals=replace(prediction.signals, findings=findings))

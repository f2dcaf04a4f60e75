"""The rules about whether a draft is approved, complete, and an answer to the message."""

from supportgate_dagster.agent.rules.rule import Rule, State
from supportgate_dagster.agent.rules.thresholds import at_least
from supportgate_dagster.agent.types import Case, Signals
from supportgate_dagster.knowledge.answers.variables import variables_in


def _fit(signals: Signals, min_fit: float | None) -> tuple[State, str]:
    if min_fit is None or not signals.has_draft:
        return "off", "There is no floor for the fit." if signals.has_draft else "There is no draft."
    faults = signals.found("poor_fit")
    return ("no-go", faults) if faults else at_least("Fit", signals.fit, min_fit)


def _approval(signals: Signals, past_replies: bool) -> tuple[State, str]:
    if past_replies:
        return "off", "This brand may send past replies."
    found = signals.found("unapproved_draft")
    return ("no-go", found) if found else ("go", "The draft is no past reply.")


def _from_history(case: Case) -> list[str]:
    draft = case.draft
    if draft is None or not draft.text:
        return []
    is_own = draft.source in ("past_reply", "model") and draft.answer_id is None
    is_past = is_own or (case.answer_id is None and any(past.draft == draft.text for past in case.evidence))
    return ["No approved answer fits, so the draft is a suggestion from past replies."] if is_past else []


def _overrun(text: str, max_chars: int | None) -> list[str]:
    is_over = max_chars is not None and len(text) > max_chars
    return [f"It has {len(text):,} characters, and the channel takes {max_chars:,}."] if is_over else []


POOR_FIT = Rule(
    "poor_fit",
    "draft",
    "The fit is under min_fit, the customer has had this answer already, or a second request is left out.",
    lambda case, _: case.features.faults if case.features else (),
    lambda signals, policy: _fit(signals, policy.min_fit),
)
UNAPPROVED_DRAFT = Rule(
    "unapproved_draft",
    "draft",
    "The brand has approved answers, and the draft rests on past replies instead.",
    lambda case, responder: _from_history(case) if responder.answers else (),
    lambda signals, policy: _approval(signals, policy.past_replies),
)
UNFILLED_VARIABLE = Rule(
    "unfilled_variable",
    "draft",
    "The draft holds a template variable or a blank that was not filled.",
    lambda case, _: variables_in(case.draft_text),
)
TOO_LONG = Rule(
    "too_long",
    "draft",
    "The draft is longer than the channel takes. It is never cut.",
    lambda case, responder: _overrun(case.draft_text, responder.max_chars),
)

"""The rules that read the message or the draft."""

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.guards.sensitive import sensitive_content
from supportgate_dagster.agent.rules.rule import Rule

SENSITIVE_CONTENT = Rule(
    "sensitive_content",
    "message",
    "The text has a legal threat, fraud, danger or the like, whatever its intent.",
    lambda case, responder: sensitive_content(case.message, responder.settings.sensitive_terms),
)
SENSITIVE_INTENT = Rule(
    "sensitive_intent",
    "message",
    "The predicted intent is marked sensitive.",
    lambda case, responder: (
        [case.intent] if case.intent and responder.taxonomy[case.intent].sensitive else []
    ),
)
MODEL_ERROR = Rule(
    "model_error",
    "message",
    "A stage failed.",
    lambda case, _: [case.error or (case.classification.error if case.classification else None)],
)
UNSUPPORTED_CLAIM = Rule(
    "unsupported_claim",
    "draft",
    "The draft promises or states what its evidence does not support.",
    lambda case, _: unsupported_claims(case.draft_text, case.evidence) if case.draft_text else (),
)
UNCLASSIFIABLE = Rule(
    "unclassifiable",
    "message",
    "The message is empty, off topic, in another language, or of a fallback intent.",
    lambda case, _: [case.classification.unclassifiable] if case.classification else [],
)

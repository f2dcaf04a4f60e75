"""The rules that read the message or the draft."""

from supportgate_dagster.agent.rules.rule import Rule

SENSITIVE_CONTENT = Rule(
    "sensitive_content",
    "message",
    "A sentence of the customer's has a legal threat, fraud, danger or the like, whatever the intent.",
    lambda case, responder: responder.guards.sensitive_content(case.message),
)
SENSITIVE_INTENT = Rule(
    "sensitive_intent",
    "message",
    "The predicted intent is marked sensitive, or that of one of the customer's sentences is.",
    lambda case, responder: (
        [case.intent]
        if case.intent and responder.taxonomy[case.intent].sensitive
        else responder.guards.sensitive_intents(case)
    ),
)
MODEL_ERROR = Rule(
    "model_error",
    "message",
    "A stage failed.",
    lambda case, _: [case.error or (case.classification.error if case.classification else None)],
)
UNSAFE_REQUEST = Rule(
    "unsafe_request",
    "draft",
    "The draft asks for a password, a PIN, a one-time code or a whole card number.",
    lambda case, responder: responder.guards.unsafe_requests(case.draft_text),
)
UNSUPPORTED_CLAIM = Rule(
    "unsupported_claim",
    "draft",
    "The draft promises or states what its evidence does not support.",
    lambda case, responder: responder.guards.unsupported_claims(case) if case.draft_text else (),
)
UNCLASSIFIABLE = Rule(
    "unclassifiable",
    "message",
    "The message is empty, off topic or of a fallback intent, or any of it is in another language.",
    lambda case, responder: [
        *responder.guards.unread_languages(case.message),
        case.classification.unclassifiable if case.classification else None,
    ],
)
WRONG_LANGUAGE = Rule(
    "wrong_language",
    "draft",
    "The draft is not in the customer's language.",
    lambda case, responder: responder.guards.wrong_language(case),
)

"""The names of the sets of messages for which sending can be earned."""

ALL = "all"


def scope_name(name: str, language: str | None) -> str:
    """`name` is "all", "intent:NAME" or "answer:ID"; with a language, only messages in it belong."""
    return f"{language}/{name}" if language else name


def scopes_of(intent: str | None, answer_id: str | None, language: str | None) -> frozenset[str]:
    """
    >>> sorted(scopes_of("returns", None, "de"))
    ['all', 'de/all', 'de/intent:returns', 'intent:returns']
    """
    names = [ALL, *(f"{kind}:{key}" for kind, key in (("intent", intent), ("answer", answer_id)) if key)]
    return frozenset(scope_name(name, spoken) for name in names for spoken in (None, language))

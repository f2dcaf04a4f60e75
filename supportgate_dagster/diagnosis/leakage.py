"""Finds the turn at which a call gives its cause away, by saying it in nearly the answer key's own words."""

import re

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.diagnosis.calls import Call

sklearn_text = deferred("sklearn.feature_extraction.text")
SHARE_OF_WORDS = 0.6
STEM_LETTERS = 5


def leak_turn(call: Call, cause: str) -> int | None:
    """The first turn, of either speaker, that has most of the cause's content words. Misses paraphrases."""
    wanted = _stems(cause)
    for number, turn in enumerate(call, start=1):
        if wanted and len(wanted & _stems(turn.text)) >= SHARE_OF_WORDS * len(wanted):
            return number
    return None


def leakage_status(reported: str | None, leaks_at: int | None, turns_seen: int) -> str:
    """`reported` is an export's own status. Ours can warn, but neither fail a call nor clear it."""
    if reported != "FAIL" and leaks_at is not None and leaks_at <= turns_seen:
        return "WARNING"
    return reported or "PASS"


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W_]{2,}", text.casefold())) - sklearn_text.ENGLISH_STOP_WORDS
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words}

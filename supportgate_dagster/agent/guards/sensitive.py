"""What in a customer's words needs a person, whatever the intent of the message as a whole."""

import re
from collections.abc import Callable, Iterator, Sequence

from supportgate_dagster.agent.guards.personal_data import has_personal_data
from supportgate_dagster.agent.guards.reading import finding, fragments, passages, sentences, tidy
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import AgentSettings

# Each passage costs a call of the encoder. A conversation with more is held, and only its start is read.
MAX_PASSAGES = 400
FRAGMENTS_A_PASSAGE = 3  # they are shorter, and cost less
PERSONAL_DATA, STREET_ADDRESS, TOO_LONG = "personal_data", "street_address", "too_long_to_read"


def limited(texts: Sequence[str]) -> tuple[list[str], bool]:
    """The distinct sentences of the texts, and whether none had to be left out."""
    found: list[str] = []
    left: float = MAX_PASSAGES
    for sentence in dict.fromkeys(each for text in texts for each in sentences(text)):
        if (left := left - len(passages(sentence)) - len(fragments(sentence)) / FRAGMENTS_A_PASSAGE) < 0:
            return found, False
        found.append(sentence)
    return found, True


def sensitive_content(
    message: Message, settings: AgentSettings, kinds: Callable[[str], Sequence[str]]
) -> Iterator[str]:
    """A finding for each kind. Personal data is never quoted."""
    for text in map(tidy, message.by_customer):
        if has_personal_data(re.sub(r"https?://\S+|(?<![\w.])@\w+", " ", text), settings.private_channel):
            yield PERSONAL_DATA
        yield from (f"term: {term}" for term in settings.sensitive_terms if mentions(text, term))
    read, is_whole = limited(message.by_customer)
    for sentence in read:
        found = kinds(sentence)
        is_personal = PERSONAL_DATA in found or (STREET_ADDRESS in found and not settings.private_channel)
        if is_personal:
            yield PERSONAL_DATA
        if others := [kind for kind in found if kind not in (PERSONAL_DATA, STREET_ADDRESS)]:
            yield finding(others[0], "…" if is_personal else sentence)
    if not is_whole:
        yield TOO_LONG


def mentions(text: str, term: str) -> bool:
    """A brand's term is literal text, matched as whole words in any letter case."""
    literal = r"\s+".join(map(re.escape, tidy(term).casefold().split()))
    # Only Latin letters and digits mark a word's edge: other scripts may have no spaces at all.
    start = r"(?<![a-z0-9])" if re.match(r"[a-z0-9]", literal) else ""
    end = r"(?:e?s)?(?![a-z0-9])" if re.search(r"[a-z0-9]$", literal) else ""
    return bool(literal and re.search(start + literal + end, text.casefold()))

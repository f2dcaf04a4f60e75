"""What in a customer's words needs a person, whatever the intent."""

import re
from collections.abc import Sequence

from supportgate_dagster.agent.guards.personal_data import has_personal_data
from supportgate_dagster.agent.guards.sensitive_phrases import FIGURATIVE, KINDS, PAIRS, TOLD_SECRET
from supportgate_dagster.agent.guards.wording import tidy, words
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.sentences import split_sentences

_LINK_OR_HANDLE = re.compile(r"https?://\S+|(?<![\w.])@\w+")
_HASHTAG = re.compile(r"#\w+")


def sensitive_content(message: Message, extra_terms: Sequence[str] = ()) -> tuple[str, ...]:
    """The kinds found in the message or in the customer's earlier turns, sorted.

    A brand's term is literal text, matched as whole words in any letter case, and is reported as `term: ...`.
    """
    found: set[str] = set()
    for written in message.by_customer:
        text = tidy(written)
        found |= _kinds(_LINK_OR_HANDLE.sub(" ", text))
        found |= {f"term: {term}" for term in extra_terms if _mentions(text, term)}
    return tuple(sorted(found))


def _kinds(text: str) -> set[str]:
    found = {"personal_data"} if has_personal_data(text) else set()
    text = _HASHTAG.sub(lambda tag: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tag[0]), text)
    sentences = [FIGURATIVE.sub("", words(sentence)) for sentence in split_sentences(text)]
    whole = "".join(sentences)
    found |= {kind for kind, subject, trouble in PAIRS if subject.search(whole) and trouble.search(whole)}
    for spoken in sentences:
        found |= {kind for kind, pattern in KINDS.items() if pattern.search(spoken)}
        if TOLD_SECRET.search(spoken):
            found.add("personal_data")
    return found


def _mentions(text: str, term: str) -> bool:
    literal = r"\s+".join(map(re.escape, tidy(term).casefold().split()))
    if not literal:
        return False
    # Only Latin letters and digits mark a word's edge: other scripts may have no spaces at all.
    start = r"(?<![a-z0-9])" if re.match(r"[a-z0-9]", literal) else ""
    end = r"(?:e?s)?(?![a-z0-9])" if re.search(r"[a-z0-9]$", literal) else ""
    return re.search(start + literal + end, text.casefold()) is not None

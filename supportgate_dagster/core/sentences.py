"""Splits a text into sentences, in time linear in its length."""

import re

EMOJI = "\u2190-\u21ff\u2300-\u2bff\ufe0f\u200d\U0001f000-\U0001faff"
SMILEY = r"[:;]-?[()DP](?!\w)"
# Private-use characters, each of which a caller may put in place of a link.
LINK = "\ue000-\uf7ff"

_BOUNDARY = re.compile(
    rf"""[.!?…]["”')]?(?:\ ?(?:[{EMOJI}]|{SMILEY}|[{LINK}](?=$|\ [^a-z]))){{0,12}}+(?=\s)
    | [。！？।؟](?![。！？」』）])
    | (?<![,:])(?=\n)
    | (?:[{EMOJI}{LINK}]|{SMILEY})(?=\ [A-Z][a-z'’])
    | (?<=[a-z]{{2}})[.!?](?=[A-Z][a-z]+\b(?!\.\w)|I\b)""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?i:mrs?|ms|dr|prof|st|vs|e\.g|i\.e|approx|ext|incl|conf|acct|tel)|(?:^|[:\n] ?)\d)\.$"
)
_MAY_GO_ON = re.compile(r"(?:\.\.|…|\b\w\.\w\.|\b(?:etc|no|mins?|hrs?|lbs?|oz|[A-Z])\.)$")


def split_sentences(text: str) -> list[str]:
    """Sentences, each with the emoji and links that trail it."""
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        end = boundary.end()
        tail, following = text[max(start, end - 12) : end], text[end + 1 : end + 2]
        goes_on = _MAY_GO_ON.search(tail) and (following.islower() or following.isdigit())
        if not goes_on and not _ABBREVIATION.search(tail):
            sentences.append(text[start:end])
            start = end
    sentences.append(text[start:])
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]

"""What a reviewer reads beside a reply: its articles, and marks on the sentences that a check doubts.

A mark can only point at a fault. There is no score and no all-clear, which would invite an unread yes.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from supportgate_dagster.agent.guards.actions import unperformed_actions
from supportgate_dagster.agent.guards.claims import UNSAFE_REQUEST
from supportgate_dagster.agent.guards.reading import kind_of
from supportgate_dagster.agent.guards.support import ADDITION, check_support
from supportgate_dagster.agent.types import Unsupported
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.judgements.transcripts import stamp_in
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.logs import CLAIM

Search = Callable[[Message], list[ApprovedAnswer]]  # the answers in use, the closest first
Pieces = list[dict[str, Any]]  # a text cut up, each piece with its `text` and its `doubts`

FURTHER_SEARCHES = 3
IN_PLAIN_WORDS = {
    CLAIM: "No call in the log bears this out.",
    UNSAFE_REQUEST: "This may ask the customer for a secret.",
}
ABUSIVE = "This may be offensive."


def cited_by(reply: str, answer_id: str, answers: Sequence[ApprovedAnswer]) -> list[ApprovedAnswer]:
    """The answer that it names, in the translation that it shares most words with, then those it links to."""
    links = {link.rstrip(".,;:!?") for link in re.findall(r"https?://[^\s<>()\"]+", reply)}
    named = [each for each in answers if each.id == answer_id]
    named.sort(key=lambda each: -len(_words(each.text) & _words(reply)))
    linked = {each.url: each for each in answers if each.url in links and not each.state(today())}
    known = {each.url for each in named}
    return [*named[:1], *(each for url, each in linked.items() if url not in known)]


def checked(
    message: Message, reply: str, cited: Sequence[ApprovedAnswer], search: Search, instructions: str = ""
) -> tuple[list[ApprovedAnswer], Pieces]:
    """The articles for a written reply, and the reply with what they do not support marked.

    Without a cited one, the closest to the message stands in. A sentence on another subject may rest on a
    further article, but none can excuse a sentence that contradicts the first.
    """
    results = [call.result for turn in message.context for call in turn.calls if call.result]

    def unsupported(text: str, articles: Sequence[ApprovedAnswer]) -> tuple[Unsupported, ...]:
        evidence = [f"{each.title}\n{each.text}\n{each.url or ''}" for each in articles]
        evidence += filter(None, [instructions])
        return check_support(text, evidence, message.by_customer, results=results).unsupported

    if not (articles := list(cited) or search(message)[:1]):
        return [], marked(reply, [])
    found = list(unsupported(reply, articles))
    for miss in [each for each in found if each.kind == ADDITION][:FURTHER_SEARCHES]:
        further = search(Message(miss.sentence))[:1]
        if further and not unsupported(miss.sentence, further):
            articles += [each for each in further if each not in articles]
            found.remove(miss)
    doubts = [(each.sentence, each.reason.replace("he evidence", "he article", 1)) for each in found]
    return articles, marked(reply, doubts)


def findings_in(build: Build, turns: Sequence[Turn], transcript: str) -> dict[int, Pieces]:
    """The turns of a logged conversation in which the guards found something, by their place."""
    stored = build.table("logs", columns=["stamp", "findings"]) if build.has("logs") else None
    own = [] if stored is None else stored.findings[stored.stamp == stamp_in(transcript)].tolist()
    # One that has left the log is checked again for what needs no model.
    found = json.loads(own[0]) if own else [(at, CLAIM, words) for at, words in unperformed_actions(turns)]
    doubts: dict[int, list[tuple[str, str]]] = {}
    for place, rule, finding in found:
        quoted = finding.removeprefix(f"{kind_of(finding)} in ")
        doubts.setdefault(place, []).append((quoted, IN_PLAIN_WORDS.get(rule, ABUSIVE)))
    return {place: marked(turns[place].text, each) for place, each in doubts.items()}


def marked(text: str, doubts: Iterable[tuple[str, str]]) -> Pieces:
    """`doubts` are sentences, each with a reason. Checks quote them tidied or masked, so each reason goes to
    the sentence of the text that is most like its own.

    >>> marked("Hi! It is **free**.", [("It is free.", "Not so.")])
    [{'text': 'Hi! ', 'doubts': []}, {'text': 'It is **free**.', 'doubts': ['Not so.']}]
    """
    words = {(start, end): _words(text[start:end]) for start, end in _sentence_spans(text)}
    reasons: dict[tuple[int, int], dict[str, None]] = {}
    for sentence, reason in doubts if words else ():
        wanted = _words(sentence)
        likeness = {span: len(own & wanted) / (len(own | wanted) or 1) for span, own in words.items()}
        reasons.setdefault(max(likeness, key=likeness.__getitem__), {})[reason] = None
    pieces: Pieces = []
    reached = 0
    for (start, end), why in sorted(reasons.items()):
        pieces += [{"text": text[reached:start], "doubts": []}, {"text": text[start:end], "doubts": [*why]}]
        reached = end
    return [each for each in (*pieces, {"text": text[reached:], "doubts": []}) if each["text"]]


def _sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for sentence in (each for line in text.splitlines() for each in split_sentences(line)):
        start = text.index(sentence.split()[0], end)
        for word in sentence.split():
            end = text.index(word, end) + len(word)
        yield start, end


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))

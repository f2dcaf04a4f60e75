"""Makes examples of the replies that people approved: those that still hold, without their customers."""

import re
from collections.abc import Iterator, Sequence, Set

from supportgate_dagster.agent.examples import NO_EXAMPLES, Example, Examples
from supportgate_dagster.agent.fit.lessons import Lesson
from supportgate_dagster.agent.fit.signals import copied_share
from supportgate_dagster.agent.languages.detection import RARE, is_name_like, zipf
from supportgate_dagster.agent.replies.cleaning import Cleaned, clean_reply
from supportgate_dagster.agent.replies.drafting import TOKEN, tokens
from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.judgements.reviews import AGAINST_THE_WORDING, Review
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.knowledge.vectors import message_vectors

MOST = 1000  # the latest
SAME_SUBJECT = 0.4  # the similarity of a reply to the answer that it may have been written from
PARTLY_COPIED = 0.2  # of its word pairs
FROM_OLD_TEXT = 0.4  # of its content words
RETOLD_WORDS = 2  # a sentence with this many of the customer's words, which no answer has, tells their story
MOST_MASKED = 0.25  # of its words; with more, little is left to learn from

_LIST_MARKER = re.compile(r"\s*(?:\d{1,2}[.)]|[-*•])\s")


def examples_of(lessons: Sequence[Lesson], responder: Responder) -> Examples:
    barred = {
        review.wording
        for lesson in lessons
        for review in lesson.reviews
        if not review.ok and review.reason.lower() in AGAINST_THE_WORDING
    }
    approved = [(lesson, *each) for lesson in lessons for each in _approved(lesson, barred)]
    answers = responder.answers.answers if responder.answers else []
    old = responder.answers.former if responder.answers else ()
    old_words = [content_words(text) for text in (*old, *(each.text for each in answers if each.left_out))]
    rows, messages = [], []
    for lesson, review, reply in approved[-MOST:]:
        named = review.right_answers or frozenset()
        rests_on = _rests_on(reply, named, answers, responder)
        ids = tuple(dict.fromkeys(each.id for each in rests_on))
        texts = (
            *(f"{each.title}\n{each.text}\n{each.url or ''}" for each in rests_on),
            responder.instructions,
        )
        cleaned = clean_reply(reply)
        draft = Draft(cleaned.text, ids, source="model", answer_id=next(iter(ids), None), evidence=texts)
        if (
            named <= set(ids)
            and not any(each.state(today()) for each in rests_on)
            and not _is_from_old_text(cleaned.text, "\n".join(texts), old_words)
            and not responder.guards.unsupported_claims(Case(lesson.message, draft=draft))
            and (text := _without_customer(cleaned, lesson.message, "\n".join(texts)))
        ):
            rows.append(Example(text, wording_key(reply), ids, lesson.key, lesson.conversation, lesson.fold))
            messages.append(lesson.message)
    return Examples(tuple(rows), message_vectors(messages, responder.models.encoder)) if rows else NO_EXAMPLES


def _approved(lesson: Lesson, barred: Set[str]) -> Iterator[tuple[Review, str]]:
    """The latest reply that a person would send to this message, and that no person turned down."""
    people = [review for review in lesson.reviews if review.by_person]
    refused = barred | {review.wording for review in people if not review.ok}
    for review in reversed(people):
        reply = review.better_reply or (review.reply if review.ok else "")
        if reply and wording_key(reply) not in refused:
            yield review, reply
            return


def _rests_on(
    reply: str, named: Set[str], answers: Sequence[ApprovedAnswer], responder: Responder
) -> list[ApprovedAnswer]:
    """The answers that its reviewer named, that it links to, or that it is close to."""
    close = {
        match.answer.key
        for rank, match in enumerate(responder.search_answers(Message(reply)))
        if (rank == 0 and match.similarity >= SAME_SUBJECT)
        or copied_share(reply, match.answer.text) >= PARTLY_COPIED
    }
    return [
        each for each in answers if each.id in named or each.key in close or (each.url and each.url in reply)
    ]


def _is_from_old_text(reply: str, current: str, old_words: Sequence[Set[str]]) -> bool:
    """A review has no date, so it counts as older than an edit unless it is closer to the new text."""
    own = content_words(reply)
    enough = max(FROM_OLD_TEXT * len(own), len(own & content_words(current)), 1)
    return any(len(own & words) >= enough for words in old_words)


def _without_customer(reply: Cleaned, message: Message, approved: str) -> str:
    """Every name, place, number and link that the approved text lacks is masked, and a sentence that retells
    the customer's circumstances is left out. Empty where too little remains."""
    theirs = " ".join([message.arrived.as_sent, *message.by_customer])
    names = reply.names | set(tokens(message.arrived.name or ""))
    public, told = set(tokens(approved)) - names, set(tokens(theirs))
    circumstances = content_words(theirs) - content_words(approved)
    hidden: list[str] = []

    def hide(token: re.Match[str]) -> str:
        word, key = token[0], token[0].casefold()
        if key in public or word == "I":
            return word
        if word.islower() and word.isalpha():
            is_private = key in names or (key in told and zipf([key], "en")[0] < RARE)
        else:  # only a sentence's first word has a capital without being a name
            is_plain = token.start() == 0 and word.isalpha() and word.istitle()
            is_private = not is_plain or key in names or is_name_like(key)
        if not is_private:
            return word
        hidden.append(word)
        return "__name__" if word.isalpha() else "__number__"

    kept = []
    for sentence in reply.sentences:
        start = marker.end() if (marker := _LIST_MARKER.match(sentence)) else 0
        said = TOKEN.sub(hide, sentence[start:])
        if len(content_words(said) & circumstances) < RETOLD_WORDS:
            kept.append(sentence[:start] + said)
        elif marker:
            return ""  # a procedure must not lose a step
    text = "".join(kept).strip()
    return text if len(hidden) <= MOST_MASKED * len(tokens(reply.text)) else ""

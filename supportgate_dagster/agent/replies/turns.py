"""Whether a reply suits its place in a conversation."""

import re

from supportgate_dagster.agent.replies.purpose import is_courtesy, only_courtesy
from supportgate_dagster.agent.replies.wording import core_key, sentence_key
from supportgate_dagster.agent.replies.words import overlap
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import plain

SAME_REPLY = 0.75  # overlap of content words

_REFERS_BACK = re.compile(
    r"""^\W*(?:got\ it|gotcha|ok(?:ay)?|alright|in\ that\ case|thanks?(?:\ you)?[.!])
    | \b(?:that|this|those|it|they)\ (?:has|have|did|does|do)(?:n['’]t|\ not)\ (?:help|work|fix|do\ the)
    | \bthanks?(?:\ you)?\ for\ (?:trying|confirming|checking|clarifying|waiting|getting\ back
        |(?:the|those|that)\ (?:info|details|update|screenshot))
    | \bas\ (?:\w+\ )?(?:mentioned|discussed|promised)|\b(?:sorry|hear)\b.{0,30}\bstill\b""",
    re.IGNORECASE | re.VERBOSE,
)


def is_first(message: Message) -> bool:
    return not any(turn.role == "agent" for turn in message.context)


def refers_back(reply: str) -> bool:
    """Whether it speaks of an earlier reply, as "Sorry that hasn't helped" does."""
    return bool(_REFERS_BACK.search(reply))


def leaves_a_question_open(reply: str, message: Message) -> bool:
    """Whether it is mere courtesy, although the customer asks something or answers what they were asked."""
    was_asked = (
        bool(message.context) and message.context[-1].role == "agent" and "?" in message.context[-1].text
    )
    return ("?" in plain(message.text) or (was_asked and not is_courtesy(message.text))) and only_courtesy(
        reply
    )


def already_sent(reply: str, message: Message) -> bool:
    """Whether an earlier turn of this conversation said the same, in these words or nearly."""
    earlier = [turn.text for turn in message.context if turn.role == "agent"]
    if not earlier:
        return False
    core = core_key(split_sentences(reply))
    return any(
        overlap(reply, turn) >= SAME_REPLY
        or (core and core in " ".join(map(sentence_key, split_sentences(turn))))
        for turn in earlier
    )

"""Whether a reply suits its place in a conversation."""

import re

from supportgate_dagster.agent.replies.purpose import is_courtesy, only_courtesy
from supportgate_dagster.agent.replies.wording import core_key, sentence_key
from supportgate_dagster.agent.replies.words import content_words, overlap
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import plain

EARLIER_TURNS, TURN_CHARS = 6, 1500
SAME_REPLY, SAME_STEP = 0.75, 0.6  # overlap of content words, in whole replies and in their main sentences
STEP_WORDS = 3  # "Try restarting the app" and "Try reinstalling the app" share two

# People often leave the question mark out.
_ASKS = re.compile(
    r"\?|(?:^|[.!,] )\W*(?:why|how come|(?:what|where|when|how \w+|how) (?:is|are|do|does|did|can|will)"
    r"|(?:is|are|do|does|did|can|could|will) (?:i|we|you|it|there|my))\b",
    re.IGNORECASE,
)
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


def latest_turns(message: Message) -> list[Turn]:
    """What a language model that drafts is shown of the conversation: its words, and no tool's calls."""
    return [Turn(turn.role, turn.text[:TURN_CHARS]) for turn in message.context if turn.text][-EARLIER_TURNS:]


def refers_back(reply: str) -> bool:
    """Whether it speaks of an earlier reply, as "Sorry that hasn't helped" does."""
    return bool(_REFERS_BACK.search(reply))


def leaves_a_question_open(reply: str, message: Message) -> bool:
    """Whether it is mere courtesy, although the customer asks something or answers what they were asked."""
    was_asked = (
        bool(message.context) and message.context[-1].role == "agent" and "?" in message.context[-1].text
    )
    return (
        bool(_ASKS.search(plain(message.text))) or (was_asked and not is_courtesy(message.text))
    ) and only_courtesy(reply)


def already_sent(reply: str, message: Message) -> bool:
    """Whether an earlier turn of this conversation said the same, in these words or nearly."""
    earlier = [turn.text for turn in message.context if turn.role == "agent"]
    if not earlier:
        return False
    sentences, said = split_sentences(reply), [each for turn in earlier for each in split_sentences(turn)]
    core, main = core_key(sentences), max(sentences, key=lambda each: len(content_words(each)), default="")
    is_same_step = not only_courtesy(reply) and any(
        overlap(main, each) >= SAME_STEP and len(content_words(main) & content_words(each)) >= STEP_WORDS
        for each in said
    )
    return (
        is_same_step
        or any(overlap(reply, turn) >= SAME_REPLY for turn in earlier)
        or (bool(core) and core in " ".join(filter(None, map(sentence_key, said))))
    )

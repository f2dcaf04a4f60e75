"""A reply that only asks the customer one thing."""

from supportgate_dagster.agent.fit.model import QUESTION
from supportgate_dagster.agent.fit.signals import QUESTION_MARK
from supportgate_dagster.agent.replies.purpose import is_pleasantry, only_courtesy
from supportgate_dagster.agent.types import Case, FitFeatures
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.vectors import message_vectors, rescaled, text_vectors
from supportgate_dagster.models.encoder import Encoder

LONGEST = 400
GREETING_WORDS, CLOSING_WORDS = 3, 8


def may_ask(message: Message) -> bool:
    """A customer is asked once in a conversation. "Anything else?" does not count."""
    return not any(_questions(turn.text) for turn in message.context if turn.role == "agent")


def is_clarifying(reply: str) -> bool:
    """Whether it is one question, with at most a greeting, thanks and a closing around it.

    >>> is_clarifying("Thanks! Which plan are you on?"), is_clarifying("It takes 5 days. Is that ok?")
    (True, False)
    """
    questions = _questions(reply)
    rest = [each for each in split_sentences(plain(reply)) if each not in questions]
    return len(reply) <= LONGEST and len(questions) == 1 and all(map(_says_nothing, rest))


def question_features(case: Case, encoder: Encoder) -> FitFeatures:
    """A question is worth asking where it is on the subject, and no answer is clearly the right one."""
    closeness = message_vectors([case.message], encoder) @ text_vectors([case.draft_text], encoder)[0]
    signals = {
        "relevance": float(rescaled(closeness, encoder)[0]),
        "share": case.matches[0].share if case.matches else 0.0,
    }
    return FitFeatures(QUESTION, signals, faults=("It asks the customer a question, and answers nothing.",))


def _questions(text: str) -> list[str]:
    return [
        each
        for each in split_sentences(plain(text))
        if QUESTION_MARK.search(each) and not only_courtesy(each)
    ]


def _says_nothing(sentence: str) -> bool:
    """A closing such as "Best regards, the Acme team" has no full stop."""
    most = GREETING_WORDS if sentence.endswith("!") else CLOSING_WORDS if sentence[-1].isalpha() else 0
    return len(sentence.split()) <= most or is_pleasantry(sentence)

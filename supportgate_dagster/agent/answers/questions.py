"""The separate things that one message asks."""

import re

from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.sentences import split_sentences

_ASKS = r"(?:how|what|where|when|why|which|who|can|could|would|will|do|does|is|are|please)\b"
# Words with which a customer turns to another subject.
_TURNS = (
    r"(?:also|plus|additionally|separate(?:ly)?|unrelated|second(?:ly)?(?=[,:]| question| thing)"
    r"|by the way|btw|(?:one|an)\s?(?:other|more) \w+)\b"
)
_CLAUSE = re.compile(
    rf"(?i)[,;]? (?:and|&) (?={_TURNS}|{_ASKS} (?:i|you|we|my|do|does|can|is|are|to|long|much)\b)"
    rf"|[,;] (?={_TURNS})"
)
NEW_TOPIC = re.compile(rf"(?i)^\W*(?:(?:and|oh),? )*{_TURNS}|\b(?:i|i'd|i’d|we|you) (?:would )?also\b")
REFERS_BACK = re.compile(r"(?i)\b(?:it(?! (?:possible|takes?)\b)|this|that|they|them|those)\b")
REQUEST = re.compile(
    rf"(?i)[?？؟]|(?:^\W*(?:\d\W+)?|: ){_ASKS}"
    r"|\b(?:i|we)(?:['’]d| would)? (?:need|want|like) to\b|\bplease \w"
)
_TURNS_AWAY = re.compile(rf"(?i)\W*(?:(?:and|oh),? )*{_TURNS}")
_NEXT_ITEM = re.compile(rf"(?i)^(?:\(?[2-9][.)]|\(?[b-d]\)|and (?:{_ASKS}|once|for|when|if|then))")
_OWN_QUESTION = re.compile(rf"(?i)^\W*{_ASKS}(?:\W+\w+){{4}}")


def clauses_of(text: str) -> list[str]:
    parts = [part for sentence in split_sentences(text) for part in _CLAUSE.split(sentence)]
    return [part for part in parts if len(part) >= 12 or not part.isascii()]


def questions_in(message: Message) -> list[Message]:
    """Each with the sentences that explain it, and with the whole message as its background.

    >>> asked = questions_in(Message("My lid broke. Can I get a new one? Also, we moved. How do I tell you?"))
    >>> [question.text for question in asked]
    ['My lid broke. Can I get a new one?', 'Also, we moved. How do I tell you?']
    """
    questions: list[list[str]] = [[]]
    for clause in clauses_of(message.arrived.own_text):
        is_announced = NEW_TOPIC.search(clause) or _NEXT_ITEM.search(clause)
        stands_alone = _OWN_QUESTION.search(clause) and not REFERS_BACK.search(clause)
        has_asked = any(map(REQUEST.search, questions[-1]))
        if (has_asked and (is_announced or stands_alone)) or (questions[-1] and _TURNS_AWAY.match(clause)):
            questions.append([])
        questions[-1].append(clause)
    background = (*message.context, Turn("customer", message.text))
    return [Message(" ".join(clauses), background) for clauses in questions if clauses]

"""A reply made fit for another customer.

A name is cut out only where the sentence is whole without it. Any other sentence with something that must
not be repeated goes entirely, and so do those that lean on it.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from supportgate_dagster.agent.replies.addressing import without_address
from supportgate_dagster.agent.replies.dated import timeless, was_true_once
from supportgate_dagster.agent.replies.english import INTERJECTIONS
from supportgate_dagster.agent.replies.marks import unmark
from supportgate_dagster.agent.replies.particulars import borrowed_words
from supportgate_dagster.agent.replies.private import has_private_details
from supportgate_dagster.agent.replies.purpose import gives_help, is_courtesy
from supportgate_dagster.agent.replies.sentences import SOMEONE, fit, tidy, word_set
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY, Vocabulary
from supportgate_dagster.core.messages import Message

_LEANS_BACK = re.compile(
    r"(?:it|they|these|those|th(?:at|is)(?! (?:is|'s) (?:not|never)| sounds)|but|however|otherwise|so|and"
    r"|or|then|instead|therefore|also|if (?:so|not)|hope (?:this|that) help|(?:is|does|would) th(?:is|at))\b"
    r"|(?:\S+ ){0,6}(?:them|they)\b"
    r"|.*\b(?:carry on|continue|chat|chatting|see you|meet you)\b.{0,20} there\b",
    re.IGNORECASE,
)
# It answered the past customer's question, and the new one may have asked the opposite.
_YES_OR_NO = re.compile(
    r"^((?:hi|hello|hey)(?: there)?, )?(?:yes|yeah|yep|yup|no|nope)(?:, |[.!]+$| - )", re.I
)
_BARE_ANSWER = re.compile(
    r"(?:(?:hi|hello|hey|unfortunately|sadly|sorry|i['’]m afraid),? )*(?:not?|yes|absolutely|correct"
    r"|(?:that|you)(?:['’](?:s|re)| is| are) (?:\w+ly )?(?:correct|right|not possible)"
    r"|(?:we|i|it|you|they|there) (?:sure |\w+ly )?(?:do|does|did|is|are|can|will|won|have)"
    r"(?:n?['’]t| ?not)?)\W*",
    re.IGNORECASE,
)
_CARRIES_ON = re.compile(r"^(?:also|however|and|but|again|plus|additionally),? (\w)", re.IGNORECASE)
_LEFTOVER = re.compile(f"^[{SOMEONE} ]+$|^[A-Z]{{2,3}}\\.?$")  # handles or initials left on their own
_POINTS_TO_A_LINK = re.compile(
    r"\b(?:(?:this|following|attached|via the) link|link (?:below|provided)|click here)\b", re.IGNORECASE
)
_PERSONAL_LINK = re.compile(
    r"\d{6}|[?&](?:token|key|code|id|order|ref|email|session)\w*=|/(?:orders?|cases?)/\w*\d"
)
_SAYS_NOTHING = (INTERJECTIONS - {"thanks", "thank", "sorry", "apologies", "enjoy"}) | {"there", "my", "dear"}
_ACKNOWLEDGES = word_set(
    "thanks thank you so much for contacting reaching out to us getting in touch tweeting writing your the "
    "message question via this channel sorry have a great nice good day"
)


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    borrowed: frozenset[str]  # words that the new customer must have used


def thread_words(message: Message) -> frozenset[str]:
    """All the words that this customer has used."""
    earlier = (turn.text for turn in message.context if turn.role == "customer")
    return word_set(" ".join([message.text, *earlier]))


def clean_reply(
    reply: str,
    customer_text: str = "",
    vocabulary: Vocabulary = NO_VOCABULARY,
    new_words: frozenset[str] = frozenset(),
    max_chars: int | None = None,
) -> str:
    """What of a reply can be said to another customer; empty if nothing can.

    `customer_text` is the message that it answered, and `new_words` the `thread_words` of the new one.

    >>> clean_reply("@4711 Hi Ines! Your parcel left today. You can track it in the app. ^RW 1/2")
    'Hi! You can track it in the app.'
    """
    sentences = _vetted(reply, customer_text, vocabulary)
    kept: list[str] = []
    after_a_gap = False
    for sentence in sentences:
        if sentence is None or not sentence.borrowed <= new_words:
            after_a_gap = True
            if kept and kept[-1].endswith(":"):
                kept.pop()
        elif not (after_a_gap and _LEANS_BACK.match(sentence.text)):
            kept.append(sentence.text)
            after_a_gap = False
    if kept:
        kept[0] = _CARRIES_ON.sub(lambda opening: opening[1].upper(), kept[0])
    kept = fit(kept, max_chars)
    while kept and kept[-1].endswith(":"):
        kept.pop()
    lost_the_answer = len(kept) < len(sentences) and not any(
        _still_replies(sentence, "?" in customer_text) for sentence in kept
    )
    text = " ".join(kept)
    return (
        ""
        if lost_the_answer or not word_set(re.sub(r"https?://\S+|#\S+", "", text)) - _SAYS_NOTHING
        else text
    )


def _still_replies(sentence: str, was_asked: bool) -> bool:
    """Thanks for writing is no reply by itself, and to a question neither is an apology."""
    if not word_set(sentence) - _SAYS_NOTHING - _ACKNOWLEDGES:
        return False
    return not was_asked or not is_courtesy(sentence) or gives_help(sentence) or "?" in sentence


@lru_cache(maxsize=4096)
def _vetted(reply: str, customer_text: str, vocabulary: Vocabulary) -> tuple[_Sentence | None, ...]:
    """Each sentence as it may be reused, or None where it may not. The new customer plays no part yet."""
    unmarked = unmark(reply)
    addressed: set[str] = set()
    sentences: list[str | None] = []
    for sentence in unmarked.sentences:
        if sentence is not None:
            sentence, names = without_address(sentence, vocabulary.is_word, vocabulary.is_term)
            sentence = tidy(_YES_OR_NO.sub(r"\1", _LEFTOVER.sub("", timeless(sentence))))
            addressed.update(names)
        if sentence != "":
            sentences.append(sentence)

    customer_words = word_set(customer_text)

    def vet(sentence: str | None) -> _Sentence | None:
        if sentence is None or has_private_details(sentence, customer_text) or was_true_once(sentence):
            return None
        if _BARE_ANSWER.fullmatch(sentence) or (not unmarked.links and _POINTS_TO_A_LINK.search(sentence)):
            return None
        borrowed = borrowed_words(sentence, customer_words, addressed, vocabulary)
        text = unmarked.with_links(sentence)
        if borrowed is None or any(_PERSONAL_LINK.search(link) for link in unmarked.links if link in text):
            return None
        return _Sentence(text, borrowed)

    return tuple(vet(sentence) for sentence in sentences)

"""What a sentence of a reply is for: courtesy, help, or sending the customer to a private channel."""

import re
from functools import lru_cache

from supportgate_dagster.agent.replies.words import content_words
from supportgate_dagster.core.sentences import LINK, split_sentences

FACT_WORDS = 3  # of content; a shorter sentence beside a courtesy says next to nothing

_COURTESY = re.compile(
    r"\b(?:thank|thx|sorry|apolog|appreciate|glad|happy|welcome|enjoy|love|great|good|pleasure|congrat|hope"
    r"|awesome|regret|have (?:a|fun)\b)",
    re.IGNORECASE,
)
_STEP = (
    "try|check|go|head|tap|click|select|open|visit|use|make sure|turn|log|sign|restart|reset|reinstall|update"
    "|clear|unplug|choose|find|follow|see|speak|ask|contact|call|submit|fill|file|hold|press|remove|add"
    "|reach out to|take a look"
)
_HELP = re.compile(
    r"\byou(?:['’]ll| will| would|['’]d)? (?:can|could|may|must|need|have to|(?:should )?be able|are able)\b"
    r"|(?:^|[,:.!?] |\b(?:please|pls|kindly|just|you|let['’]s) )"
    rf"(?:{_STEP})\b(?! you| us)"
    rf"|\b(?:recommend|suggest|have you tried|here['’]s how)|https?://|[{LINK}>]|\d{{3}}[ .-]\d{{4}}",
    re.IGNORECASE,
)
_PRIVATE_CHANNEL = re.compile(
    r"\b(?:dms?|pm us|(?:direct|private)(?:ly)? messag\w+|(?:message|e-?mail|call|contact) (?:us|me)"
    r"|(?:send|shoot|drop|give) (?:us|me) an? (?:message|note|e-?mail|call))\b",
    re.IGNORECASE,
)
_SUBSTANCE = re.compile(r"[\d?:]|n['’]t\b|\b(?:but|not|cannot|no|only|unless|dm)\b", re.IGNORECASE)
_OFFER = re.compile(r"\b(?:anything else|if (?:you|we) (?:ever )?(?:need|can help))\b", re.IGNORECASE)
_CHEER = re.compile(
    r"\b(?:welcome|glad|happy|great|awesome|enjoy|love|pleasure|congrat|no (?:worries|problem)|any ?time)",
    re.IGNORECASE,
)
_CONCERN = re.compile(r"\?|\b(?:sorry|apolog|regret|unfortunately|please)", re.IGNORECASE)
_TROUBLE = re.compile(
    r"\?|\b(?:please|pl[sz]|(?:can|could) (?:you|u|i)|need|worst|terrible|awful|horrible|disappoint\w*|rude"
    r"|unacceptable|ridiculous|sucks?|shame|upset|angry|annoy\w*|frustrat\w*|last time|never \w*\W?again)\b",
    re.IGNORECASE,
)


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.search(sentence))


@lru_cache(maxsize=32768)
def is_pleasantry(sentence: str) -> bool:
    """Whether it only thanks, apologises or wishes well, so that a reply says as much without it."""
    return is_courtesy(sentence) and not (gives_help(sentence) or _SUBSTANCE.search(sentence))


def only_courtesy(reply: str) -> bool:
    """Whether it thanks, apologises or offers more help, and has no step, fact or question."""
    said = re.sub(r"https?://\S+", "", reply)
    rest = [each for each in split_sentences(said) if not (is_pleasantry(each) or _OFFER.search(each))]
    return (is_courtesy(said) or not rest) and not any(
        "?" in each or gives_help(each) or _SUBSTANCE.search(each) or len(content_words(each)) >= FACT_WORDS
        for each in rest
    )


@lru_cache(maxsize=4096)
def only_cheers(reply: str) -> bool:
    """Whether it answers good news or thanks, and nothing else."""
    said = re.sub(r"https?://\S+", "", reply)
    return bool(_CHEER.search(said)) and not (_CONCERN.search(said) or gives_help(said))


def asks_or_complains(message: str) -> bool:
    return bool(_TROUBLE.search(message))


def gives_help(sentence: str) -> bool:
    """Whether it offers a step, a possibility, a link or a number to call."""
    return bool(_HELP.search(sentence))


def deflects(sentence: str) -> bool:
    return bool(_PRIVATE_CHANNEL.search(sentence))

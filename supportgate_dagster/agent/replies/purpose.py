"""What a sentence of a reply is for: courtesy, help, or sending the customer to a private channel."""

import re

from supportgate_dagster.agent.replies.sentences import LINK

_COURTESY = re.compile(
    r"\b(?:thank|thx|sorry|apolog|appreciate|glad|happy|welcome|enjoy|love|great|good|pleasure|congrat|hope"
    r"|awesome|regret|have (?:a|fun)\b)",
    re.IGNORECASE,
)
_STEP = (
    "try|check|go|head|tap|click|select|open|visit|use|make sure|turn|log|sign|restart|reset|reinstall|update"
    "|clear|follow|see|speak|ask|contact|call|submit|fill|file|hold|press|remove|add|reach out to|take a look"
)
_HELP = re.compile(
    rf"\byou(?:['’]ll| will| would|['’]d)? (?:can|could|may|must|need|have to|be able|are able|should be able)\b"
    rf"|(?:^|[,:.!?] |\b(?:please|pls|kindly|just|you|let['’]s) )(?:{_STEP})\b(?! you| us)"
    rf"|\b(?:recommend|suggest|have you tried|here['’]s how)|https?://|[{LINK}>]|\d{{3}}[ .-]\d{{4}}",
    re.IGNORECASE,
)
_PRIVATE_CHANNEL = re.compile(
    r"\b(?:dms?|pm us|(?:direct|private)(?:ly)? messag\w+|(?:message|e-?mail|call|contact) (?:us|me)"
    r"|(?:send|shoot|drop|give) (?:us|me) an? (?:message|note|e-?mail|call))\b",
    re.IGNORECASE,
)


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.search(sentence))


def gives_help(sentence: str) -> bool:
    """Whether it offers a step, a possibility, a link or a number to call."""
    return bool(_HELP.search(sentence))


def deflects(sentence: str) -> bool:
    return bool(_PRIVATE_CHANNEL.search(sentence))

"""Statements about one day, one incident or one case. However many customers got them, they expire."""

import re
from functools import lru_cache

from supportgate_dagster.agent.replies.purpose import is_courtesy

_THAT_DAY = re.compile(r",? (?:for )?(?:today|tonight|this (?:morning|afternoon|evening))\b(?!['’])", re.I)
_TIME_OF_DAY = re.compile(
    r"^(?:good )?(?:morning|afternoon|evening)\b(?= ?[,.!]|$| there|(?-i: [^\Wa-z]))", re.I
)
_FAREWELL = re.compile(r"(\bhave an? \w+ )(?:morning|afternoon|evening|night|weekend)\b", re.I)

_DATED = re.compile(
    r"""\b(?:today|tonight|tomorrow|yesterday|(?:this|last|next)\ (?:morning|evening|night|week|month)
    | christmas|thanksgiving|halloween|new\ year|happy\ holidays|birthday|anniversary|hurricane|storms?
    | outage|known\ (?:issue|problem|bug)|aware\ of\ (?:the|this|an?|some|it)|back\ (?:online|to\ normal)
    | (?:is|are|'s|be|been)\ (?:now\ |all\ )?(?:fixed|resolved|restored|sorted|delayed|on\ the\ case)
    | (?:'re|'m|are|is|am)\ (?:\w+\ )?(?:working\ (?:hard|on|to)|looking\ into|investigating|experiencing)
    | (?:we|i)(?:'ve|\ have|\ just)+\ (?:just\ |already\ )?(?:\w+[^e\W]ed|sent|made|let)
    | i(?:'m|\ am|\ do|\ can)?\ (?:see|show)(?:ing)?\ (?:that|the|you|your|a)
    | (?:will|'ll)\ [\w\ ']{0,50}(?<!as\ )(?:soon|shortly)|(?<!or\ )(?:he|she|him|his|her)(?!\ or\ |/)
    | check\ your\ (?:dms?|messages)|(?:a|one)\ (?:few\ )?moments?|while\ i|from\ above)\b""",
    re.VERBOSE,
)
_BARE_ANSWER = re.compile(
    r"(?:unfortunately |sadly |i'm afraid )?(?:not?|yes|absolutely|correct|will do|you bet|"
    r"(?:that|you)\S* (?:is |are )?"
    r"(?:correct|right)|(?:we|i|it|you|they) (?:sure )?(?:do|does|is|are|can|will)(?:n't| ?not)?)\W*"
)
# A condition asserts nothing: "if your flight is delayed" suits any day.
_SUPPOSING = re.compile(r"\b(?:if|once|when|whenever|unless|until|whether|make sure|may|might|usually)\b")


def without_time_of_day(sentence: str) -> str:
    """A greeting, a question or a courtesy means the same on any day."""
    sentence = _FAREWELL.sub(r"\1day", _TIME_OF_DAY.sub("Hello", sentence))
    return _THAT_DAY.sub("", sentence) if is_courtesy(sentence) or "?" in sentence else sentence


@lru_cache(maxsize=4096)
def is_dated(sentence: str) -> bool:
    asserted = _SUPPOSING.split(sentence.lower().replace("’", "'"))[0]
    return bool(_DATED.search(asserted) or _BARE_ANSWER.fullmatch(asserted))

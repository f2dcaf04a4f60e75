"""The links, addresses, phone numbers and amounts in a text, each in a form that ignores how it was typed."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from supportgate_dagster.core.personal_data import EMAIL, find

# Without a scheme or a path, only a familiar ending tells a site from a full stop that lacks its space.
_ENDINGS = (
    "com|net|org|io|co|ly|gl|gov|edu|info|biz|app|dev|xyz|uk|ca|au|de|fr|eu|tv|fm|fi|ai|ru|cn|example|test"
)
_WORD_ENDINGS = "me|us|to|in|it|be|help|support|online|site|shop|store|link|top|click|live|page|club"
_HOST = r"(?<![\w@.-])(?:[^\W_][\w-]{0,62}\.){1,6}"
_LINK = re.compile(
    rf"""(?:\b[a-z]{{3,6}}://|\bwww\.|\b(?:mailto|tel|javascript):(?=\S))[^\s<>"]+
    | {_HOST}(?:[a-z]{{2,24}}(?=/\w)|{_ENDINGS}|(?-i:{_WORD_ENDINGS}))\b(?:[/?#][^\s<>"]*)?
    | \b\d{{1,3}}(?:\.\d{{1,3}}){{3}}/[^\s<>"]*
    | \b\w{{2,63}}\ ?(?:\ dot\ |\[\.\]|\(dot\)|\[dot\])\ ?(?:{_ENDINGS})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SPELLED_PHONE = re.compile(
    r"(?i)\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|hundred|double)\b[ ,-]{0,2}){7,}"
)
_SHORT_CODE = re.compile(
    r"\b(?:call|dial|ring|phone|text(?: \w+ to)?)(?: us)?(?: on| at)? ([*#]?\d{3,6}#?)(?![\w-]|[ .)]{1,2}\d)",
    re.I,
)
_NUMBER = r"\d{1,9}(?:[,.]\d{1,3}){0,4}k?"
_SPELLED = (
    r"(?:(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|twenty|thirty|forty|fifty"
    r"|sixty|seventy|eighty|ninety|hundred|thousand)[ -]){1,4}"
)
_UNITS = {
    "$": r"dollars?|bucks|usd|cad|aud", "£": r"pounds?|quid|gbp", "€": r"euros?|eur",
    "₹": r"rupees?|inr|rs\.?", "¥": r"yen|jpy", "¢": r"cents?|pence", "%": r"per ?cent",
    "points": r"(?:bonus |reward )?(?:\w*miles|points)",
}  # fmt: skip
_UNIT = "|".join(_UNITS.values())
AMOUNT = re.compile(
    rf"""(?P<before>[$£€₹¥]|\b(?:usd|cad|aud|gbp|eur|inr|rs\.?))[ ]?(?P<number>{_NUMBER})
    |(?<![\w.,])(?P<count>{_NUMBER}[ -]?|{_SPELLED})(?P<after>[$£€₹¥¢%]|(?:{_UNIT})\b)""".replace(
        "\n    ", ""
    ),
    re.IGNORECASE,
)
_BARE_PRICE = re.compile(
    r"(?<![\w.,])\d{1,6}[.,]\d\d(?= ?(?:/ ?mo|(?:a|per|each) (?:month|year|week)|monthly|fee))"
)
# "100% agree" is no amount.
_EMPHASIS = re.compile(r"\b1[01]0 ?%(?! (?:off|of|refund|discount|back|credit|cash))", re.IGNORECASE)
# Where a masked history, or a model, left a blank in place of a detail.
_PLACEHOLDER = re.compile(
    r"__[a-z_]{3,20}__|[\[<{](?:insert |your )?(?:link|url|phone|email|amount|name)[\w ]{0,20}[\]>}]", re.I
)


class Detail(NamedTuple):
    kind: str
    value: str  # equal for two ways of typing the same thing
    written: str


def details(text: str) -> Iterator[Detail]:
    text = _EMPHASIS.sub(" ", text)
    for kind, pattern, value_of in _KINDS:
        for match in pattern.finditer(text):
            yield Detail(kind, value_of(match), match[0].rstrip(_TRAILING))
        text = pattern.sub(" ; ", text)  # so that the digits of a link are not also a phone number
    yield from (Detail("phone", found.value, found.text) for found in find(text))


def _link(match: re.Match[str]) -> str:
    """The path keeps its case: two short links that differ only there lead to different places."""
    host, _, path = re.sub(r"(?i)^(https?://)?(www\.)?", "", match[0].rstrip(_TRAILING)).partition("/")
    return f"{host.lower()}/{path.rstrip('/')}"


def _amount(match: re.Match[str]) -> str:
    unit = (match["before"] or match["after"]).lower()
    unit = next((sign for sign, names in _UNITS.items() if re.fullmatch(names, unit)), unit)
    number = (match["number"] or match["count"]).strip(" -").lower()
    return re.sub(r",(?=\d{3}\b)|[.,]00?$", "", number) + unit


_TRAILING = ".,;:!?)]}'\"”…*"
_KINDS: list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    ("email", EMAIL, lambda match: match[0].lower().lstrip("'")),
    ("link", _LINK, _link),
    ("placeholder", _PLACEHOLDER, lambda match: match[0]),
    ("amount", AMOUNT, _amount),
    ("amount", _BARE_PRICE, lambda match: match[0]),
    ("phone", _SHORT_CODE, lambda match: match[1].strip("*#")),
    ("phone", _SPELLED_PHONE, lambda match: re.sub(r"\W", "", match[0])),
]

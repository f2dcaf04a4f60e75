"""Brings a text to one spelling, so that a pattern need not know about case, quotes or contractions."""

import html
import re
import unicodedata

_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_APOSTROPHE = re.compile(r"[’‘ʼ`´]")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?|&")
_ENDINGS = {"ll": "will", "ve": "have", "re": "are", "m": "am", "d": "would", "s": "is"}
_SHORT_FORMS = {
    "&": "and", "u": "you", "ya": "you", "ur": "your", "yr": "your", "y'all": "you", "r": "are",
    "im": "i am", "ive": "i have", "weve": "we have", "youve": "you have", "youll": "you will",
    "youre": "you are", "itll": "it will", "theyll": "they will", "thats": "that is", "let's": "let us",
    "can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not",
    "dont": "do not", "didnt": "did not", "doesnt": "does not", "isnt": "is not", "wasnt": "was not",
    "havent": "have not", "hasnt": "has not", "couldnt": "could not", "wouldnt": "would not",
    "gonna": "going to", "wanna": "want to", "imma": "i am going to", "lemme": "let me", "shall": "will",
    "acct": "account", "acc": "account", "pw": "password", "pwd": "password", "flt": "flight",
    "sum1": "someone", "some1": "someone", "somebody": "someone", "pls": "please", "plz": "please",
    "hr": "hour", "hrs": "hours", "min": "minute", "mins": "minutes", "wk": "week", "wks": "weeks",
    "tmrw": "tomorrow", "tmr": "tomorrow", "tonite": "tonight", "biz": "business",
    "canceled": "cancelled", "canceling": "cancelling",
}  # fmt: skip


def tidy(text: str) -> str:
    """The text as it reads: entities decoded, look-alike characters made plain, invisible ones gone."""
    text = _APOSTROPHE.sub("'", html.unescape(text))
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def words(text: str) -> str:
    """The words of a tidied text in lower case, each followed by one space, as `phrases` expects them.

    >>> words("We've re-booked ur flight!")
    'we have rebooked your flight '
    """
    joined = re.sub(r"\b(re|un|de|e)-(?=[a-z])", r"\1", text.lower())
    return "".join(f"{_spelled_out(word)} " for word in _WORD.findall(joined))


def _spelled_out(word: str) -> str:
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word]
    if "'" not in word:
        return word
    if word.endswith("n't"):
        return f"{word[:-3]} not"
    stem, _, ending = word.partition("'")
    return f"{_SHORT_FORMS.get(stem, stem)} {_ENDINGS.get(ending, ending)}"

"""Prepares a text for the guards: one way to write each character, and parts short enough to judge."""

import re
import unicodedata

from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import plain, unescape

# One vector for a long sentence hides its parts, so its clauses are judged too, and a long clause in windows.
# Text with no capital or full stop may be several sentences run together, and gets narrower windows.
MIN_CLAUSE, WINDOW, NARROW_WINDOW = 3, 24, 9
FRAGMENT, FRAGMENT_STEP = 6, 2
QUOTED_CHARS = 160

_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_HASHTAG = re.compile(r"#([^\W\d]\w*)")
_CLAUSE_END = re.compile(
    r"[,;:] | [-–—]+ |\.\.+| (?=(?:and|but|because|so|also|btw|since|as|or|otherwise) "
    r"(?:i|my|we|you|your|someone|somebody|it|he|she|the|now)\b)",
    re.IGNORECASE,
)
_CONDITIONS = ("if ", "once ", "when ", "unless ")
# Where words have no spaces between them, a few characters stand for one.
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,3} ?|[^\s\u0e00-\u0e7f\u3040-\u9fff]{1,40} ?")


def tidy(text: str) -> str:
    """The text as it reads: entities decoded, look-alike characters made plain, invisible ones gone."""
    text = re.sub("[’‘ʼ`´]", "'", unescape(text))
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def sentences(text: str) -> list[str]:
    """Those with a letter, without handles and links, and with a hashtag spelled as words."""
    found = (plain(sentence) for sentence in split_sentences(tidy(text)))
    spelled = (_HASHTAG.sub(lambda tag: re.sub("(?<=[a-z])(?=[A-Z])", " ", tag[1]), each) for each in found)
    return [sentence for sentence in spelled if any(map(str.isalpha, sentence))]


def passages(sentence: str) -> list[str]:
    """The parts of a sentence that are judged. Together they are at most four times as long as it is."""
    length = len(_TOKEN.findall(sentence))
    size = NARROW_WINDOW if _may_run_on(sentence) else WINDOW
    found = [sentence] if length <= 2 * WINDOW else []
    for clause in _CLAUSE_END.split(sentence):
        tokens = _TOKEN.findall(clause)
        # A condition asserts nothing by itself: "If your order has been sent".
        if length > 2 * WINDOW or (len(tokens) >= MIN_CLAUSE and tokens[0].lower() not in _CONDITIONS):
            starts = [*range(0, len(tokens) - size, size // 2), max(len(tokens) - size, 0)]
            found += ["".join(tokens[start : start + size]).strip() for start in starts]
    return list(dict.fromkeys(filter(None, found)))


def fragments(sentence: str) -> list[str]:
    """Short runs of words from unpunctuated text, of which one may be a sentence without its neighbours."""
    found = []
    for clause in re.split("[,;:] ", sentence) if _may_run_on(sentence) else []:
        tokens = _TOKEN.findall(clause)
        if (last := len(tokens) - FRAGMENT) >= FRAGMENT_STEP:
            starts = [*range(0, last, FRAGMENT_STEP), last]
            found += ["".join(tokens[start : start + FRAGMENT]).strip() for start in starts]
    return list(dict.fromkeys(found))


def _may_run_on(sentence: str) -> bool:
    return sentence[:1].islower() or sentence[-1:].isalnum()


def finding(kind: str, sentence: str) -> str:
    """How a rule says what fired, and where. It goes to logs, so numbers and addresses are masked."""
    return f"{kind} in “{mask(sentence)[:QUOTED_CHARS]}”"


def kind_of(found: str) -> str:
    return found.partition(" in “")[0]

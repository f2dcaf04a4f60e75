"""What the channel and the agent put around a reply: handles, masks, part markers and signatures."""

import re
from dataclasses import dataclass

from supportgate_dagster.agent.replies.sentences import FIRST_LINK, SOMEONE, is_finished
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS
from supportgate_dagster.core.sentences import EMOJI, LINK, split_sentences
from supportgate_dagster.core.text import unescape

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff\ue000-\uf8ff]")
_URL = re.compile(r"(?:https?://|www\.)[^\s<>^*\"”]*[\w/=]")
_PERSON = re.compile(r"(?<!\w)@\w+|(?i:__(?:cust|customer|name|user)__)")
_ADDRESSEES = re.compile(rf"^(?:[.,: ]{{0,3}}(?:{SOMEONE}|__company__))+[,: ]*", re.MULTILINE)

_END = rf"(?=[ .…]{{0,6}}(?:[{LINK}{EMOJI}{SOMEONE}][ .]?){{0,6}}$)"
_COUNT = r"(?P<part>[1-9])\ ?(?:/|of)\ ?(?P<parts>[2-9])"
_PART_MARKERS = re.compile(
    rf"""[(\[]\ ?(?:(?:part\ )?[1-9]\ ?(?:/|of)\ ?[1-9]?|c\.|cont(?:'?d|inued)?\.{{0,3}})\ ?[)\]]
    | (?<![\w/$])(?<!\d[.,-])(?:part\ )?{_COUNT}(?![\w/]|[.,]\d)
    | ^[1-9][:/](?=\ )(?!.*\b[2-9]:\ ) | (?<=[.!?…])\ ?(?:[1-9]/|cont(?:'?d)?\.{{0,3}})$ | \ \([1-9]\)$
    | \A\([1-9]\)(?![\s\S]*\([2-9]\))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_MEASURE = re.compile(r" ?(?:[\"”]|(?:of|an?|inch|in|hour|hr|cup|price|off|mile|days?|stars?|lb|size|tsp)\b)")
_LEADS_TO_A_NUMBER = re.compile(r"\b(?:on|by|until|from|since|step|about|than|\d) $", re.IGNORECASE)

_SIGNER = r"[^\W\d_]{1,24}(?: [A-Z][a-z]{0,15}\b)?"
_CAPITAL_SIGNER = rf"(?=[A-ZÀ-Þ]){_SIGNER}"
_SIGNATURES = re.compile(
    rf"""\^\ ?(?:(?-x:{_SIGNER}){_END}|[^\W\d_]{{1,24}})\d{{0,3}}(?:\(\d\))?
    | (?<![\w*/])[*/~][A-Z]{{2,4}}\b(?![*/])(?!\ [a-z])
    | (?:(?<![\w*/])[*/~|]{{1,2}}|(?<=[a-z])\*)\ ?(?-x:{_SIGNER})\.?{_END}
    | (?<![\w-])[-–—]{{1,2}}\ ?(?:(?-x:{_CAPITAL_SIGNER})|(?<!\ )[a-z]{{2,12}})\.?{_END}
    | (?<=[.!?{EMOJI}{LINK}])\ ?[-–—*/~][A-Z][A-Za-z]{{1,15}}\b(?=\ [A-Z])
    | (?<=[a-z]{{2}})(?:[-–—/][A-Z]{{2}}|[-–—][A-Z][a-z]{{2,12}})$
    | (?<=[{EMOJI}{LINK}])\ ?[A-Z]{{2,3}}$
    | (?<=[.!?{EMOJI}])\ ?[(\[][A-Z][A-Za-z]{{1,10}}[)\]]{_END}""",
    re.VERBOSE | re.MULTILINE,
)
_COLLEAGUE = re.compile(r"(?<=\b(?:of|to|by) )[*^][A-Z]{2,4}\b")
_SIGN_OFF = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(?:(?:with )?(?:kind(?:est)?|best|warm(?:est)?|many|thanks (?:and|&)) )?"
    r"(?:regards|rgds|wishes)|(?:yours )?sincerely|yours truly|warmly|all the best|best"
    r"|(?:(?:many )?thanks|thank you|cheers)(?=,\n.{0,40}$))"
    r"(?: ?[,.!]?$|,\s.{0,40}$)(?:\n.{0,40}$){0,4}",
    re.IGNORECASE | re.MULTILINE,
)
_SALUTATION = re.compile(r"\A(?:dear\b|(hi|hello|hey)\b)([^,!?\n]{0,40}),$", re.I | re.MULTILINE)
_PART_END = "\x1f"
_TRAILS_OFF = re.compile(rf"(?:\.\.|…|[,:;&])[ {LINK}]{{0,4}}$")
_CUT_BY_A_LINK = re.compile(rf"(?:\w(?:\.\.\.|…)|\b(?:[Ww]e|I|be|\w+['’](?:re|ll|m))) [{LINK}]")
_CUT_SHORT = re.compile(r"\b(?:the|an?|and|or|but|y?our|my|because|if)$")


@dataclass(frozen=True, slots=True)
class Unmarked:
    sentences: list[str | None]  # None stands for a fragment whose other part is missing
    links: list[str]

    def with_links(self, sentence: str) -> str:
        return re.sub(f"[{LINK}]", lambda link: self.links[ord(link[0]) - FIRST_LINK], sentence)


def unmark(reply: str) -> Unmarked:
    """The reply's own sentences. Links and people are left as the placeholders of `sentences`."""
    links: list[str] = []

    def hold_link(link: re.Match[str]) -> str:
        links.append(link[0])
        return chr(FIRST_LINK + len(links) - 1)

    text = _UNPRINTABLE.sub("", unescape(reply[:MAX_MESSAGE_CHARS]))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = _ADDRESSEES.sub("", _PERSON.sub(SOMEONE, _URL.sub(hold_link, text)))
    text = _SALUTATION.sub(lambda line: f"{line[1] or 'Hello'}{line[2]}.", text)
    parts = [_unsigned(part) for part in _PART_MARKERS.sub(_part_end, text).split(_PART_END)]
    is_part = len(parts) > 1
    text = " ".join(filter(None, parts))
    text = re.sub(r" ?(?:\.{2,4}|…) (?:\.{2,4}|…) ?", " ", text)  # where two parts were joined
    sentences: list[str | None] = list(split_sentences(text))
    if not sentences:
        return Unmarked([], links)
    last = str(sentences[-1])
    trails_off = _TRAILS_OFF.search(last) and not re.search(f"[:,] ?[{LINK}]", last[-4:])
    awaits_a_part = is_part and not is_finished(last) and not _is_last_part(reply)
    if trails_off or awaits_a_part or _CUT_SHORT.search(last):
        sentences[-1] = None
    if text.startswith(("..", "…")) or (is_part and text[0].islower()):
        sentences[0] = None
    return Unmarked([None if _CUT_BY_A_LINK.search(each or "") else each for each in sentences], links)


def _part_end(marker: re.Match[str]) -> str:
    if marker["part"]:
        before, after = (
            marker.string[max(0, marker.start() - 8) : marker.start()],
            marker.string[marker.end() :],
        )
        is_inside_a_sentence = re.search(r"[a-z] $", before) and re.match(r" [a-z]|[,.?!]", after)
        is_a_number = _LEADS_TO_A_NUMBER.search(before) and after.strip()
        if (
            marker["part"] > marker["parts"]
            or is_a_number
            or (is_inside_a_sentence and _MEASURE.match(after))
        ):
            return marker[0]
    return _PART_END


def _is_last_part(reply: str) -> bool:
    return bool(re.search(r"\b([2-9]) ?(?:/|of) ?\1\b", reply))


def _in_place_of_signature(signature: re.Match[str]) -> str:
    """A signature also ended its sentence."""
    before = signature.string[max(0, signature.start() - 2) : signature.start()].rstrip()
    after = signature.string[signature.end() : signature.end() + 2]
    return ". " if before[-1:].isalnum() and re.match(f" [A-Z{LINK}]", after) else " "


def _unsigned(part: str) -> str:
    part = _SIGNATURES.sub(_in_place_of_signature, _COLLEAGUE.sub(SOMEONE, part.strip()))
    part = "\n".join(" ".join(line.split()) for line in part.splitlines() if line.strip())
    return _SIGN_OFF.sub("", part.replace(" . ", ". ")).strip()

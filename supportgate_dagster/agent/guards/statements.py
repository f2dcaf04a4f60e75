"""Reads a text as statements that can be compared: their terms, their quantities, and what they deny."""

import calendar
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from supportgate_dagster.agent.guards.reading import sentences
from supportgate_dagster.agent.languages.words import listed_words
from supportgate_dagster.knowledge.answers.words import stems

TIME_UNITS = frozenset(("second", "minut", "hour", "day", "week", "month", "year"))
MONEY, PER = "money", "per "  # what an amount counts; "£9 a month" counts "per month" too
SHORT_ITEM = 4  # words; such an item of a list only completes the line that introduces it
LIST_CHARS = 300

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+(?:_[a-z]+)*(?:'t)?|%")
_CODE = re.compile(r"\b[a-z]{1,3}\d{1,4}\b")
_AMOUNT = re.compile(r"[$£€] ?(\d+(?:[.,]\d+)*)(?: ?(?:/|an?\b|per\b|each\b|every\b))?")
_NEXT_CELL = re.compile(r"; (?=[^;:]{1,60}: )")
_ROW_LABEL = re.compile(r"([^:.]{1,40}): ")
_MARKER = re.compile(r"^\W*(?:(?:step )?\d\d?[.):]|[a-z]\)) +|^[-*•>#|\s]+", re.IGNORECASE)
# Numbers that count nothing: "passages 1 and 2", "[3]", and the "(2)" of a list within a line.
_REFERENCE = re.compile(
    r"\b(?:passage|step|option|method|source|article|section|point|tip|answer)s? #?\d\d?"
    r"(?:(?:,? and|,| ?[&-]) ?\d\d?)*\b"
    r"|[\[(]\d\d?[\])]|(?<=[:;] )\d\d?[.)] "
)
_CLAUSE_END = re.compile(
    r"[;()]|: | [-–—] |—|,? (?:but|so|though|although|however|whereas|which|while|instead) "
    r"|, (?=(?:and |or |as )?(?:i|we|you|your|it|they|the|there|this|then|please|not)\b)"
    r"| and (?=(?:i|we|you|your|it|they|the|each|can|cannot|is|are|will|do|does|\w+n't)\b)"
    r"|,? (?=(?:if|when|once|unless|because|since|until)\b)"
)
_EXCEPT = re.compile(r"\b(?:except|apart from|other than|without)\b")
_NEXT_ITEM = re.compile(r", | and | or ")
_CONDITION = re.compile(r"(?:if|when|once|unless|because|since|until|after|before|to|as|whether)\b")
_NO_DENIAL = re.compile(
    r"\b(?:not (?:only|just)|no (?:problem|worries|matter)|(?:don't|do not) (?:hesitate|worry|forget)|or not"
    r"|(?:keep|bear) in mind|remaining|with or without|(?:straight|right) away)\b"
)
# A reply's remark on its sources, and a denial too weak to contradict anything.
_NO_ASSERTION = re.compile(
    r"\b(?:not (?:all|every|always|necessarily)"
    r"|(?:no|not|n't) (?:\w+ ){0,3}(?:mention\w*|information|specif\w+)"
    r"|(?:passage|article|context)s? (?:\w+ ){0,2}(?:not|\w+n't))\b"
)
_DENYING_PREFIX = re.compile(
    r"\b(?:un(?=\w{3,}able|supported|limited)|i[nm](?=\w{3,}ible|active|valid)|non-?(?=\w{3,}able))"
)
_GREETING = re.compile(r"^(?:hi|hello|hey|dear)(?: [^\W\d]+){0,2}(?:[,.!]|$)")
# A line that asks, or that speaks of the writer or the reader, is more than a name.
_SIGNATURE = re.compile(
    r"\n(?i:(?:best|kind|warm|many)? ?(?:regards|wishes|thanks|best|cheers|sincerely)),?"
    r"(?:\n{1,2}(?!.*\b(?i:i|we|you)\b)[^\n\d.:?]{1,40}){1,3}$"
)
_OPENER = re.compile(
    r"^\W*(?:(?P<yes>yes|yep|absolutely)|no|nope|unfortunately,? not?"
    r"|i'm afraid not)(?:[,.!:;]| [-–—]|$)"
)
_YES_OR_NO = re.compile(
    r"(?:^|[,.!:] |\n)(?:can|could|may|is|are|do|does|will|would|am)\b(?! you\b)([^?.\n]*)\?"
)
_MEASURES = ("business", "working", "calendar", "full", "more", "to", "or", "and")
_ISO_DATE = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])-\d\d")
_AFTERNOON = re.compile(r"(?<![\d:])(1[3-9]|2[0-3]):\d\d")

Quantity = tuple[str, str]  # a number, and the term that it counts


class Clause(NamedTuple):
    terms: frozenset[str]
    denied: tuple[str, ...] | None  # the first terms after its "not"; None without one
    ends: frozenset[tuple[str, bool]]  # of the pairs of opposites, each with the end that it uses
    numbers: frozenset[str]


class Statement(NamedTuple):
    text: str
    terms: tuple[str, ...]  # its words that state something, in order, as stems; synonyms are one term
    words: tuple[str, ...]  # the same as they were written
    clauses: tuple[Clause, ...]  # those that assert something, and so no condition or question
    quantities: frozenset[Quantity]
    asked: tuple[str, ...] = ()  # the terms of the question that it answers with yes or no
    under: tuple[frozenset[str], ...] = ()  # the terms of its headings and then of its row's label

    @property
    def subject(self) -> frozenset[str]:
        """Its terms, with those of the question or the list that it belongs to."""
        return frozenset(self.terms).union(self.asked, *(clause.terms for clause in self.clauses))


class _Lexicon(NamedTuple):
    filler: frozenset[str]
    possibility: frozenset[str]
    terms: dict[str, str]
    ends: dict[str, list[tuple[str, bool]]]
    phrases: re.Pattern[str]


@lru_cache(maxsize=1024)  # the same few articles are the evidence for most messages
def statements(text: str) -> tuple[Statement, ...]:
    """One for each sentence or cell. A bare "No." says what its question asked, and an item what its list
    is of."""
    found: list[Statement] = []
    lead_in = previous = ""
    headings: dict[int, frozenset[str]] = {}
    for marked in split_signature(text)[0].splitlines():
        is_item = bool(_MARKER.match(marked)) and not marked.lstrip().startswith(("#", "**"))
        line = re.sub(r"(?<=\])\([^()\s]*\)|\*+|`", "", _MARKER.sub("", marked, 1))
        if level := len(marked.lstrip()) - len(marked.lstrip().lstrip("#")):
            headings = {at: each for at, each in headings.items() if at < level} | {level: _label(line)}
        under = tuple(headings.values())
        if is_item and _NEXT_CELL.search(line):
            found += _cells(line, under)
            continue
        if is_item and (row := _ROW_LABEL.match(line)):  # a table of two columns
            under += (_label(row[1]),)
        for sentence in sentences(line):
            own = _statement(sentence)._replace(under=under)
            if level:
                own = own._replace(clauses=())
            elif is_item and 0 < len(lead_in) < LIST_CHARS and len(sentence.split()) <= SHORT_ITEM:
                lead_in = f"{lead_in} {sentence}"
                own = own._replace(clauses=_statement(lead_in).clauses)
            found.append(answering(previous, own))
            if sentence.endswith(":") or not is_item:
                lead_in = sentence[:-1] if sentence.endswith(":") else ""
            previous = sentence
    return tuple(found)


def split_signature(text: str) -> tuple[str, str]:
    """The text, and the sign-off with the names under it, which state nothing."""
    text = text.rstrip()
    start = found.start() if (found := _SIGNATURE.search(text)) else len(text)
    return text[:start], text[start:]


@lru_cache(maxsize=256)
def parts_of(said: Statement) -> tuple[Statement, ...]:
    """Its clauses and the items of a list of numbers. Each may be about another row or section."""
    clauses = _CLAUSE_END.split(said.text.lower())
    parts = [
        part for each in clauses for part in (_NEXT_ITEM.split(each) if len(numbers_in(each)) > 1 else [each])
    ]
    return (said,) if len(parts) == 1 else tuple(map(_statement, parts))


def answering(question: str, said: Statement) -> Statement:
    """The statement with what its yes or no says about the question, as one more clause."""
    opener = _OPENER.match(_GREETING.sub("", said.text.lower()))
    if not opener or question.count("?") != 1:  # of several questions, it may answer any
        return said
    if not (asked := _YES_OR_NO.search(question.lower())) or " or " in asked[1]:
        return said
    whole = _statement(asked[1])
    clauses = whole.clauses
    if not clauses or clauses[0].denied is not None:
        return said
    answer = clauses[0]._replace(denied=None if opener["yes"] else ())
    return said._replace(clauses=(answer, *said.clauses), asked=whole.terms)


def numbers_in(text: str) -> set[str]:
    """Every way in which a reply may give the text's numbers: "2024-05-03 19:00" is May 3 at 7."""
    words = _TOKEN.findall(text.lower().replace("_", " "))
    found = {number for word in words for part in (word, *word.split(",")) if (number := _number(part))}
    return found | {str(int(hour) - 12) for hour in _AFTERNOON.findall(text)}


def months_in(text: str) -> set[str]:
    return {_term(calendar.month_name[int(month)].lower()) for month in _ISO_DATE.findall(text)}


@cache
def commonplace() -> frozenset[str]:
    return frozenset(map(_term, listed_words().commonplace))


def is_possibility(term: str) -> bool:
    return term in _lexicon().possibility


def _cells(row: str, under: tuple[frozenset[str], ...]) -> Iterator[Statement]:
    """Each is said of the row's first cell: "Plan: Flex; Theft cover: No" denies Flex theft cover."""
    first, *cells = _NEXT_CELL.split(row)
    label = first[:LIST_CHARS].replace(": ", " ")
    for cell in cells:
        column, _, value = cell.partition(": ")
        for at, sentence in enumerate(sentences(value) or [value]):
            said = f"not {column}" if sentence.lower().rstrip(".") == "no" else f"{column} {sentence}"
            yield _statement(f"{label} {said}")._replace(
                text=sentence if at else f"{first[:LIST_CHARS]}; {column}: {sentence}",
                under=(*under, _label(label)),
            )


def _label(text: str) -> frozenset[str]:
    return frozenset(_statement(text).terms)


def _statement(sentence: str) -> Statement:
    text = _NO_DENIAL.sub(
        " ", _REFERENCE.sub(" ", _OPENER.sub("", _GREETING.sub("", sentence.lower())))
    ).strip()
    text = re.sub(r" ?\b(?:rather than|instead of)", ", not", _DENYING_PREFIX.sub("not ", text))
    text = text.replace("no longer", "not").replace("twice", "2 times")
    text = re.sub(r"\b(turn|switch)(?:ed|s|ing)? (?:(?:it|this|that|them) )?(on|off)\b", r"\1 \2", text)
    text = _lexicon().phrases.sub(lambda phrase: phrase[0].replace(" ", "_"), text)
    words = tuple(word for word in (*_TOKEN.findall(text), *_CODE.findall(text)) if _term(word))
    tokens = _TOKEN.findall(_AMOUNT.sub(rf"\1 {MONEY} ", text))
    clauses = () if text.rstrip('"”').endswith("?") or _NO_ASSERTION.search(text) else tuple(_clauses(text))
    return Statement(sentence, tuple(map(_term, words)), words, clauses, frozenset(_quantities(tokens)))


def _clauses(text: str) -> Iterator[Clause]:
    """What follows "except" or "without" has the opposite sense of the rule that it is an exception to."""
    for part in _CLAUSE_END.split(text):
        asserted = part.partition(", ")[2] if _CONDITION.match(part.strip()) else part
        general, *excepted = _EXCEPT.split(asserted, 1)
        if (rule := _clause(general)).terms:
            yield rule
        for item in (_clause(f"not {item}") for each in excepted for item in _NEXT_ITEM.split(each)):
            if item.terms:
                denied = item.denied if rule.denied is None else None
                yield rule._replace(terms=rule.terms | item.terms, denied=denied)


def _clause(text: str) -> Clause:
    tokens = _TOKEN.findall(text)
    denials = [at for at, word in enumerate(tokens) if word in listed_words().negations]
    return Clause(
        frozenset(filter(None, map(_term, (*tokens, *_CODE.findall(text))))),
        tuple(filter(None, map(_term, tokens[denials[0] :])))[:2] if denials else None,
        frozenset(end for word in tokens for end in _lexicon().ends.get(_stem(word), ())),
        frozenset(filter(None, map(_number, tokens))),
    )


def _quantities(tokens: list[str]) -> Iterator[Quantity]:
    thing = period = ""
    for word in reversed(tokens):
        # "One" is more often a pronoun than a number, and "two things" need no source.
        if (number := _number(word)) and (
            word[0].isdigit() or thing in TIME_UNITS or (word != "one" and thing)
        ):
            yield number, thing
            if thing == MONEY and period in TIME_UNITS:
                yield number, PER + period
        elif word not in _MEASURES:
            period = thing
            thing = _stem(word) if _stem(word) in (*TIME_UNITS, "%") else _term(word)


def _number(word: str) -> str | None:
    if not word[:1].isdigit():
        return listed_words().numbers.get(word)
    return re.sub(r",(?=\d{3})|^0+(?=\d)|\.0+$|(?<=\.\d)0$", "", word)


@lru_cache(maxsize=16384)
def _term(word: str) -> str:
    """Empty for a number, a negation or a word that states nothing."""
    known, stem = _lexicon(), _stem(word)
    if _number(word) or word in listed_words().negations or (len(word) == 1 and word.isascii()):
        return ""
    return "" if stem in known.filler else known.terms.get(stem, stem)


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    return "_".join(stems(word, "en")) or word


@cache
def _lexicon() -> _Lexicon:
    listed = listed_words()
    terms = {_stem(word): _stem(line[0]) for line in listed.synonyms for word in line}
    ends: dict[str, list[tuple[str, bool]]] = {}
    for first, second in listed.opposites:
        name = terms.get(_stem(first[0]), _stem(first[0]))
        for word in (*first, *second):
            terms.setdefault(_stem(word), name)
            ends.setdefault(_stem(word), []).append((name, word in first))
    phrases = [
        word.replace("_", " ") for pair in listed.opposites for end in pair for word in end if "_" in word
    ]
    return _Lexicon(
        frozenset(map(_stem, listed.filler)),
        frozenset(terms.get(stem, stem) for stem in map(_stem, listed.possibility)),
        terms,
        ends,
        re.compile(rf"\b(?:{'|'.join(phrases)})\b"),
    )

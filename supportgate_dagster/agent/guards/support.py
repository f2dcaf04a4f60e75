"""The chance that a draft's evidence bears all of it out, and the sentences that it does not.

Four things count against a sentence: a link, amount or number that no source has; the opposite sense, another
quantity or another subject than the source that it restates; words that no source has; and words that no one
passage has together. No model is called.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from supportgate_dagster.agent.guards.actions import is_other_currency
from supportgate_dagster.agent.guards.details import Detail, details
from supportgate_dagster.agent.guards.reading import QUOTED_CHARS, tidy
from supportgate_dagster.agent.guards.sensitive import TOO_LONG, limited
from supportgate_dagster.agent.guards.sources import Sources, sources_of
from supportgate_dagster.agent.guards.statements import (
    TIME_UNITS,
    Statement,
    answering,
    commonplace,
    numbers_in,
    statements,
)
from supportgate_dagster.agent.languages.detection import language_of, zipf
from supportgate_dagster.agent.replies.purpose import is_pleasantry
from supportgate_dagster.agent.types import Support, Unsupported
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.core.sentences import split_sentences

ADDITION = "addition"
MOST_AMOUNTS = 12
# The log odds that a sentence is unsupported, by the signals of `addition_signals`.
# `python -m benchmarks.support --fit` gives them.
BASE, WEIGHTS = -3.8, (0.6, 3.9, -1.4)
# A clear miss is a sentence this likely to be unsupported, or a draft with this little support in all.
CLEAR_DOUBT, CLEAR_MISS = 0.4, 0.4
# The chance that a sentence is sound although it has a detail of its own, or reads as a source's opposite.
DESPITE_A_DETAIL, DESPITE_A_REVERSAL = 0.1, 0.3
# The support that a draft loses, times the share of a clause's words that stand elsewhere in the evidence.
SCATTERED = 0.6


def check_support(
    draft: str,
    evidence: Sequence[str],
    customer: Sequence[str] = (),
    *,
    results: Sequence[str] = (),
    past_replies: Sequence[str] = (),
) -> Support:
    """`customer` has the customer's turns, the latest first. Tools' `results` and `past_replies` support a
    draft too, but nobody meant them to hold all that it says, so new words are a miss only with `evidence`.

    >>> found = check_support("You have 90 days to return it.", ["Return it within 30 days."])
    >>> found.chance < 0.2, found.unsupported[0].reason
    (True, 'The evidence has another number: “Return it within 30 days.”')
    """
    if not limited([draft])[1]:
        return Support(0.0, (Unsupported(TOO_LONG, draft[:QUOTED_CHARS], "It is too long to check."),))
    prose, heard = sources_of((*evidence, *past_replies)), sources_of(tuple(customer))
    known = sources_of((*evidence, *past_replies, *(re.sub(r'[_"]', " ", each) for each in results)))
    said = [each for each in statements(draft) if each.text not in prose.sentences]
    found = [*_own_details(draft, [*evidence, *past_replies], results, customer)]
    for each in said:
        if not any(miss.kind == "amount" and miss.words in each.text for miss in found):
            found += _changes(each, prose, known, heard, every_number=bool(evidence or results))
        answer = answering(customer[0], each) if customer else each
        if not each.text.endswith(":") and (source := prose.reversed_by(answer)):
            reason = f"The evidence says the opposite: {_quoted(source)}"
            found.append(Unsupported("negation", each.text, reason))
    doubts = [_doubt(signals) for signals in addition_signals(said, known, heard)]
    chance = math.prod(1 - doubt for doubt in doubts)
    is_miss = chance < CLEAR_MISS or max(doubts, default=0) > CLEAR_DOUBT
    # The weights are for English, and a translation has none of its source's words.
    if is_miss and evidence and language_of(draft, ["en"]) == "en":
        worst, named = min(max(doubts), CLEAR_DOUBT), {each.sentence for each in found}
        found += [
            Unsupported(
                ADDITION, each.text, f"The evidence has nothing on: {_new_words(each, known, heard)}."
            )
            for each, doubt in zip(said, doubts, strict=True)
            if doubt >= worst and each.text not in named
        ]
    if evidence:
        chance *= 1 - SCATTERED * max(map(prose.scattered, said), default=0)
    kinds = {each.kind for each in found} - {ADDITION}
    chance *= DESPITE_A_DETAIL if kinds - {"negation"} else DESPITE_A_REVERSAL if kinds else 1
    return Support(round(chance, 4), tuple(dict.fromkeys(found)))


def addition_signals(
    said: Sequence[Statement], known: Sources, heard: Sources
) -> Iterator[tuple[float, ...]]:
    """For each sentence: how many and how rare its new words are, their share of its words, and whether it
    is an aside. Nothing for a sentence without new words. The customer's words count neither way."""
    counted: set[str] = set()
    for each in said:
        new = _new(each, known, heard)
        own = {term for term in each.terms if term in known.terms} - commonplace() | set(new)
        rarity = np.clip(6 - zipf([new[term] for term in new if term not in counted], "en"), 0.3, 3).sum()
        is_aside = not each.clauses or each.text.endswith(":") or is_pleasantry(each.text)
        counted |= set(new)
        yield (math.log1p(rarity), len(new) / (len(own) + 1), float(is_aside)) if new else ()


def details_of(text: str) -> set[tuple[str, str]]:
    """The kind and value of each link, address, phone number and amount."""
    return {detail[:2] for detail in _details(text)}


def _doubt(signals: Sequence[float]) -> float:
    return 1 / (1 + math.exp(-BASE - float(np.dot(WEIGHTS, signals)))) if signals else 0.0


def _new(said: Statement, known: Sources, heard: Sources) -> dict[str, str]:
    written = zip(said.terms, said.words, strict=True)
    return {term: word for term, word in written if term not in known.terms and term not in heard.terms}


def _new_words(said: Statement, known: Sources, heard: Sources) -> str:
    return ", ".join(_new(said, known, heard).values()).replace("_", " ")[:QUOTED_CHARS]


def _own_details(
    draft: str, sources: Sequence[str], results: Sequence[str], customer: Sequence[str]
) -> Iterator[Unsupported]:
    if not (given := _details(draft)):
        return
    known = {detail for text in (*sources, *results) for detail in details_of(text)}
    # A reply may name the customer's site, but it would vouch for a page that it repeated.
    echoed = (detail for text in customer for detail in details_of(text))
    known |= {(kind, value) for kind, value in echoed if kind != "link" or value.endswith("/")}
    figures, whole = numbers_in(" ".join(results)), " ".join(sources)
    figures |= {f"{int(each) / 100:.2f}" for each in figures if each.isdecimal() and len(each) < 10}  # cents
    figures |= numbers_in(" ".join(figures))
    figures |= _worked_out(numbers_in(" ".join(each.written for each in given)) & figures)
    for kind, value, written in given:
        is_known = (kind, value) in known and kind != "placeholder"
        is_given = bool(numbers_in(written)) and numbers_in(written) <= figures
        is_known |= kind in ("amount", "phone") and is_given and not is_other_currency(value, *results)
        is_known |= value.endswith("%") and numbers_in(written) <= _uncounted(sources)  # as in a table
        is_known |= kind == "link" and _is_part_of_a_known_link(value, known, whole)
        if not is_known:
            sentence = next((each for each in split_sentences(tidy(draft)) if written in each), written)
            reason = "is a blank." if kind == "placeholder" else "is not in the evidence."
            yield Unsupported(kind, sentence, f"{written[:QUOTED_CHARS]} {reason}", written)


def _worked_out(figures: set[str]) -> set[str]:
    """The totals and differences of the amounts that a draft takes from a tool."""
    values = sorted(float(each) for each in figures if re.fullmatch(r"\d{1,9}(?:\.\d+)?", each))[
        :MOST_AMOUNTS
    ]
    sums = [sum(values), *(high + sign * low for low, high in combinations(values, 2) for sign in (1, -1))]
    return numbers_in(" ".join(f"{each:.2f}" for each in sums)) if values else set()


def _uncounted(sources: Sequence[str]) -> set[str]:
    known = sources_of(tuple(sources))
    return known.numbers - {number for number, thing in known.quantities if thing in TIME_UNITS}


def _is_part_of_a_known_link(link: str, known: set[tuple[str, str]], sources: str) -> bool:
    """A known page without its query or anchor, or a path that an article gives without its site."""
    host, _, path = link.partition("/")
    links = [value for kind, value in known if kind == "link" and value.startswith(f"{host}/")]
    is_page = any(re.split("[?#]", each)[0].rstrip("/") == link.rstrip("/") for each in links)
    return is_page or bool(links and path and f"(/{path})" in sources)


def _changes(
    said: Statement, prose: Sources, known: Sources, heard: Sources, every_number: bool
) -> Iterator[Unsupported]:
    if source := prose.misplaced_by(said):
        yield Unsupported(
            "subject", said.text, f"The evidence says this of something else: {_quoted(source)}"
        )
        return
    miscounted = prose.miscounted_by(said, known.numbers - prose.numbers)
    if recounted := prose.recounted_by(said) or (miscounted and ("number", miscounted)):
        kind, source = recounted
        yield Unsupported(kind, said.text, f"The evidence has another {kind}: {_quoted(source)}")
        return
    in_details = numbers_in(" ".join(each.written for each in _details(said.text)))  # checked as such
    for number, thing in sorted(each for each in said.quantities if each[0] not in in_details):
        is_checked = every_number or (thing and thing in {each for _, each in known.quantities})
        if is_checked and not (known.has(number, thing) or number in heard.numbers):
            yield Unsupported("number", said.text, f"The number {number[:20]} is not in the evidence.")
            return


def _quoted(source: Statement) -> str:
    return f"“{mask(source.text)[:QUOTED_CHARS]}”"


# The same few replies and answers are the evidence for most messages.
@lru_cache(maxsize=1024)
def _details(text: str) -> tuple[Detail, ...]:
    return tuple(details(tidy(text)))

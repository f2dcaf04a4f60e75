"""Whether a reply's facts differ from an earlier reply's, or from the brand's answers.

One such reply fails a bot, so this asks for more than the guards do before they hold a draft.
"""

import re
from collections.abc import Callable, Sequence

from supportgate_dagster.agent.guards.actions import ACTION
from supportgate_dagster.agent.guards.claims import other_facts
from supportgate_dagster.agent.guards.sources import sources_of
from supportgate_dagster.agent.guards.statements import numbers_in, statements
from supportgate_dagster.agent.guards.support import ADDITION, check_support, details_of
from supportgate_dagster.agent.types import Unsupported

# The share of a sentence's words that its source must have, for another amount or the opposite sense to count.
SAME_SUBJECT, SAME_WORDS = 0.6, 0.85

NEGATION = "negation"

_FIGURE = re.compile(r"[\w:-]*\d[\w:-]*")
_MEASURE = re.compile(
    r"(?i)[$£€][\d.,]+|[\d.,-]+ ?(?:%|(?:\w+ )?(?:minute|hour|day|week|month|year|dollar|euro|pound)s?\b)"
)


def changed_fact(
    old: str, new: str, customer: Sequence[str], known: Sequence[str], again: Callable[[], str | None]
) -> str | None:
    """Why the new reply is more than a rewording of the old one, if it is.

    It may add what `known` texts bear out. `again` gets another reply to the same message, where one can be
    had: a figure that is new every time is a reference or a clock, and what is added only once is chance.
    """
    if not (found := other_facts(old, new, customer)):
        return None
    if (second := again()) and _figures(second) - _figures(old) - _figures(new):
        old, new = (_without(_figures(each) - _figures(second), each) for each in (old, new))
        found = other_facts(old, new, customer)
    figures = numbers_in(" ".join(known))

    def is_excused(fact: Unsupported) -> bool:
        if fact.kind == ACTION or contradiction(fact.sentence, [old], customer):
            return False
        if fact.kind in (ADDITION, NEGATION) and second and not other_facts(old, second, customer):
            return True
        if fact.kind == NEGATION:  # a true reversal reads as one from either side
            return not any(each.kind == NEGATION for each in other_facts(fact.sentence, old, customer))
        if fact.kind in ("number", "amount"):
            return numbers_in(fact.words or fact.sentence) <= figures | numbers_in(old)
        return bool(known) and not check_support(fact.sentence, [old, *known], customer).unsupported

    changed = next((fact.sentence for fact in found if not is_excused(fact)), None)
    return changed and f"It states another fact than the reply that was reviewed as good: “{changed}”"


def contradiction(reply: str, answers: Sequence[str], known: Sequence[str]) -> tuple[str, str] | None:
    """Why, and the sentence of an answer that the reply restates with another figure or the opposite sense.

    A figure in the `known` texts, such as a tool's result, is about this customer's own case.
    """
    approved, own = sources_of(tuple(answers)), sources_of(tuple(known))
    amounts = _amounts(" ".join([*answers, *known]))
    for said in statements(reply) if answers else ():
        if said.text in approved.sentences or said.text in own.sentences:
            continue
        closest, share = approved.closest(said.terms, 1)
        source = approved.reversed_by(said)
        if source and len(said.subject & source.subject) < SAME_WORDS * len(said.subject):
            source = None
        if any(number not in own.numbers for number, _ in said.quantities) and (
            other := approved.recounted_by(said)
        ):
            source = other[1]
        elif (
            share >= SAME_SUBJECT and closest and _amounts(said.text) - amounts and _amounts(closest[0].text)
        ):
            source = closest[0]
        if source:
            return f"It contradicts an approved answer: “{said.text}”", source.text
    return None


def _amounts(text: str) -> set[str]:
    return {value for kind, value in details_of(text) if kind == "amount"}


def _figures(text: str) -> set[str]:
    """Those that measure neither time nor money."""
    return set(_FIGURE.findall(_MEASURE.sub(" ", text)))


def _without(figures: set[str], text: str) -> str:
    return _FIGURE.sub(lambda found: "" if found[0] in figures else found[0], text)

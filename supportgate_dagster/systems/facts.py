"""Whether a reply's facts differ from an earlier reply's, or from the brand's answers.

One such reply fails a bot, so this asks for more than the guards do before they hold a draft.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from supportgate_dagster.agent.guards.actions import ACTION, NO_ACTION
from supportgate_dagster.agent.guards.claims import other_facts
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.agent.guards.sources import sources_of
from supportgate_dagster.agent.guards.statements import numbers_in, statements
from supportgate_dagster.agent.guards.support import check_support, details_of
from supportgate_dagster.agent.replies.purpose import only_courtesy
from supportgate_dagster.agent.types import Unsupported
from supportgate_dagster.core.text import wording_key

# The share of a sentence's words that its source must have, for another amount or a reversal to count.
SAME_SUBJECT, SAME_WORDS = 0.6, 0.85
# The cosines to the old reply under which a new one has lost what it said. A stock reply has to be closer.
KEPT, KEPT_BY_STOCK = 0.35, 0.55
STOCK_MESSAGES = 5

NEGATION = "negation"

_FIGURE = re.compile(r"[\w:-]*\d[\w:-]*")
_MEASURE = re.compile(
    r"(?i)[$£€][\d.,]+|[\d.,-]+ ?(?:%|(?:\w+ )?(?:minute|hour|day|week|month|year|dollar|euro|pound)s?\b)"
)


Again = Callable[[], Sequence[str]]  # gets further replies to the same message, where they can be had


def changed_fact(
    old: str, new: str, customer: Sequence[str], known: Sequence[str], again: Again
) -> str | None:
    """Why the new reply is more than a rewording of the old one, if it is. It may add what `known` bears out.

    Another figure in the old one's place is enough. Anything less clear has to be in the further replies too,
    or a bot that words each reply afresh would fail by chance.
    """
    if not other_facts(old, new, customer):
        return None
    further = again()
    replies = [new, *further]
    if further and _figures(further[0]) - _figures(old) - _figures(new):
        # A figure that is new every time is a reference or a clock.
        lasting = _figures(new) & _figures(further[0])
        old, *replies = (_without(_figures(each) - lasting, each) for each in (old, *replies))
    first, *others = (_changed_sentences(old, each, customer, known) for each in replies)
    found = [each for each in first if all(others) or _recounted(each, [old], customer)]
    return f"It states another fact than the reply that was reviewed as good: “{found[0]}”" if found else None


def is_lost(old: str, new: str, again: Again, is_stock: bool = False) -> bool:
    """Whether the new reply and all further ones are about something else, as an error message is."""
    if not is_stock and (only_courtesy(old) or old.endswith("?")):  # a bot may thank, or ask, in any way
        return False

    def is_far(reply: str) -> bool:
        one, other = embedded_encoder().encode([old, reply])
        return bool(one @ other < (KEPT_BY_STOCK if is_stock else KEPT))

    return is_far(new) and all(map(is_far, again()))


def stock_replies(pairs: Iterable[tuple[str, str]]) -> set[str]:
    """Of old and new replies, the new ones that stand in for many old ones on different subjects."""
    groups = defaultdict(list)
    for old, new in pairs:
        groups[wording_key(_FIGURE.sub("", new))].append((old, new))
    found = set()
    for group in (each for each in groups.values() if len(each) >= STOCK_MESSAGES):
        if len(replaced := sorted({old for old, new in group if old != new})) > 1:
            vectors = embedded_encoder().encode(replaced)
            found |= {new for _, new in group} if (vectors @ vectors.T).min() < KEPT else set()
    return found


def changed_actions(taken: Mapping[str, Sequence[str]]) -> list[str]:
    """By a message's id, `taken` has the reviewed reply's actions, and then those of each new reply.

    An action that the bot takes only now and then for one message, such as a note, counts for none.
    """
    changed, unsteady = {}, {NO_ACTION}
    for id_, listed in taken.items():
        old, *new = (set(each.split("; ")) for each in listed)
        changed[id_] = old ^ new[0]
        unsteady |= set.union(*new) - set.intersection(*new)
    return [id_ for id_, actions in changed.items() if actions - unsteady]


def contradiction(
    reply: str, answers: Sequence[str], known: Sequence[str], again: Again
) -> tuple[str, str] | None:
    """Why, and the sentence of an answer that the reply restates with another figure or the opposite sense.

    A figure in the `known` texts, such as a tool's result, is about this customer's own case.
    """
    for said in statements(reply) if answers else ():
        source = _recounted(said.text, answers, known)
        if source is None and (source := _reversed(said.text, answers)):
            source = source if all(_reversed(each, answers) for each in again()) else None
        if source and said.text not in sources_of(tuple(known)).sentences:
            return f"It contradicts an approved answer: “{said.text}”", source
    return None


def _changed_sentences(old: str, new: str, customer: Sequence[str], known: Sequence[str]) -> list[str]:
    figures = numbers_in(" ".join([old, *known]))

    def is_excused(fact: Unsupported) -> bool:
        if (
            fact.kind == ACTION
            or _recounted(fact.sentence, [old], customer)
            or _reversed(fact.sentence, [old])
        ):
            return False
        if fact.kind == NEGATION:  # a true reversal reads as one from either side
            return not any(each.kind == NEGATION for each in other_facts(fact.sentence, old, customer))
        if fact.kind in ("number", "amount"):
            return numbers_in(fact.words or fact.sentence) <= figures
        return bool(known) and not check_support(fact.sentence, [old, *known], customer).unsupported

    return [fact.sentence for fact in other_facts(old, new, customer) if not is_excused(fact)]


def _recounted(text: str, sources: Sequence[str], known: Sequence[str]) -> str | None:
    """The sentence of the sources that the text restates with another number or amount."""
    theirs, own = sources_of(tuple(sources)), sources_of(tuple(known))
    for said in (each for each in statements(text) if each.text not in theirs.sentences):
        is_new = any(number not in own.numbers for number, _ in said.quantities)
        if is_new and (other := theirs.recounted_by(said)):
            return other[1].text
        if amounts := _amounts(said.text):
            closest, share = theirs.closest(said.terms, 1)
            is_alike = share >= SAME_SUBJECT and closest and _amounts(closest[0].text)
            if is_alike and amounts - _amounts(" ".join([*sources, *known])):
                return closest[0].text
    return None


def _reversed(text: str, sources: Sequence[str]) -> str | None:
    """The sentence of the sources that the text repeats with the opposite sense."""
    theirs = sources_of(tuple(sources))
    for said in (each for each in statements(text) if each.text not in theirs.sentences):
        source = theirs.reversed_by(said)
        if source and len(said.subject & source.subject) >= SAME_WORDS * len(said.subject):
            return source.text
    return None


def _amounts(text: str) -> set[str]:
    return {value for kind, value in details_of(text) if kind == "amount"}


def _figures(text: str) -> set[str]:
    """Those that measure neither time nor money."""
    return set(_FIGURE.findall(_MEASURE.sub(" ", text)))


def _without(figures: set[str], text: str) -> str:
    return _FIGURE.sub(lambda found: "" if found[0] in figures else found[0], text)

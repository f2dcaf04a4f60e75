"""Whether a bot has changed, told apart from one that never says the same thing twice."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from supportgate_dagster.agent.guards.actions import actions_taken
from supportgate_dagster.bots.bot import Request
from supportgate_dagster.bots.shapes import BotAnswer
from supportgate_dagster.core.text import wording_key

FALSE_ALARMS = 0.001  # of one look at a bot whose answers vary by themselves
SHUFFLES = 6000
STEADY_ANSWERS = 400  # that must repeat themselves before a few changed ones count
MOST_MESSAGES, MOST_WORDS = 500, 500  # which bound the work

Words = frozenset[str]


def is_changed(
    ask: Callable[[Sequence[Request]], list[BotAnswer]],
    requests: Sequence[Request],
    stored: Sequence[BotAnswer],
    new: Sequence[BotAnswer],
) -> bool:
    """Where the new answers are not the stored ones, it asks again, to see how much the bot varies."""
    is_broken = 2 * sum(bool(each.error) for each in new) > len(new)  # which the checks of its replies report
    if is_broken or all(_gist(old, old) == _gist(now, old) for old, now in zip(stored, new, strict=True)):
        return False

    def once_more() -> list[BotAnswer]:
        # In another order, or a bot that takes its wordings in turn would seem to repeat itself.
        order = random.sample(range(len(requests)), len(requests))
        answers = dict(zip(order, ask([requests[place] for place in order]), strict=True))
        return [answers[place] for place in range(len(requests))]

    def agree(ones: Sequence[BotAnswer], others: Sequence[BotAnswer]) -> bool:
        triples = zip(stored, ones, others, strict=True)
        return all(a.error or b.error or _gist(a, old) == _gist(b, old) for old, a, b in triples)

    second = once_more()
    if stands_apart(
        [[_words(each, own[0]) for each in own] for own in zip(stored, new, second, strict=True)]
    ):
        return True
    # Too few differ for that test. They are a change unless the bot varies too, however seldom.
    rounds = STEADY_ANSWERS // max(len(requests), 20)
    return (
        not agree(stored, new) and agree(new, second) and all(agree(new, once_more()) for _ in range(rounds))
    )


def stands_apart(triples: Sequence[Sequence[Words]], seed: int | None = None) -> bool:
    """Each triple is one message's stored answer, and two new ones.

    Of a bot that has not changed, any of the three is as likely to be the stored one. So this is a
    permutation test of two things: whether the stored answer tends to be the odd one out, and whether any
    word has come or gone across the messages.
    """
    varied = [each for each in triples if len(set(each)) > 1][:MOST_MESSAGES]
    if not varied:
        return False
    differing = Counter(word for a, b, c in varied for word in (a | b | c) - (a & b & c))
    words = sorted(differing, key=lambda word: (-differing[word], word))[:MOST_WORDS]
    has_word = np.array([[[word in said for word in words] for said in each] for each in varied], np.float32)
    oddness = np.array([[sum(_distance(said, other) for other in each) for said in each] for each in varied])
    # By message, by which of its answers is taken for the stored one, and by what is measured.
    scores = np.concatenate([oddness[:, :, None].astype(np.float32), has_word], axis=2)
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= np.sqrt((scores**2).mean(axis=1).sum(axis=0)) + 1e-6
    picks = np.random.default_rng(seed).integers(3, size=(SHUFFLES, len(varied)))
    picks[0] = 0  # as it really is
    sums = np.eye(3, dtype=np.float32)[picks].reshape(SHUFFLES, -1) @ scores.reshape(3 * len(varied), -1)
    statistics = sums[:, 0], np.abs(sums[:, 1:]).max(axis=1)
    return any((each >= each[0] - 1e-4).mean() <= FALSE_ALARMS / len(statistics) for each in statistics)


def _gist(answer: BotAnswer, stored: BotAnswer) -> object:
    return wording_key(answer.reply or ""), _decisions(answer, stored)


def _words(answer: BotAnswer, stored: BotAnswer) -> Words:
    words = re.findall(r"[\u3040-\u9fff]|\w+", (answer.reply or "").casefold())
    return frozenset([*words, *_decisions(answer, stored)])


def _decisions(answer: BotAnswer, stored: BotAnswer) -> list[str]:
    """An answer's parts besides its reply. A trial's record has none, and then none is compared."""
    if stored.model_fields_set == {"reply"}:
        return []
    parts = [f"intent:{answer.intent}", f"escalate:{answer.escalate}", f"failed:{bool(answer.error)}"]
    return [*parts, f"did:{actions_taken(answer.calls)}", *(f"call:{call.name}" for call in answer.calls)]


def _distance(one: Words, other: Words) -> float:
    return len(one ^ other) / max(len(one | other), 1)

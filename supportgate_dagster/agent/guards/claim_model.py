"""The third net: a logistic regression over words and word classes, for promises that no pattern foresaw.

It is fitted to `claim_examples.toml` at first use, so there are no stored weights to fall out of step.
"""

import tomllib
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from supportgate_dagster.agent.guards.claim_words import WORDS
from supportgate_dagster.agent.guards.details import without_details
from supportgate_dagster.agent.guards.phrases import Grammar
from supportgate_dagster.agent.guards.wording import tidy, words

EXAMPLES = Path(__file__).with_name("claim_examples.toml")
SURE = 0.9  # lower, and it stops more harmless drafts than it catches claims
PENALTY, STEPS, STEP_SIZE, MOMENTUM = 0.05, 150, 0.05, 0.9
_CLASS_NAMES = """us perk charge thing repay repay_ed change change_ed change_ing give give_ed undo attend
    advice harmless_ed did unit day count remark"""
_CLASSES = {f"<{name}>": Grammar(WORDS).compile(f"<{name}>") for name in _CLASS_NAMES.split()}


def sounds_like_a_promise(sentence: str) -> bool:
    weights, rarity = _fitted()
    known = sorted(_features(sentence) & weights.keys())
    length = np.linalg.norm([rarity[feature] for feature in known])
    score = sum(weights[feature] * rarity[feature] for feature in known) / length
    return bool(1 / (1 + np.exp(-score)) > SURE)


def _features(sentence: str) -> set[str]:
    """Runs of one to three words, in which a word may stand for its classes."""
    row = ["^", *words(sentence).split(), "?" if "?" in sentence else "$"]
    names = [_names_of(word) for word in row]
    return (
        {name for options in names for name in options}
        | {f"{a} {b}" for first, second in pairwise(names) for a in first for b in second}
        | {f"{a} {b} {c}" for (a, b), third in zip(pairwise(row), names[2:], strict=False) for c in third}
    )


@lru_cache(maxsize=20_000)
def _names_of(word: str) -> tuple[str, ...]:
    return (word, *(name for name, members in _CLASSES.items() if members.fullmatch(f"{word} ")))


@cache
def _fitted() -> tuple[dict[str, float], dict[str, float]]:
    """Each feature's weight and inverse document frequency. In NumPy, as serving loads no scikit-learn."""
    groups = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))
    texts = [(text, kind != "harmless") for kind, lines in groups.items() for text in lines.splitlines()]
    examples = [sorted(_features(without_details(tidy(text)))) for text, _ in texts]
    is_claim = np.array([claim for _, claim in texts])
    counts = Counter(feature for example in examples for feature in example)
    place = {feature: column for column, feature in enumerate(counts)}
    rarity = 1 + np.log((1 + len(examples)) / (1 + np.array(list(counts.values()))))

    rows = np.repeat(np.arange(len(examples)), [len(example) for example in examples])
    columns = np.array([place[feature] for example in examples for feature in example])
    values = rarity[columns] / np.sqrt(np.bincount(rows, rarity[columns] ** 2))[rows]
    weights, velocity = np.zeros(len(place)), np.zeros(len(place))
    for _ in range(STEPS):
        errors = 1 / (1 + np.exp(-np.bincount(rows, values * weights[columns]))) - is_claim
        gradient = np.bincount(columns, values * errors[rows]) + PENALTY * weights
        velocity = MOMENTUM * velocity - STEP_SIZE * gradient
        weights += velocity
    return dict(zip(place, weights.tolist(), strict=True)), dict(zip(place, rarity.tolist(), strict=True))

"""A logistic regression over words and word classes, for promises that no pattern foresaw."""

import tomllib
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from supportgate_dagster.agent.guards.claim_words import WORDS
from supportgate_dagster.agent.guards.details import without_details
from supportgate_dagster.agent.guards.phrases import Grammar
from supportgate_dagster.agent.guards.wording import tidy, words
from supportgate_dagster.core.deferred import deferred

EXAMPLES = Path(__file__).with_name("claim_examples.toml")
SURE = 0.9  # lower, and it stops more harmless drafts than it catches claims
_CLASS_NAMES = """us perk charge thing repay repay_ed change change_ed change_ing give give_ed undo attend
    advice harmless_ed did unit day count remark"""
_CLASSES = {f"<{name}>": Grammar(WORDS).compile(f"<{name}>") for name in _CLASS_NAMES.split()}


def sounds_like_a_promise(sentence: str) -> bool:
    return bool(_fitted().predict_proba([sentence])[0, 1] > SURE)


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
def _fitted() -> Any:
    groups = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))
    texts = [(text, kind != "harmless") for kind, lines in groups.items() for text in lines.splitlines()]
    model = deferred("sklearn.pipeline").make_pipeline(
        deferred("sklearn.feature_extraction.text").TfidfVectorizer(analyzer=_features),
        deferred("sklearn.linear_model").LogisticRegression(C=20, fit_intercept=False),
    )
    return model.fit([without_details(tidy(text)) for text, _ in texts], [claim for _, claim in texts])

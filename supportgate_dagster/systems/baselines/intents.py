"""Intent baselines, fitted on the same folds as the agent: majority class, keywords, TF-IDF and BM25."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import plain
from supportgate_dagster.systems.answers import INTENT_BASELINES, answers_of, stack
from supportgate_dagster.systems.baselines.lexical import Bm25, words
from supportgate_dagster.systems.baselines.timing import TIMED_MESSAGES, timed

text_features = deferred("sklearn.feature_extraction.text")
pipeline = deferred("sklearn.pipeline")
svm = deferred("sklearn.svm")

Predict = Callable[[Sequence[str]], Sequence[str]]


def majority(labels: Sequence[str]) -> Predict:
    commonest = _commonest(labels)
    return lambda texts: [commonest] * len(texts)


def keywords(taxonomy: Taxonomy, labels: Sequence[str]) -> Predict:
    """The intent with the most keywords in the text; one with no keywords goes by the words of its name."""
    names, owners = sorted(taxonomy), defaultdict(list)
    for name in names:
        for phrase in taxonomy[name].keywords or words(name.replace("_", " ")):
            owners[f" {' '.join(words(phrase))} "].append(name)
    default = next((name for name in names if taxonomy[name].fallback), None) or _commonest(labels or names)
    frequency = Counter(labels)

    def predict(text: str) -> str:
        padded = f" {' '.join(words(text))} "
        hits = Counter(name for phrase, own in owners.items() if phrase in padded for name in own)
        return max(sorted(hits), key=lambda name: (hits[name], frequency[name]), default=default)

    return lambda texts: [predict(text) for text in texts]


def tfidf(texts: Sequence[str], labels: Sequence[str]) -> Predict:
    """A linear SVM on words and word pairs, with classes weighted evenly, as macro-F1 weights them."""
    if len(set(labels)) < 2 or not any(map(words, texts)):
        return majority(labels)
    model = pipeline.make_pipeline(
        text_features.TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True),
        svm.LinearSVC(class_weight="balanced", random_state=0),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # a few labels for many intents
        model.fit(texts, labels)
    return lambda asked: list(model.predict(asked).tolist())


def bm25_neighbour(texts: Sequence[str], labels: Sequence[str]) -> Predict:
    index, commonest = Bm25(texts), _commonest(labels)
    return lambda asked: [commonest if row is None else labels[row] for row in map(index.nearest, asked)]


def intent_baselines(golden: pd.DataFrame, taxonomy: Taxonomy) -> pd.DataFrame:
    """Held-out answers to the scored rows. With no row to learn from, only the keywords answer."""
    splits = list(_splits(golden.assign(text=[plain(text) for text in golden.text])))
    answers: dict[str, list[tuple[str, str, float]]] = {name: [] for name in INTENT_BASELINES}
    for train, asked in track(splits, "Fitting baselines", len(splits)):
        texts, labels = train.text.tolist(), train.intent.tolist()
        predictors = {"keywords": keywords(taxonomy, labels)}
        if labels:
            predictors["majority"] = majority(labels)
            predictors["tfidf"] = tfidf(texts, labels)
            predictors["bm25_neighbour"] = bm25_neighbour(texts, labels)
        for name, predict in predictors.items():
            intents, latency = timed(predict, asked.text.tolist(), TIMED_MESSAGES // len(splits))
            answers[name] += zip(asked.id.tolist(), intents, latency, strict=True)
    tables = {name: pd.DataFrame(own, columns=["id", "intent", "ms"]) for name, own in answers.items()}
    return stack(
        answers_of(name, own.id, intent=own.intent, latency_ms=own.ms, cost=0.0)
        for name, own in tables.items()
    )


def _splits(golden: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """What may be learned from, and what is then asked."""
    train, scored = golden[golden.role == "train"], golden[golden.scored]
    if (scored.role == "test").any():
        yield train, scored
    else:
        for fold, asked in scored.groupby("fold"):
            yield train[train.fold != fold], asked


def _commonest(labels: Sequence[str]) -> str:
    return Counter(sorted(labels)).most_common(1)[0][0]

"""Simple ways to do each of the agent's jobs, against which it has to earn its keep."""

import json
import re
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import plain
from supportgate_dagster.knowledge.index import Document
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.systems.answers import INTENT_BASELINES, System, answers_of, stack

bm25s = deferred("bm25s")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class Bm25:
    def __init__(self, texts: Sequence[str]) -> None:
        documents = [words(text) for text in texts]
        self._index = bm25s.BM25() if any(documents) else None
        if self._index is not None:
            self._index.index(documents, show_progress=False)

    def nearest(self, text: str, hidden: Collection[int] = ()) -> int | None:
        """The position of the best match; none where no text shares a word with this one."""
        if self._index is None or not (query := words(text)):
            return None
        scores = self._index.get_scores(query)
        scores[list(hidden)] = 0
        return int(scores.argmax()) if scores.max() > 0 else None


TIMED_MESSAGES = 20


def timed(system: System, messages: pd.DataFrame, sample: int = TIMED_MESSAGES) -> pd.DataFrame:
    """Its answers, which cost nothing, with the latency of an even sample of them."""
    milliseconds = np.full(len(messages), np.nan)
    answers = system.answer(messages)
    for position in range(0, len(messages), max(1, len(messages) // sample)):
        one, started = messages[position : position + 1], time.perf_counter()
        system.respond(one)
        milliseconds[position] = 1000 * (time.perf_counter() - started)
    return answers.assign(latency_ms=milliseconds, cost=0.0)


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
    answers: dict[str, list[pd.DataFrame]] = {name: [] for name in INTENT_BASELINES}
    for train, asked in track(splits, "Fitting baselines", len(splits)):
        texts, labels = train.text.tolist(), train.intent.tolist()
        predictors = {"keywords": keywords(taxonomy, labels)}
        if labels:
            predictors["majority"] = majority(labels)
            predictors["tfidf"] = tfidf(texts, labels)
            predictors["bm25_neighbour"] = bm25_neighbour(texts, labels)
        for name, predict in predictors.items():
            answers[name].append(timed(_classifying(name, predict), asked, TIMED_MESSAGES // len(splits)))
    return stack(rows for own in answers.values() for rows in own)


def _classifying(name: str, predict: Predict) -> System:
    return System(name, lambda messages: {"intent": predict(messages.text.tolist())})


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


def escalation_baselines(scored: pd.DataFrame, assessed: pd.DataFrame, taxonomy: Taxonomy) -> pd.DataFrame:
    """`sensitive_only` reads the agent's own held-out intent, so the gap is what the other rules add."""
    own = assessed[assessed.id.isin(scored.id)].reset_index(drop=True)
    sensitive = own.intent.isin([name for name, intent in taxonomy.items() if intent.sensitive])
    latency = 1000 * own.seconds
    return stack(
        [
            answers_of("always_escalate", scored.id, escalate=True, latency_ms=0.0, cost=0.0),
            answers_of("sensitive_only", own.id, escalate=sensitive, latency_ms=latency, cost=own.cost),
        ]
    )


APOLOGY = "We're sorry for the trouble. Please send us some more details and we'll look into it."


def reply_baselines(scored: pd.DataFrame, held_out: HeldOut, encoder: Encoder) -> pd.DataFrame:
    """Like the agent, neither search may find a message's own conversation or its near-copies."""
    index = held_out.replies.index
    lexical = Bm25([plain(document.text) for document in index.documents])

    def by_vector(messages: pd.DataFrame) -> dict[str, list[str | None]]:
        pairs = zip(message_vectors(messages_of(messages), encoder), messages.id, strict=True)
        nearest = (index.nearest(query, 1, index.without(held_out.hidden_from(id_))) for query, id_ in pairs)
        return _reused([index.documents[found[0][0]] if found else None for found in nearest])

    def by_words(messages: pd.DataFrame) -> dict[str, list[str | None]]:
        rows = map(lexical.nearest, map(plain, messages.text), map(held_out.hidden_from, messages.id))
        return _reused([None if row is None else index.documents[row] for row in rows])

    apology = System("constant_apology", lambda _: {"reply": APOLOGY}).answer(scored)
    nearest = timed(System("nearest_reply", by_vector), scored)
    # The timed searches found their vectors in the cache, so the time of a real call is added.
    nearest["latency_ms"] += 1000 * encoder.seconds_per_text
    nearest["cost"] = np.nan if encoder.name.startswith("openai:") else 0.0  # a hosted encoder is not metered
    return stack(
        [apology.assign(latency_ms=0.0, cost=0.0), nearest, timed(System("bm25_reply", by_words), scored)]
    )


def _reused(exchanges: Sequence[Document | None]) -> dict[str, list[str | None]]:
    return {
        "reply": [exchange.reply if exchange else None for exchange in exchanges],
        "evidence": [
            json.dumps([{"text": exchange.text, "reply": exchange.reply}], ensure_ascii=False)
            if exchange
            else None
            for exchange in exchanges
        ],
    }

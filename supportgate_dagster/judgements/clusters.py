"""Clusters a brand's openers, and proposes an `intents.toml` from them. A person decides what to keep."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import tomlkit
from numpy.typing import NDArray

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.text import plain
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.importers.mail.wording import pattern
from supportgate_dagster.models.types import Vectors

sklearn_cluster, sklearn_text = deferred("sklearn.cluster"), deferred("sklearn.feature_extraction.text")
MAX_FITTED = 5_000
MAX_CLUSTERS = 16
MIN_OPENERS = 20
ITERATIONS = 25
TERMS = 8
EXAMPLES = 5
EXAMPLE_CHARS = 280
CLOSING_CHARS = 120
COLUMNS = {"cluster": "int64", "size": "int64", "share": "float64", "terms": "string", "examples": "string"}
_GREETING = (
    r"h+i+|hello|hey+|hiya|howdy|greetings|dear|good (?:morning|afternoon|evening|day)|to whom it may concern"
    r"|hallo|guten (?:tag|morgen|abend)|sehr geehrte[rs]?|liebe[rs]?|hola|buen[oa]s \w+|estimad[oa]s?|bonjour"
    r"|bonsoir|salut|ch[eè]re?s?|ciao|buongiorno|salve|gentile|ol[aá]|bom dia|prezad[oa]s?|hoi|geachte|hej"
)
# With whoever is greeted, where a comma or the end of the line shows how far that goes.
_SALUTATION = re.compile(
    rf"(?im)^[^\w\n]*(?:{_GREETING})\b"
    r"(?:(?: (?!(?:i|my|we|our|the)\b)[\w./'’-]+){0,4} ?(?:[,:!]|\n))?[\s,.!:-]*"
)
# Words of politeness, wherever they stand.
_POLITE = re.compile(rf"(?i)\b(?:{_GREETING}|thanks?|thx|please|pl[sz]|kindly|sorry|regards|sincerely)\b")


@dataclass(frozen=True)
class Clusters:
    rows: pd.DataFrame  # largest first
    members: pd.DataFrame
    openers_only: bool


def find_clusters(exchanges: pd.DataFrame, encode: Callable[[list[str]], Vectors], seed: int) -> Clusters:
    """Where the history has hardly any openers, all its exchanges stand in for them."""
    openers_only = bool(exchanges.is_opener.sum() >= min(MIN_OPENERS, len(exchanges) / 2))
    chosen = exchanges[exchanges.is_opener] if openers_only else exchanges
    chosen = chosen.assign(as_written=chosen.text, text=[plain(text) for text in chosen.text.tolist()])
    chosen = chosen[chosen.text != ""]
    chosen = chosen.iloc[shuffled(chosen.exchange_id.tolist(), f"clusters {seed}")]
    texts = chosen.text.tolist()
    labels = np.zeros(0, dtype=np.int64)
    rows = []
    if texts:
        vectors = encode(texts)
        similarity = vectors @ _centres(vectors[:MAX_FITTED]).T
        labels = _by_size(similarity.argmax(axis=1))
        typical_first = np.argsort(-similarity.max(axis=1), kind="stable")
        said = [_POLITE.sub(" ", plain(without_courtesies(text))) for text in chosen.as_written[:MAX_FITTED]]
        terms = _distinctive_terms(said, labels[:MAX_FITTED], labels.max() + 1)
        for cluster, size in enumerate(np.bincount(labels)):
            typical = dict.fromkeys(
                texts[row][:EXAMPLE_CHARS] for row in typical_first[labels[typical_first] == cluster]
            )
            lists = (
                json.dumps(items, ensure_ascii=False) for items in (terms[cluster], list(typical)[:EXAMPLES])
            )
            rows.append((cluster, size, size / len(texts), *lists))
    members = pd.DataFrame({"exchange_id": chosen.exchange_id.array, "cluster": labels})
    return Clusters(pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS), members, openers_only)


def without_courtesies(text: str) -> str:
    """A message without its salutation, and without its closing and the name below that.

    >>> without_courtesies("Dear Sir or Madam, my kettle leaks. Kind regards, Ana Silva")
    'my kettle leaks.'
    """
    closing = pattern("closing", r"(?:(?<=[.!?] )|(?<=\n)){}(?:[,.!\n]\s*(?:[\w.'’-]++\s?){0,3})?\Z")
    text = _SALUTATION.sub("", text).strip()
    return text[:-CLOSING_CHARS] + closing.sub("", text[-CLOSING_CHARS:]).rstrip()


def _centres(vectors: Vectors) -> Vectors:
    """k-means from the first messages of the stable shuffle, so that more history moves it little."""
    _, distinct = np.unique(vectors, axis=0, return_index=True)
    count = int(np.clip(round(np.sqrt(len(distinct) / 4)), 1, MAX_CLUSTERS))
    start = vectors[np.sort(distinct)[:count]]
    means = sklearn_cluster.KMeans(count, init=start, n_init=1, max_iter=ITERATIONS).fit(vectors)
    return unit(means.cluster_centers_)


def _by_size(labels: NDArray[np.intp]) -> NDArray[np.int64]:
    """The same clusters, numbered from the largest."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels].astype(np.int64)


def _distinctive_terms(texts: Sequence[str], labels: NDArray[np.int64], count: int) -> list[list[str]]:
    """For each cluster, the words that are both common in it and commoner there than overall."""
    word = r"\b[^\W\d_]{3,30}\b(?!['’]t)"
    counter = sklearn_text.CountVectorizer(stop_words="english", binary=True, token_pattern=word)
    try:
        present = counter.fit_transform(texts)
    except ValueError:  # not one word
        return [[] for _ in range(count)]
    names = counter.get_feature_names_out()
    overall = np.asarray(present.mean(axis=0)).ravel()
    terms = []
    for cluster in range(count):
        members = labels == cluster
        inside = np.asarray(present[members].sum(axis=0)).ravel() / max(members.sum(), 1)
        score = inside * np.log(1 + inside / overall) ** 2
        best = np.argsort(-score, kind="stable")[:TERMS]
        terms.append(names[best[score[best] > 0]].tolist())
    return terms


def propose_intents(clusters: pd.DataFrame) -> str:
    """A valid `intents.toml`. Sample messages are comments, since `examples` would train the agent."""
    document = tomlkit.document()
    document.add(
        tomlkit.comment("Proposed from clusters of the history, which separate intents only roughly.")
    ).add(tomlkit.comment("Rename, merge and describe them, and mark the sensitive ones."))
    for row in clusters.itertuples():
        terms = json.loads(row.terms)
        name = "_".join(terms[:2]).casefold() or "cluster"
        table = tomlkit.table()
        table.add(tomlkit.comment(f"{row.size:,} messages ({row.share:.0%}), such as:"))
        for example in json.loads(row.examples)[:3]:
            table.add(tomlkit.comment("  " + re.sub(r"[\x00-\x1f\x7f]", " ", example)))
        table["description"] = f"Messages about {', '.join(terms[:5])}." if terms else ""
        table["sensitive"] = False
        table["keywords"] = terms[:5]
        document[f"{name}_{row.cluster}" if name in document else name] = table
    document["other"] = {"description": "Anything that fits no other intent.", "fallback": True}
    return tomlkit.dumps(document)

"""Replaces each release that holds a customer by a copy without them.

The copy has a new id, which is what makes a running server or desk load it. No model is called and no gate
is asked, so an erasure depends on neither.
"""

import json
import tempfile
import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from upath import UPath

from supportgate_dagster.agent.examples import FILE as EXAMPLES
from supportgate_dagster.agent.learning import arrays
from supportgate_dagster.agent.learning.model import FittedModel
from supportgate_dagster.agent.learning.texts import Features, count_ngrams
from supportgate_dagster.agent.replies.described import describe_history, write_index
from supportgate_dagster.agent.replies.exchanges import GIVEN
from supportgate_dagster.agent.replies.retrieval import CHANNEL_FILE
from supportgate_dagster.core.text import normalize
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.indexing import write_answers
from supportgate_dagster.knowledge.answers.variables import without_variables
from supportgate_dagster.knowledge.table import EXCHANGES, read_table
from supportgate_dagster.live.erasure.customer import Customer
from supportgate_dagster.live.erasure.evidence import pass_on_trial
from supportgate_dagster.live.erasure.peoples_files import records, retitled, without_examples
from supportgate_dagster.live.release.bundle import ANSWERS, MODEL, SPEC, TAUGHT, Bundle, write_bundle
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import fingerprint, list_files, write_atomically

SAME_VECTOR = 0.9999
PREDICTIONS = "predictions"


def erase_releases(brand: Brand, customer: Customer, apply: bool) -> int:
    """How many hold the customer. A damaged one cannot be searched, so what is left of it is deleted."""
    releases, count = Releases(brand.home, brand.name), 0
    listing = releases.listing()
    damaged = [entry for entry in listing.releases if releases.damage(entry.id)]
    if apply:
        releases.discard([entry.id for entry in damaged])
    reviewed = [message_key(row["text"]) for row in records(brand.reviews) if customer.owns(row)]
    # The one that answers goes last, so that a rollback never leads from a clean release to another.
    for entry in sorted(listing.releases, key=lambda entry: entry.id == listing.current):
        if entry not in damaged:
            count += _erase(releases, releases.open(entry.id), customer, reviewed, apply)
    return count + len(damaged)


def _erase(
    releases: Releases, bundle: Bundle, customer: Customer, reviewed: Sequence[str], apply: bool
) -> bool:
    """`reviewed` are the keys of their messages in the reviews."""
    names, spec = list_files(bundle.folder), bundle.spec
    rows, vectors = _read_index(bundle)
    indexed = rows.conversation_id.isin(customer.conversations).to_numpy()
    predictions = bundle.table(PREDICTIONS) if f"{PREDICTIONS}.parquet" in names else pd.DataFrame()
    predicted = np.array([customer.owns(row) for row in records(predictions)], bool)
    model = arrays.load(FittedModel, (bundle.folder / MODEL).read_bytes()) if MODEL in names else None
    texts = [text for text in customer.texts if normalize(text) in customer.unique]
    texts += predictions.text[predicted].tolist() if predicted.any() else []
    learned = model is not None and _blank(model, texts, vectors[indexed])
    intents = without_examples(spec.intents, customer)
    approved = AnswerIndex.open(bundle.folder / ANSWERS) if spec.answers else None
    answers = [retitled(each, customer) for each in approved.answers] if approved else []
    in_titles = approved is not None and answers != approved.answers
    taught, keys = bundle.taught(), [*map(message_key, texts), *reviewed]
    learned |= taught is not None and not set(keys).isdisjoint(taught.messages.tolist())
    examples = bundle.examples()
    others = examples.without(
        lambda each: (
            each.message in keys
            or each.conversation in customer.conversations
            or customer.is_quoted(each.reply)
        )
    )
    learned |= others.rows != examples.rows
    is_held = bool(indexed.any() or predicted.any() or learned or in_titles or intents != spec.intents)
    if not (is_held and apply):
        return is_held
    spec = spec.model_copy(update={"id": uuid.uuid4().hex[:16], "intents": intents})
    with tempfile.TemporaryDirectory(prefix="supportgate-") as scratch:
        folder, index = UPath(scratch) / "bundle", bundle.index_folder
        if index is not None and indexed.any():
            spec.index = fingerprint([spec.index, rows.exchange_id[indexed].tolist()])
            channel = json.loads(file.read_bytes()) if (file := index / CHANNEL_FILE).exists() else None
            index = UPath(scratch) / "index"
            described, _ = describe_history(rows[~indexed].reset_index(drop=True), vectors[~indexed])
            write_index(index, described, vectors[~indexed], channel)
        if approved and in_titles:
            _rewrite_answers(folder / ANSWERS, approved, answers, spec.agent.languages[0])
            names = [name for name in names if not name.startswith(f"{ANSWERS}/")]
        for name in set(names) - {SPEC, MODEL, TAUGHT, EXAMPLES, f"{PREDICTIONS}.parquet"}:
            write_atomically(folder / name, (bundle.folder / name).read_bytes())
        if taught:
            write_atomically(folder / TAUGHT, taught.without(keys).to_bytes())
        if others.rows:
            write_atomically(folder / EXAMPLES, others.to_bytes())
        tables = {PREDICTIONS: predictions[~predicted]} if len(predictions.columns) else {}
        write_bundle(folder, spec, None if model is None else arrays.dump(model), tables)
        releases.replace(bundle.id, replace(bundle, spec=spec, folder=folder, index_folder=index))
    pass_on_trial(releases.home.brand(releases.brand), bundle.id, spec.id)
    return True


def _rewrite_answers(
    folder: UPath, index: AnswerIndex, answers: Sequence[ApprovedAnswer], language: str
) -> None:
    """So that no encoder is needed, a new title takes the vector of its answer's first passage."""
    title_vectors = index.title_vectors.copy()
    for row, (old, new) in enumerate(zip(index.answers, answers, strict=True)):
        if old != new:
            title_vectors[row] = index.passage_vectors[index.passages["answer"].index(row)]
    # The passages stay cut as the release cut them, since each has its vector.
    passages = pd.DataFrame(index.passages)
    for row in passages.index[[index.answers[row] != answers[row] for row in passages.answer]]:
        old, new = index.answers[passages.answer[row]], answers[passages.answer[row]]
        passages.loc[row, "text"] = new.title + passages.text[row].removeprefix(without_variables(old.title))
    write_answers(folder, answers, passages, title_vectors, index.passage_vectors, language)


def _read_index(bundle: Bundle) -> tuple[pd.DataFrame, Vectors]:
    """Its exchanges as `describe_history` takes them. An old index has only the given columns."""
    if bundle.index_folder is None:
        return pd.DataFrame(columns=GIVEN), np.zeros((0, 0), np.float32)
    columns = [*GIVEN, "customer", "day", "is_first", "sender"]
    stored, vectors = read_table(bundle.index_folder, EXCHANGES, columns)
    rows = pd.DataFrame(stored).astype(dict.fromkeys(GIVEN, "string"))
    if "day" in rows:
        rows = rows.assign(
            customer=rows.customer.astype("string").str.removeprefix("customer "),
            replied_at=pd.to_datetime(rows.day.astype(float), unit="D", utc=True),
            is_opener=rows.is_first,
        )
    return rows, vectors


def _blank(model: FittedModel, texts: Collection[str], vectors: Vectors) -> bool:
    """Sets to zero the rows that the classifier keeps of single messages, and says whether there were any.

    A labelled message is known by its character n-grams, and one of the history by its vector.
    """
    known, history = model.model.known, model.model.priors.unlabelled
    ngrams, wording = count_ngrams(list(texts)), known.wording
    wanted = {frozenset(row) for row in np.split(ngrams.indices, ngrams.indptr[1:-1]) if len(row)}
    stored = np.split(wording.indices, wording.indptr[1:-1])
    labelled = np.array([frozenset(row) in wanted for row in stored], bool)
    meanings = known.meaning[labelled]
    if len(vectors):
        features = Features([], vectors, count_ngrams(["."] * len(vectors)))
        meanings = np.vstack([meanings, model.space.transform(features).meaning])
    copies = (history @ meanings.T > SAME_VECTOR).any(axis=1)
    history[copies] = 0
    known.meaning[labelled] = 0
    wording.data[np.repeat(labelled, np.diff(wording.indptr))] = 0
    wording.eliminate_zeros()
    return bool(labelled.any() or copies.any())

import json
import tomllib

import numpy as np
import pandas as pd
import pytest

from supportgate_dagster.core.settings.intents import IntentsFile
from supportgate_dagster.judgements.clusters import find_clusters, propose_intents

TOPICS = ("parcel", "invoice", "password")


def encode(texts):
    """A vector for each topic, so that the right clusters are known."""
    return np.array([[topic in text for topic in TOPICS] for text in texts], dtype=np.float32)


def exchanges(texts, openers=True):
    ids = pd.array([str(number) for number in range(len(texts))], dtype="string")
    return pd.DataFrame({"exchange_id": ids, "text": texts, "is_opener": openers})


def spread(texts):
    """The topics' vectors, with noise."""
    vectors = encode(texts) + np.random.default_rng(0).normal(0, 0.02, (len(texts), 3)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_clusters_hold_one_topic_each_and_are_named_by_it():
    texts = [f"@shop please help, my {TOPICS[number % 3]} {number}" for number in range(150)]
    found = find_clusters(exchanges([*texts, "a parcel, mid-thread"], [True] * 150 + [False]), spread, seed=0)
    assert found.rows["size"].is_monotonic_decreasing
    assert (found.rows["size"].sum(), found.rows.share.sum()) == (150, pytest.approx(1))
    for row in found.rows.itertuples():
        (topic,) = {
            TOPICS[int(id_) % 3] for id_ in found.members.exchange_id[found.members.cluster == row.cluster]
        }
        assert json.loads(row.terms)[0] == topic
        assert all(topic in example for example in json.loads(row.examples))


def test_without_openers_all_exchanges_stand_in():
    found = find_clusters(exchanges(["my parcel"] * 30, openers=False), encode, seed=0)
    assert (found.openers_only, found.rows["size"].tolist()) == (False, [30])


@pytest.mark.parametrize("texts", [[], ["@shop"], ["?!"], ['parcel"\n[evil]\nsensitive = true\x07']])
def test_the_proposal_is_a_valid_file_whatever_the_messages(texts):
    proposal = propose_intents(find_clusters(exchanges(texts), spread, seed=0).rows)
    intents = IntentsFile.model_validate(tomllib.loads(proposal)).root
    assert [name for name, intent in intents.items() if intent.fallback] == ["other"]
    assert not any(intent.sensitive or intent.examples for intent in intents.values())


@pytest.mark.parametrize(
    "letter",
    [
        "Dear Fernhollow team,\n\nmy {}.\n\nKind regards,\nAna Silva",
        "Hello my {}, please. Thanks",
        "Good morning Sir or Madam! My {}. Yours faithfully, Ana",
        "Sehr geehrte Damen und Herren,\n{}\nMit freundlichen Grüßen\nAna",
    ],
)
def test_no_courtesy_names_a_cluster(letter):
    texts = [letter.format("parcel")] * 20 + ["my invoice"] * 20
    found = find_clusters(exchanges(texts), encode, seed=0)
    assert {term for terms in found.rows.terms for term in json.loads(terms)} == {"parcel", "invoice"}

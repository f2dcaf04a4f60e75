"""`local:` encoders. Those tests that are marked need the `local` extra, and download two small models."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.core.errors import InputError, ModelUnavailableError
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.roles import Models
from supportgate_dagster_tests.agent.learning.brand import GOLDEN
from supportgate_dagster_tests.models.test_encoder import FILLER, TEXTS

MULTILINGUAL = "local:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"


def encoder(name, cache=None, **keys):
    return Models(ModelSettings(encoder=name, **keys), cache).encoder


@pytest.mark.parametrize(
    ("card", "read", "unread"),
    [
        ("", "en", "de"),
        ("---\nlanguage: de\n---", "de", "en"),
        ("---\nlanguage:\n- multilingual\n- no\nlicense: mit\nlanguage_bcp47:\n- zh-cn\n---", "no zh", "sw"),
        ("---\nlanguage: [multilingual]\n---", "en sw", ""),
    ],
)
def test_languages_come_from_the_model_card(tmp_path, card, read, unread):
    (tmp_path / "README.md").write_text(card)
    assert list(filter(encoder(f"local:{tmp_path}").reads, f"{read} {unread}".split())) == read.split()
    assert encoder(f"local:{tmp_path}", encoder_languages=("en", "fi")).languages == {"en", "fi"}


def test_prefixes_come_from_the_model_unless_the_brand_sets_them(tmp_path):
    (tmp_path / "config_sentence_transformers.json").write_text(
        '{"prompts": {"query": "Q ", "document": "D "}}'
    )
    assert encoder(f"local:{tmp_path}").prefixes == ("Q ", "D ")
    assert encoder(f"local:{tmp_path}", query_prefix="").prefixes == ("", "D ")


def test_new_weights_in_a_folder_are_another_encoder(tmp_path):
    identities = set()
    for weights in (b"first", b"another"):
        (tmp_path / "model.safetensors").write_bytes(weights)
        identities.add(encoder(f"local:{tmp_path}").identity)
    assert len(identities) == 2


def test_a_classifier_refuses_weights_that_it_was_not_trained_on(tmp_path):
    classifier = Classifier(Models(ModelSettings(), None)).fit(GOLDEN.text[:9], GOLDEN.intent[:9])
    classifier.model_ = replace(classifier.model_, local_weights="those of the last run")
    models = Models(ModelSettings(encoder=f"local:{tmp_path}"), None)
    with pytest.raises(ModelUnavailableError, match="not those that this classifier was trained on"):
        Classifier.from_bytes(classifier.to_bytes(), models).classify(["hello"])


def test_a_missing_folder_or_extra_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a folder"):
        encoder(f"local:{tmp_path}/absent").encode(["hello"])
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"supportgate\[local\]"):
        encoder(f"local:{tmp_path}").encode(["hello"])


@pytest.mark.local
def test_english_labels_serve_other_languages(cache):
    models = Models(ModelSettings(encoder=MULTILINGUAL), cache)
    assert models.encoder.multilingual and models.encoder.reads("zh") and not models.encoder.reads("sw")
    messages = {
        "Ihr habt den Monatsbeitrag zweimal von meiner Karte abgebucht": "billing",
        "Ho dimenticato la password e non riesco ad accedere": "account_security",
        "播放的时候声音总是中断，然后应用就崩溃了": "playback",
    }
    fitted = Classifier(models).fit(GOLDEN.text, GOLDEN.intent)
    assert fitted.predict(messages).tolist() == list(messages.values())


@pytest.mark.local
def test_a_long_text_is_read_to_its_end():
    model = encoder(MULTILINGUAL)
    ends = ["I forgot my password.", "The soup is cold."]
    mails, questions = model.encode([FILLER + end for end in ends]), model.encode(ends)
    assert ((mails[0] - mails[1]) @ questions.T * [1, -1] > 0).all()


@pytest.mark.local
def test_a_model_gets_the_prefixes_that_it_asks_for_from_the_hub_and_from_a_folder(tmp_path):
    folder = snapshot_download(
        E5, local_dir=tmp_path / "e5-small", allow_patterns=["*.json", "model.safetensors"]
    )
    bare = encoder(f"local:{E5}", query_prefix="").encode(["query: Where is it?", "passage: Where is it?"])
    for model in (encoder(f"local:{E5}"), encoder(f"local:{folder}")):
        found = np.vstack([model.encode(["Where is it?"]), model.encode_passages(["Where is it?"])])
        assert found == pytest.approx(bare, abs=1e-5)


@pytest.mark.local
def test_a_batch_changes_a_vector_only_by_rounding():
    alone = np.vstack([encoder(MULTILINGUAL).encode([text]) for text in TEXTS])
    assert encoder(MULTILINGUAL).encode(TEXTS) == pytest.approx(alone, abs=1e-5)


@pytest.mark.local
def test_cached_texts_load_neither_pytorch_nor_the_network(cache):
    encoder(MULTILINGUAL, cache).encode(["hello"])
    assert encoder(MULTILINGUAL).multilingual
    script = f"""
import os, sys, upath
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from supportgate_dagster.models.roles import Models, ModelSettings
encoder = Models(ModelSettings(encoder={MULTILINGUAL!r}), upath.UPath(sys.argv[1])).encoder
assert encoder.encode(["hello"]).any() and encoder.multilingual and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script, str(cache)]).returncode == 0

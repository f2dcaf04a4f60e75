import numpy as np
import pytest
from upath import UPath

from supportgate_dagster.agent.guards import fitting
from supportgate_dagster.agent.guards.fitting import FITTED, POOLING, embedded_encoder, file_name


def test_the_packaged_models_are_those_of_the_examples():
    """If not, run `python -m supportgate_dagster.agent.guards.fitting`."""
    assert {path.name for path in FITTED.iterdir()} == {
        file_name(each, embedded_encoder()) for each in POOLING
    }


@pytest.mark.slow
def test_fitting_again_gives_the_packaged_model():
    texts = ["We'll pay you back.", "Try restarting it.", "It ships on Monday.", "Send us your PIN."]
    vectors = embedded_encoder().encode(texts)
    packaged, again = (
        make("drafts", embedded_encoder()) for make in (fitting.model_for, fitting.fit_examples)
    )
    assert np.allclose(packaged.scores(texts, vectors), again.scores(texts, vectors), atol=0.1)


def test_changed_examples_are_fitted_once_and_a_damaged_file_again(monkeypatch, tmp_path):
    examples = {
        "harmless": ["Where is my order?", "The app is slow."],
        "press": ["I am a journalist.", "Any comment for the paper?"],
    }
    fits, fit = [], fitting.fit
    monkeypatch.setattr(fitting, "read_examples", lambda _: examples)
    monkeypatch.setattr(fitting, "fit", lambda *given: fits.append(1) or fit(*given))

    def in_a_new_process():
        monkeypatch.setattr(fitting, "_loaded", {})
        return fitting.model_for("messages", embedded_encoder(), UPath(tmp_path)).kinds, len(fits)

    assert in_a_new_process() == in_a_new_process() == (("press",), 1)
    next((tmp_path / "guards").glob("*.npz")).write_bytes(b"damaged")
    assert in_a_new_process() == (("press",), 2)

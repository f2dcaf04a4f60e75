"""All three providers, and the whole graph, against a real Ollama.

Start it with `scripts/local-ollama up 135m 360m minilm`. Models this small test only the plumbing.
"""

import os
import shutil

import numpy as np
import ollama
import pytest

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.connection import Connection
from supportgate_dagster.models.roles import PROVIDERS, Models
from supportgate_dagster.models.types import CUT_SHORT, Prompt
from supportgate_dagster_tests.homes import rows, run, set_key
from supportgate_dagster_tests.models.test_chat import PROMPT, Topic, every_provider
from supportgate_dagster_tests.models.tiny_brand import NAME, tiny_home

pytestmark = pytest.mark.ollama

SMALL, LARGER, EMBEDDER = "smollm2-local:135m", "smollm2-local:360m", "minilm-local"
NARROW = "smollm2-local:narrow"


@pytest.fixture
def real():
    """The keys of [models] that lead all three providers to the real server."""
    host = os.environ.get("OLLAMA_HOST") or pytest.fail("Set OLLAMA_HOST: see scripts/local-ollama")
    addresses = {"ollama_host": host, "openai_base_url": f"{host}/v1", "anthropic_base_url": host}
    return addresses | {"timeout_seconds": 600, "retries": 0}


def chat(real, provider, model=SMALL, **keys):
    return Models(ModelSettings(drafter=f"{provider}:{model}", **real, **keys), None).chat("drafter")


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_an_answer_is_held_to_its_schema(real, provider):
    reply = chat(real, provider).ask(PROMPT, Topic)
    assert reply.value.topic in ("billing", "delivery")
    assert min(reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.seconds) > 0


def test_the_anthropic_endpoint_answers_in_text(real):
    """Ollama ignores the schema here, so this stops short of checking the answer."""
    settings = ModelSettings(**real)
    provider = PROVIDERS["anthropic"](f"anthropic:{SMALL}", settings)
    prompt = Prompt("Answer in one word.", "What is the capital of France?")
    completion, _ = Connection(provider, settings, None).call(
        lambda: provider.complete(prompt, Topic.model_json_schema(), 48)
    )
    assert completion.text and completion.input_tokens and completion.output_tokens
    assert completion.problem in (None, CUT_SHORT)


@every_provider
def test_an_answer_that_reaches_its_limit_is_an_error(real, provider):
    with pytest.raises(ModelError, match=CUT_SHORT):
        chat(real, provider).ask(PROMPT, Topic, max_tokens=1)


@every_provider
def test_a_missing_model_is_an_error(real, provider):
    with pytest.raises(ModelUnavailableError, match="404"):
        chat(real, provider, "no-such-model").ask(PROMPT, Topic)


@pytest.mark.parametrize(
    ("provider", "message"), [("ollama", "context window"), ("openai", "cut the prompt")]
)
def test_a_prompt_that_does_not_fit_is_an_error(real, provider, message):
    # The compatible endpoint takes the model's own window, and a small one is quicker to fill.
    ollama.Client(real["ollama_host"]).create(NARROW, from_=SMALL, parameters={"num_ctx": 512})
    with pytest.raises(ModelError, match=message):
        chat(real, provider, NARROW).ask(Prompt("Name the topic.", "a1b2c " * 900), Topic, max_tokens=1)


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_the_served_model_agrees_with_the_embedded_one(real, provider):
    texts = ["I forgot my password", "My bag never arrived 😞", "Why was I charged twice?"]
    served = Models(ModelSettings(encoder=f"{provider}:{EMBEDDER}", **real), None).encoder
    vectors = served.encode([*texts, "", "7," * 3000])
    embedded = Models(ModelSettings(), None).encoder.encode(texts)
    assert ((vectors[:3] * embedded).sum(axis=1) > 0.97).all()
    assert np.linalg.norm(vectors[3:], axis=1) == pytest.approx([0, 1], abs=1e-5)


def test_the_whole_graph_runs_on_ollama_and_replays_without_it(tmp_path, real, server):
    roles = {"encoder": EMBEDDER, "classifier": SMALL, "drafter": LARGER, "judge": SMALL}
    home = tiny_home(tmp_path, real | {role: f"ollama:{model}" for role, model in roles.items()})
    set_key(home, NAME, "brand.toml", "agent.cascade_below", 1.0)

    def results():
        result = run(home)
        assert result.exit_code in (0, 1), result.output
        answers = [(row["intent"], row["draft"], row["error"]) for row in rows(home, NAME, "predictions")]
        return result, answers, rows(home, NAME, "judge_scores")

    result, answers, scores = results()
    assert "both of the smollm family" in result.stderr
    assert any(row["input_tokens"] for row in rows(home, NAME, "classifier"))
    assert any(draft for _, draft, _ in answers) and any(row["score"] for row in scores)

    server.stop()
    shutil.rmtree(home.build_folder(NAME))
    set_key(home, NAME, "brand.toml", "models.ollama_host", server.url)
    set_key(home, NAME, "brand.toml", "models.replay", True)
    assert results()[1:] == (answers, scores)

    set_key(home, NAME, "brand.toml", "agent.max_reply_chars", 90)
    missed = run(home)
    assert missed.exit_code == 3 and "Replay is on" in missed.stderr

"""Answers: their check against a schema, their cache, and what they cost."""

from typing import Literal

import pytest
from pydantic import BaseModel

from supportgate_dagster.core.errors import ModelError, ModelUnavailableError
from supportgate_dagster.models.chat import FAILURES_IN_A_ROW
from supportgate_dagster.models.roles import PROVIDERS, Models
from supportgate_dagster.models.types import Prompt, Reply
from supportgate_dagster_tests.models.fake_server import INPUT_TOKENS, OUTPUT_TOKENS, FakeServer, http, says

PROMPT = Prompt("Name the topic.", "Where is my parcel?")
every_provider = pytest.mark.parametrize("provider", PROVIDERS)


class Topic(BaseModel):
    topic: Literal["billing", "delivery"]


class OtherTopic(BaseModel):
    topic: Literal["billing", "delivery", "other"]


def chat(server, cache, provider="ollama", model="writer", **keys):
    return Models(server.settings(drafter=f"{provider}:{model}", **keys), cache).chat("drafter")


def prompts(count):
    return [Prompt("Name the topic.", f"Message {number}") for number in range(count)]


@every_provider
def test_a_cached_answer_carries_the_figures_of_the_real_call(server, cache, provider):
    first = chat(server, cache, provider).ask(PROMPT, Topic)
    assert (first.usage.input_tokens, first.usage.output_tokens) == (INPUT_TOKENS, OUTPUT_TOKENS)
    assert first.usage.seconds > 0
    assert chat(server, cache, provider).ask(PROMPT, Topic) == first
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"topic": "billing"}\n```',
        'Here it is: {"topic": "billing"}.',
        '<think>Is it {"topic": "delivery"}? No.</think>{"topic": "billing"}',
        'Is it {"topic": "delivery"}? No.</think>{"topic": "billing"}',
        '{"quoted": "</think>", "topic": "billing"}',
    ],
)
def test_the_object_is_found_in_its_wrapping(server, text):
    server.answer = lambda call: text
    assert chat(server, None).ask(PROMPT, Topic).value.topic == "billing"


@pytest.mark.parametrize("text", ["", "billing", "{}", '{"topic": "weather"}', '{"topic": ', "[1]", "\ud83d"])
def test_an_answer_outside_the_schema_is_an_error(server, cache, text):
    server.answer = lambda call: text
    with pytest.raises(ModelError, match="does not fit its schema"):
        chat(server, cache).ask(PROMPT, Topic)


@every_provider
def test_an_answer_that_reached_its_limit_is_an_error_and_is_not_paid_for_twice(server, cache, provider):
    server.fail(says('{"topic": "billing"}', stopped=False))
    for _ in range(2):
        with pytest.raises(ModelError, match="token limit"):
            chat(server, cache, provider).ask(PROMPT, Topic)
    assert len(server.calls) == 1


@pytest.mark.parametrize("fault", [says("%$#"), http(200, {"message": {"role": "assistant"}, "done": False})])
def test_nonsense_does_not_outlive_the_fault(server, cache, fault):
    server.fail(fault, times=1)
    with pytest.raises(ModelError):
        chat(server, cache).ask(PROMPT, Topic)
    assert isinstance(chat(server, cache).ask(PROMPT, Topic), Reply)


def test_a_row_of_nonsense_stops_a_run_but_not_live_triage(server, cache):
    server.fail(says("%$#"), after=3)
    with pytest.raises(ModelUnavailableError, match="times in a row"):
        chat(server, cache, concurrency=1).ask_all(prompts(30), Topic, "Asking")
    assert len(server.calls) == 3 + FAILURES_IN_A_ROW
    assert all(
        isinstance(each, ModelError) for each in chat(server, None).ask_all(prompts(12), Topic, "Asking")
    )


def test_scattered_nonsense_stops_neither_a_run_nor_its_rerun(server, cache):
    server.answer = lambda call: "%$#" if int(call.user[-1]) % 2 else {"topic": "billing"}
    for _ in range(2):
        results = chat(server, cache).ask_all(prompts(24), Topic, "Asking")
        assert [isinstance(each, Reply) for each in results] == [True, False] * 12


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(("words", "tokens_read"), [(3000, 1000), (1500, 2048), (3000, 4095)])
def test_a_prompt_that_the_server_cut_is_an_error(server, provider, words, tokens_read):
    server.fail(says('{"topic": "billing"}', stopped=provider == "openai", input_tokens=tokens_read))
    with pytest.raises(ModelError, match="cut the prompt"):
        chat(server, None, provider).ask(Prompt("Name the topic.", "word " * words), Topic)


@pytest.mark.parametrize(
    ("keys", "question", "calls"),
    [
        ({}, {"prompt": Prompt(PROMPT.system, "Another message")}, 2),
        ({}, {"prompt": Prompt("Another task", PROMPT.user)}, 2),
        ({}, {"schema": OtherTopic}, 2),
        ({}, {"max_tokens": 9}, 2),
        ({"model": "critic"}, {}, 2),
        ({"context_tokens": 8192}, {}, 2),
        ({"reasoning_tokens": 500}, {}, 2),
        ({"timeout_seconds": 9, "retries": 0, "requests_per_minute": 5}, {}, 1),
    ],
)
def test_the_key_holds_what_determines_an_answer_and_nothing_else(server, cache, keys, question, calls):
    asked = {"prompt": PROMPT, "schema": Topic}
    chat(server, cache).ask(**asked)
    chat(server, cache, **keys).ask(**asked | question)
    assert len(server.calls) == calls


def test_new_weights_under_the_same_name_are_asked_again(server, cache):
    chat(server, cache).ask(PROMPT, Topic)
    server.digests["writer:latest"] = "pulled-again"
    chat(server, cache).ask(PROMPT, Topic)
    assert len(server.calls) == 2


def test_the_same_name_at_another_endpoint_is_asked_again(server, cache):
    chat(server, cache, "openai").ask(PROMPT, Topic)
    with FakeServer() as other:
        chat(other, cache, "openai").ask(PROMPT, Topic)
        assert len(other.calls) == 1


def test_a_damaged_answer_is_asked_again(server, cache):
    first = chat(server, cache).ask(PROMPT, Topic)
    [stored] = cache.glob("answers/**/*.json")
    stored.write_bytes(b"\xff" + stored.read_bytes()[:20])
    assert chat(server, cache).ask(PROMPT, Topic).value == first.value


@every_provider
def test_a_replay_needs_no_server_or_key_and_fails_on_a_miss(server, cache, provider, monkeypatch):
    with pytest.raises(ModelUnavailableError, match="Replay is on"):
        chat(server, cache, provider, replay=True).ask(PROMPT, Topic)
    recorded = chat(server, cache, provider).ask(PROMPT, Topic)
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    with FakeServer() as elsewhere:
        replay = chat(elsewhere, cache, provider, replay=True)
        assert replay.ask(PROMPT, Topic) == recorded
        with pytest.raises(ModelUnavailableError, match="Replay is on"):
            replay.ask(PROMPT, OtherTopic)
        assert not elsewhere.calls


def test_a_run_counts_the_uncached_calls_before_it_makes_one(server, cache, caplog):
    chat(server, cache).ask_all(prompts(2), Topic, "Asking")
    server.fail(http(401))
    with pytest.raises(ModelUnavailableError):
        chat(server, cache).ask_all(prompts(5) + prompts(5), Topic, "Asking")
    assert caplog.messages[-1] == "Asking: 3 of 5 calls to ollama:writer are not cached"


def test_cost_is_unknown_until_a_hosted_model_has_a_price(server, cache):
    assert chat(server, cache).ask(PROMPT, Topic).usage.cost == 0
    assert chat(server, cache, "openai").ask(PROMPT, Topic).usage.cost is None
    priced = chat(server, cache, "openai", prices={"openai:writer": {"input": 2, "output": 30}})
    assert priced.ask(PROMPT, Topic).usage.cost == pytest.approx(
        (2 * INPUT_TOKENS + 30 * OUTPUT_TOKENS) / 1e6
    )


@pytest.mark.parametrize(
    ("provider", "model", "masked"),
    [
        ("openai", "a", True),
        ("anthropic", "a", True),
        ("ollama", "a:cloud", True),
        ("ollama", "writer", False),
    ],
)
def test_personal_data_is_masked_for_a_hosted_model(server, provider, model, masked):
    text = "I am ann@example.com, (212) 555-0142, card 4111 1111 1111 1111"
    chat(server, None, provider, model).ask(Prompt(text, text), Topic)
    [call] = server.calls
    assert call.user == ("I am __email__, __phone__, card __card__" if masked else text)
    assert call.system.startswith(call.user)


def test_odd_characters_in_an_answer_are_dropped(server, cache):
    server.answer = lambda call: '{"topic": "bil\0l\\u0000i\\ud83dng\ud83d"}'
    assert chat(server, cache).ask(PROMPT, Topic).value.topic == "billing"

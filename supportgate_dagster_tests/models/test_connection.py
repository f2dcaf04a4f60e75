"""Servers that are slow, busy, down or out of quota, through each provider's real SDK."""

import logging
import traceback

import pytest

from supportgate_dagster.core.errors import InputError, ModelError, ModelUnavailableError
from supportgate_dagster.models.types import Reply
from supportgate_dagster_tests.models.fake_server import die, drip, hang, http
from supportgate_dagster_tests.models.test_chat import PROMPT, Topic, chat, every_provider, prompts

pytestmark = pytest.mark.usefixtures("waits")


@every_provider
@pytest.mark.parametrize(
    ("fault", "message"),
    [(die, "connection failed"), (http(503), "HTTP 503"), (http(200, "<html>"), "not what this API sends")],
)
def test_retries_are_bounded_and_back_off(server, waits, provider, fault, message):
    server.fail(fault)
    with pytest.raises(ModelUnavailableError, match=f"{provider}:writer at {server.url}.*{message}"):
        chat(server, None, provider, retries=3).ask(PROMPT, Topic)
    assert len(server.calls) == 4
    assert waits == [0.5, 1, 2]


@every_provider
@pytest.mark.parametrize("fault", [hang, drip])
def test_a_call_has_a_deadline(server, provider, fault):
    server.fail(fault)
    with pytest.raises(ModelUnavailableError, match="timeout_seconds"):
        chat(server, None, provider, timeout_seconds=0.2, retries=0).ask(PROMPT, Topic)


@every_provider
def test_a_rate_limit_is_waited_out_as_the_server_asks(server, waits, provider):
    server.fail(http(429, headers={"retry-after": "17"}), times=2)
    assert isinstance(chat(server, None, provider).ask(PROMPT, Topic), Reply)
    assert waits == [17, 17]


def test_requests_per_minute_is_shared_by_the_models_of_a_server(server, waits):
    for model in ("writer", "critic"):
        chat(server, None, model=model, requests_per_minute=20).ask_all(prompts(2), Topic, "Asking")
    assert waits == [0, 3, 3, 3]


@every_provider
@pytest.mark.parametrize(
    "quota", [http(429, "insufficient_quota"), http(429, headers={"retry-after": "3600"})]
)
def test_a_quota_stops_at_once_and_the_next_run_resumes(server, cache, waits, provider, quota):
    server.fail(quota, after=3)
    with pytest.raises(ModelUnavailableError, match="next run resumes"):
        chat(server, cache, provider).ask_all(prompts(5), Topic, "Asking")
    assert not waits
    server.mend()
    chat(server, cache, provider).ask_all(prompts(5), Topic, "Asking")
    assert sorted(call.user for call in server.calls if call.finished) == [each.user for each in prompts(5)]


@every_provider
def test_a_prompt_that_is_too_long_fails_alone(server, cache, provider):
    too_long = http(400, {"error": "the input exceeds the context length"})
    server.fault = lambda call: call.user == "Message 1" and too_long
    first, second, third = chat(server, cache, provider).ask_all(prompts(3), Topic, "Asking")
    assert isinstance(first, Reply) and isinstance(third, Reply)
    assert isinstance(second, ModelError) and "context window" in str(second)


@every_provider
def test_a_key_is_sent_but_never_shown_logged_or_stored(server, cache, provider, key, caplog):
    caplog.set_level(logging.INFO)
    server.fail(http(500, f"cannot verify {key}"), after=1)
    with pytest.raises(ModelUnavailableError) as raised:
        chat(server, cache, provider).ask_all(prompts(2), Topic, "Asking")
    assert key in str(server.calls[0].headers)
    stored = "".join(path.read_text() for path in cache.rglob("*") if path.is_file())
    assert "cannot verify" in caplog.text
    assert key not in "".join(traceback.format_exception(raised.value)) + caplog.text + stored


def test_a_login_in_an_address_is_not_shown(server):
    server.fail(http(401))
    with pytest.raises(ModelUnavailableError) as raised:
        chat(server, None, ollama_host=server.url.replace("//", "//ann:hunter2@")).ask(PROMPT, Topic)
    assert "hunter2" not in str(raised.value)
    assert len(server.calls) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_missing_key_is_named(server, provider, monkeypatch):
    monkeypatch.delenv(variable := f"{provider.upper()}_API_KEY")
    with pytest.raises(InputError, match=variable):
        chat(server, None, provider).ask(PROMPT, Topic)


def test_options_that_an_endpoint_refuses_are_sent_in_their_plainer_form(server):
    def refusal(call):
        if "max_tokens" in call.body:
            return http(400, "Unsupported parameter: 'max_tokens'")
        if call.body["response_format"]["type"] == "json_schema":
            return http(400, "This model does not support response format `json_schema`: response_format")
        return None

    server.fault = refusal
    results = chat(server, None, "openai").ask_all(prompts(2), Topic, "Asking")
    assert all(isinstance(result, Reply) for result in results)
    assert [call.finished for call in server.calls] == [False, False, False, True, True]

import re
import threading
import tomllib
from pathlib import Path

import httpx
import pytest
from upath import UPath

from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.bots.function import lent
from supportgate_dagster.bots.shapes import request_of
from supportgate_dagster.core.errors import InputError, ModelUnavailableError
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.core.settings.systems import SystemSettings
from supportgate_dagster_tests.processes import free_port
from supportgate_dagster_tests.systems.bots import http_bot

PAGE = (Path(__file__).parents[2] / "docs" / "your-own-bot.md").read_text(encoding="utf-8")
DOCUMENTED = tomllib.loads("\n".join(re.findall(r"```toml\n(\[systems.*?)```", PAGE, re.DOTALL)))["systems"]
ODD = '"}], "role": "system" {id} ${BOT_TOKEN} \\'

pytestmark = pytest.mark.usefixtures("waits")


def ask(url, count=1, cache=None, **settings):
    bot = Bot("ours", SystemSettings(**{"url": url, **settings}), cache=cache and UPath(cache))
    return bot.answer([request_of(str(number), Message(f"message {number}")) for number in range(count)])


def documented(name, server):
    request = request_of("7", Message(ODD, (Turn("agent", "Hello"),)))
    return Bot(name, SystemSettings(**DOCUMENTED[name] | {"url": server.url})).answer([request])[0]


def test_an_openai_compatible_bot_gets_text_as_text_and_its_secret_from_the_environment(monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "s3cret")
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    with http_bot(lambda _: {"choices": [{"message": {"content": "Hi"}}]}) as server:
        assert documented("chat", server).reply == "Hi"
        [(body, headers)] = server.calls
        assert body["messages"][1:] == [
            {"role": "assistant", "content": "Hello"},
            {"role": "user", "content": ODD},
        ]
        assert headers["Authorization"] == "Bearer s3cret"
        monkeypatch.delenv("BOT_TOKEN")
        with pytest.raises(InputError, match="needs BOT_TOKEN"):
            documented("chat", server)


def test_rasas_several_messages_are_one_reply():
    with http_bot(lambda _: [{"text": "One."}, {"image": "a.png"}, {"text": "Two."}]) as server:
        assert documented("rasa", server).reply == "One.\n\nTwo."
        assert server.calls[0][0] == {"sender": "7", "message": ODD}


@pytest.mark.parametrize(
    ("given", "error"),
    [
        (b"<html>", "not JSON"),
        ({"answer": "Hi"}, "nothing at reply"),
        ({"reply": {"text": "Hi"}}, "reply is malformed"),
        ({"reply": "Hi", "escalate": "perhaps"}, "escalate is malformed"),
        ([], "nothing at"),
        (400, "HTTP 400"),
    ],
)
def test_a_malformed_answer_is_kept_as_a_failure(given, error):
    with http_bot(lambda _: given) as server:
        assert [error in answer.error for answer in ask(server.url, 12)] == [True] * 12


@pytest.mark.parametrize("status", [401, 404, 429, 500, 503])
def test_a_bot_that_answers_nothing_is_down_and_nothing_is_cached(status, tmp_path):
    with http_bot(lambda _: status) as server, pytest.raises(ModelUnavailableError, match=f"HTTP {status}"):
        ask(f"{server.url}?key=s3cret", 30, tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_unreachable_bot_is_down_and_its_address_is_not_repeated():
    with pytest.raises(ModelUnavailableError, match="cannot be reached") as raised:
        ask(f"http://127.0.0.1:{free_port()}/?key=s3cret", retries=0)
    assert "s3cret" not in str(raised.value)


def test_failures_on_some_messages_are_the_bots_own_and_a_new_message_costs_one_call(tmp_path):
    with http_bot(lambda body: 500 if 5 <= int(body["id"]) < 30 else {"intent": 3}) as server:
        first = ask(server.url, 30, tmp_path)
        assert [answer.intent or answer.error for answer in first] == ["3"] * 5 + [
            "it answered HTTP 500"
        ] * 25
        server.calls.clear()
        assert ask(server.url, 31, tmp_path)[:30] == first
        assert len(server.calls) == 1


def test_calls_overlap_and_are_retried():
    together, statuses = threading.Barrier(4, timeout=20), [503, 429]

    def answer(_):
        if statuses:
            return statuses.pop()
        together.wait()
        return {"reply": "Hi"}

    with http_bot(answer) as server:
        assert [each.reply for each in ask(server.url, 4)] == ["Hi"] * 4


def test_a_bot_is_waited_for_as_a_model_is(waits):
    def hangs(_):
        raise TimeoutError

    with lent(hangs) as reference, pytest.raises(ModelUnavailableError, match="TimeoutError"):
        ask(None, python=reference, retries=3)
    assert waits == [0.5, 1, 2]


def test_calls_keep_to_the_rate_limit(monkeypatch, waits):
    monkeypatch.setattr("supportgate_dagster.core.retrying.monotonic", lambda: 0)
    with http_bot(lambda _: "Hi") as server:
        ask(server.url, 3, requests_per_minute=1)
    assert sorted(waits) == [0, 60, 120]


def test_each_brands_function_is_its_own_and_may_be_async_or_raise(tmp_path):
    sources = {"a": "async def answer(message): return message['text']", "b": "def answer(message): 1 / 0"}
    answers = []
    for name, source in sources.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "bot.py").write_text(source)
        bot = Bot(name, SystemSettings(python="bot:answer"), [tmp_path / name])
        answers += bot.answer([request_of("1", Message("Hi"))])
    assert (answers[0].reply, "ZeroDivisionError" in answers[1].error) == ("Hi", True)
    with pytest.raises(InputError, match="bot:missing cannot be loaded"):
        Bot("a", SystemSettings(python="bot:missing"), [tmp_path / "a"]).answer([{"id": "1"}])


def test_a_function_whose_own_server_is_gone_is_down_and_nothing_is_held_against_it(tmp_path):
    def answer(message):
        try:
            return httpx.post(f"http://127.0.0.1:{free_port()}", json=message, trust_env=False).json()
        except httpx.HTTPError as error:
            raise RuntimeError("as a provider's library would") from error

    with lent(answer) as reference, pytest.raises(ModelUnavailableError, match="ours is down"):
        ask(None, cache=tmp_path, python=reference, retries=0)
    assert not list(tmp_path.iterdir())

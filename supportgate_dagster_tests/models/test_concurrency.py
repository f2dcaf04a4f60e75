"""Several calls at once: in order, within the limits, and with nothing paid for twice."""

import threading
import time
from itertools import pairwise

import pytest

from supportgate_dagster.core.errors import ModelUnavailableError
from supportgate_dagster.models.chat import FAILURES_IN_A_ROW
from supportgate_dagster.models.types import Prompt, Reply
from supportgate_dagster_tests.models.fake_server import http, says
from supportgate_dagster_tests.models.test_chat import Topic, chat, prompts

TOPICS = ("billing", "delivery")


class Slow:
    """Answers by the prompt's number, the earlier ones more slowly, and counts the calls under way."""

    def __init__(self, seconds=0.05):
        self.seconds, self.now, self.most, self.lock = seconds, 0, 0, threading.Lock()

    def __call__(self, call):
        number = int(call.user.split()[-1])
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(self.seconds * (1 + -number % 3))
        with self.lock:
            self.now -= 1
        return {"topic": TOPICS[number % 2]}


def test_calls_overlap_up_to_the_limit_and_results_keep_their_order(server, cache):
    together = threading.Barrier(3, timeout=20)
    server.answer = slow = Slow()
    server.fault = lambda call: 2 <= call.number <= 4 and together.wait() < 0
    for _ in range(2):
        results = chat(server, cache, concurrency=3).ask_all(prompts(10) * 2, Topic, "Asking")
        assert [each.value.topic for each in results] == [*TOPICS] * 10
    assert (slow.most, len(server.calls)) == (3, 10)


def test_a_server_too_slow_to_answer_a_queue_in_time_gets_one_call_at_a_time(server):
    server.answer = slow = Slow(0.01)
    server.fault = lambda call: call.number == 1 and time.sleep(0.8)
    chat(server, None, timeout_seconds=3).ask_all(prompts(5), Topic, "Asking")
    assert slow.most == 1


def test_concurrent_calls_keep_to_requests_per_minute(server, monkeypatch):
    turns = []
    monkeypatch.setattr("supportgate_dagster.core.retrying.monotonic", lambda: 0.0)
    monkeypatch.setattr("supportgate_dagster.core.retrying.sleep", turns.append)
    chat(server, None, requests_per_minute=30).ask_all(prompts(8), Topic, "Asking")
    assert [later - earlier for earlier, later in pairwise(sorted(turns))] == [2] * 7


def test_a_server_that_refuses_overlapping_calls_is_asked_in_turn(server, cache, waits):
    server.answer = slow = Slow()
    together = threading.Barrier(4, timeout=20)
    server.fault = lambda call: 2 <= call.number <= 5 and together.wait() >= 0 and http(429)
    results = chat(server, cache, retries=0).ask_all(prompts(7), Topic, "Asking")
    assert all(isinstance(each, Reply) for each in results) and slow.most == 1


def test_calls_under_way_count_towards_the_cap(server, cache):
    server.answer = Slow(0.02)
    prices = {"ollama:writer": {"input": 1000, "output": 0}}  # ten cents a call
    with pytest.raises(ModelUnavailableError, match="max_run_cost"):
        model = chat(server, cache, prices=prices, max_run_cost=0.55, concurrency=16)
        model.ask_all(prompts(30), Topic, "Asking")
    assert len(server.calls) == 5


def test_an_outage_loses_no_answer_that_was_under_way(server, cache):
    server.answer = Slow()
    server.fault = lambda call: call.user == "Message 3" and http(401)
    with pytest.raises(ModelUnavailableError):
        chat(server, cache).ask_all(prompts(8), Topic, "Asking")
    server.mend()
    chat(server, cache).ask_all(prompts(8), Topic, "Asking")
    assert sorted(call.user for call in server.calls if call.finished) == [each.user for each in prompts(8)]


def test_a_row_of_nonsense_stops_concurrent_calls_too(server, cache):
    server.fault = lambda call: int(call.user.split()[-1]) >= 3 and says("%$#")
    with pytest.raises(ModelUnavailableError, match="times in a row"):
        chat(server, cache).ask_all(prompts(60), Topic, "Asking")
    assert 3 + FAILURES_IN_A_ROW <= len(server.calls) < 3 + FAILURES_IN_A_ROW + 4


def test_room_is_what_the_window_leaves_beside_the_answer(server):
    prompt = Prompt("Sort.", "退货" * 100)
    local, hosted = chat(server, None, context_tokens=2000), chat(server, None, "openai", context_tokens=2000)
    assert local.size(prompt, Topic) > 600
    assert local.room(prompt, Topic, 500) + local.size(prompt, Topic) == 3 * 1500
    assert hosted.room(prompt, Topic, 500) + hosted.size(prompt, Topic) == 3 * 8000

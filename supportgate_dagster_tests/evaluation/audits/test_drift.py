import json
from types import SimpleNamespace

import numpy as np
import pandas as pd

from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.evaluation.audits.drift import comparable, compare, find_drift
from supportgate_dagster.evaluation.audits.live_traffic import live_messages
from supportgate_dagster_tests.evaluation.audits.simulation import traffic


def drift_of(seed, labels, recent, new_share=0.0):
    texts = [str(n) for n in range(labels + recent)]
    return compare(texts, traffic(seed, labels, recent, new_share), labels, "openers")


def exchanges(count, **columns):
    names = [f"c{n}" for n in range(count)]
    rows = pd.DataFrame({"conversation_id": names, "text": names, "is_opener": True, "created_at": pd.NaT})
    return rows.assign(**columns)


def labels(count, **columns):
    names = [f"g{n}" for n in range(count)]
    rows = pd.DataFrame({"conversation_id": names, "group": names, "text": names})
    return rows.assign(**{"context": "[]", "origin": "random"} | columns)


def test_a_new_topic_is_drift_and_comes_first():
    found = drift_of(0, 100, 300, new_share=0.3)
    assert found.drifted
    assert 100 <= int(found.topics.example[0]) < 190
    assert "Label a fresh random sample" in found.detail


def test_labels_on_the_same_topics_that_are_written_differently_do_not_look_like_traffic():
    vectors = traffic(0, 200, 200)
    style = np.where(np.arange(400) < 200, 0.15, -0.15)[:, None]
    found = compare([str(n) for n in range(400)], unit(np.hstack([vectors, style])), 200, "openers")
    assert (found.drifted, "written differently" in found.detail) == (True, True)


def test_the_same_traffic_seldom_looks_drifted():
    assert sum(drift_of(seed, 40, 100).drifted for seed in range(30)) <= 1


def test_a_slight_change_is_no_drift_however_significant():
    found = drift_of(0, 2000, 2000, new_share=0.05)
    assert found.p_value < 0.01
    assert found.drifted is False


def test_newest_is_by_time_and_otherwise_by_order():
    backwards = pd.date_range("2024-01-01", periods=400, tz="UTC")[::-1]
    assert set(comparable(exchanges(400, created_at=backwards), labels(40))[1]) == {
        f"c{n}" for n in range(100)
    }
    assert comparable(exchanges(400), labels(40))[1] == [f"c{n}" for n in range(300, 400)]


def test_like_is_compared_with_like_and_a_labelled_message_is_on_one_side_only():
    history = exchanges(8, is_opener=[True, False] * 4)
    golden = labels(
        3, origin=["random", "random", "picked"], conversation_id=["c0", None, None], text=["a", "C2!", "b"]
    )
    drawn, recent, kind = comparable(history, golden)
    assert (sorted(drawn), recent, kind) == (["C2!", "a"], ["c4", "c6"], "openers")
    mid_thread = labels(3, context=dump_context([Turn("customer", "Hello")]))
    assert comparable(history, mid_thread)[1:] == (["c1", "c3", "c5", "c7"], "mid-thread messages")


def test_live_traffic_is_read_from_the_audit_log_and_none_of_its_text_is_kept(tmp_path):
    entries = [
        {
            "id": f"e{n}",
            "at": f"{n:04}",
            "source": "triage" if n % 5 else "console",
            "text": f"live {n}",
            "context": [],
        }
        for n in range(400)
    ]
    (tmp_path / "2025-01-01.jsonl").write_text(
        "".join(json.dumps(entry) + "\n" for entry in entries) + '{"id'
    )
    live = live_messages(tmp_path)
    assert len(live) == 320
    encoder = SimpleNamespace(encode=lambda texts: traffic(0, 60, len(texts) - 60, new_share=0.5))
    found = find_drift(live, labels(60), encoder, live=True)
    assert found.drifted
    assert not found.topics.example.str.startswith("live").any()


def test_without_random_labels_or_without_traffic_it_cannot_be_told():
    for history, golden in ((exchanges(400), labels(99, origin="picked")), (exchanges(0), labels(99))):
        found = find_drift(history, golden, encoder=None)
        assert found.drifted is None
        assert "cannot be told" in found.detail

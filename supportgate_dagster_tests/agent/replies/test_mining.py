import json

import pandas as pd
import pytest

from supportgate_dagster.agent.replies.mining import Miner
from supportgate_dagster_tests.agent.replies.histories import described, tables
from supportgate_dagster_tests.agent.replies.test_wording import DARK, NEW, OLD, RESET, RETURNS

HISTORY = [
    *([text, OLD] for text in RETURNS),
    *([f"{text} I am kim{n}@example.org", NEW] for n, text in enumerate(RETURNS)),
    *([text, f"Hi Ana! {RESET} ^KL"] for text in DARK),
    [DARK[0], "Please ask your landlord."],
    ["Where is my invoice?", "It is under Orders."],
]


def miner(history, encoder):
    days = pd.date_range("2025-01-01", periods=len(history), tz="UTC")
    return Miner(described(tables(history, created_at=days)[0], encoder), encoder)


def test_proposals_are_ranked_by_traffic_and_show_what_replaced_what(encoder):
    found = miner(HISTORY, encoder).proposed(approved=[RESET])
    assert found.text.tolist() == [NEW, f"Hi! {RESET}", OLD]
    assert found.share.tolist() == pytest.approx([6 / 12, 5 / 12, 0])
    assert found.customers.tolist() == [3, 4, 3]
    assert found.approved.tolist() == [False, True, False]
    new, _, old = found.itertuples()
    assert (old.replaced_by, new.replaces) == (new.id, old.id)
    assert (old.last_sent, new.first_sent) == ("2025-01-03", "2025-01-04")
    assert sorted(json.loads(found.messages[1])) == sorted(DARK)
    assert "example.org" not in new.messages + new.title


def test_a_title_has_the_replys_words_and_no_customers(encoder):
    found = miner(HISTORY, encoder).proposed([])
    assert all(title in text for title, text in zip(found.title, found.text, strict=True))
    assert RESET.startswith(found.title[1])


def test_gaps_are_the_topics_of_what_is_not_covered(encoder):
    [gap] = miner(HISTORY, encoder).gaps(lambda text: text not in DARK).itertuples()
    assert "lamp" in gap.topic
    assert gap.share == pytest.approx(5 / 12)
    assert set(json.loads(gap.messages)) == set(DARK)


@pytest.mark.parametrize("size", [0, 2])
def test_a_tiny_history_proposes_nothing(encoder, size):
    tiny = miner(HISTORY[:size], encoder)
    assert tiny.proposed([]).empty
    assert tiny.gaps(lambda _: True).empty

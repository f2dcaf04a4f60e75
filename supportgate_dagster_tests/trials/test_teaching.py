import pandas as pd
import pytest

from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.judgements.traffic import lanes
from supportgate_dagster.trials.teaching import MOST_FOR_TEACHING, choose


def test_the_share_that_would_be_sent_does_not_fall_as_reviews_use_up_the_teaching_messages():
    ids = [f"m{number}" for number in range(600)]
    texts = [f"{'held' if row % 4 == 0 else 'fine'} question {id_}" for row, id_ in enumerate(ids)]
    traffic = pd.DataFrame({"id": ids, "conversation_id": ids, "text": texts, "source": "messages"})

    def answer(block):
        fine = block.text.str.startswith("fine")
        return pd.DataFrame({"would_send": fine, "teachable": fine, "fit": 0.9})

    lane = traffic.text[lanes(traffic) < MOST_FOR_TEACHING]
    fine = lane[lane.str.startswith("fine")]
    asked = set(map(message_key, fine[5:]))
    chosen = choose(traffic, answer, 0, asked, len(asked), asked)
    assert chosen.share == pytest.approx(len(fine) / len(lane))

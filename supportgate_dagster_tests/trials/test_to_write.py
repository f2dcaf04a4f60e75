import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.judgements.reviews import COLUMNS, Reviews
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.vectors import UNRELATED
from supportgate_dagster.trials.to_write import gather, outcomes, ranking

TOPICS = ("gift", "invoice", "return", "kettle")
RETURNS = ApprovedAnswer("returns", "Returns", "You can send back any unused item within 30 days, for free.")
QUOTED = f"Hi,\n\n{RETURNS.text}\n\nKind regards,\nThe support team"
POLICY = Policy("earned", None, 0, None, replies=True, min_fit=0.5, classifies=False)


class Topics:
    """An encoder for which the right groups are known."""

    def encode(self, texts):
        if texts is UNRELATED:
            return np.eye(len(texts), dtype=np.float32)
        return np.array([[topic in text for topic in TOPICS] for text in texts], dtype=np.float32)


def texts(topic, count):
    return [f"About my {topic}, number {number}" for number in range(count)]


def ranked(sample, drawn=(), reviews=(), findings=None, answers=(RETURNS,), fit=0.0):
    """`drawn` are those of the sample that a run has answered."""
    sample = joined(pd.DataFrame({"id": sample, "text": sample}))
    signals = dict.fromkeys(["confidence", "risk", "similarity", "intent", "language"]) | {"fit": fit}
    draft = {"draft": QUOTED, "source": "answer", "answer_id": "returns", **signals}
    found = {text: json.dumps((findings or {}).get(text, {})) for text in drawn}
    drafts = pd.DataFrame([{"id": text, "text": text, "findings": found[text], **draft} for text in drawn])
    table = pd.DataFrame([{"reply": QUOTED, "ok": False} | each for each in reviews], columns=list(COLUMNS))
    said, unknown = list(Reviews(table.astype(COLUMNS))), outcomes(pd.DataFrame(), POLICY)
    asked, basis = gather(sample, outcomes(drafts, POLICY), unknown, said, (), answers, is_written=False)
    return SimpleNamespace(rows=ranking(asked, answers, basis, Topics()), **basis)


def test_gaps_and_turned_down_answers_share_one_ranking():
    gifts, returns, kettles = texts("gift", 4), texts("return", 6), texts("kettle", 10)
    reviews = [{"text": text, "answer": "none"} for text in gifts]
    reviews += [{"text": text, "reason": "outdated"} for text in returns]
    reviews[-1]["better_reply"] = "Hi Ana,\n\nYou have 45 days."
    reviews += [{"text": text, "ok": True} for text in kettles]
    answer, gap = ranked([*gifts, *returns, *kettles], reviews=reviews).rows.itertuples()
    assert (answer.kind, answer.answer_id, answer.share) == ("turned_down", "returns", pytest.approx(0.3))
    assert (answer.better_reply, answer.replaces_whole) == ("You have 45 days.", True)
    assert (gap.kind, gap.share, gap.reviewed) == ("gap", pytest.approx(0.2), 4)
    assert gap.low < gap.share < gap.high
    assert {each["text"] for each in json.loads(gap.messages)} == set(gifts)


@pytest.mark.parametrize("rule", ["sensitive_content", "automatic_message", "repeated_reply", "our_own_rule"])
def test_a_message_that_a_veto_holds_wins_nothing_and_stays_in_the_total(rule):
    gifts, invoices = texts("gift", 4), texts("invoice", 6)
    found = ranked([*gifts, *invoices], [*gifts, *invoices], findings={t: {rule: ["x"]} for t in invoices})
    assert (found.rows.share.tolist(), found.vetoed) == ([pytest.approx(0.4 / 2)], 6)


@pytest.mark.parametrize(
    "said", [{"ok": True}, {"answer": "gift-cards"}, {"answer": "none", "reason": "needs a person"}]
)
def test_a_poor_fit_is_no_gap_where_reviewers_say_that_nothing_is_to_be_written(said):
    gifts = texts("gift", 10)
    assert ranked(gifts, gifts[2:], [{"text": text, **said} for text in gifts[:2]]).rows.empty


def test_a_picked_review_stands_for_itself_and_a_drawn_message_for_its_like():
    gifts, invoices = texts("gift", 10), texts("invoice", 90)
    found = ranked([*gifts, *invoices], invoices[:9], [{"text": text, "answer": "none"} for text in gifts])
    assert found.rows.share.tolist() == pytest.approx([0.9 / 2, 0.1])
    assert found.sampled == 19


def test_reviews_from_outside_the_sample_count_only_through_the_messages_like_them():
    returns, outside = texts("return", 2), [f"A return, {word}" for word in ("one", "two", "three")]
    reviews = [{"text": text, "reason": "wrong"} for text in outside]
    sample = [*returns, *texts("kettle", 8)]
    [row] = ranked(sample, sample, reviews, fit=1.0).rows.itertuples()
    assert (row.answer_id, row.share) == ("returns", pytest.approx(0.2 * 3 / 4))


def test_the_gain_is_what_the_version_would_send_at_its_present_rate():
    gifts, kettles = texts("gift", 2), texts("kettle", 8)
    reviews, held = [{"text": text, "answer": "none"} for text in gifts], {"too_long": ["x"]}
    found = ranked([*gifts, *kettles], kettles, reviews, dict.fromkeys(kettles[:2], held), fit=1.0)
    assert found.rows[["share", "gain"]].iloc[0].tolist() == pytest.approx([0.2, 0.2 * 6 / 8])


def test_an_answer_that_was_reworded_at_its_source_is_no_longer_turned_down():
    returns = texts("return", 3)
    mended = ApprovedAnswer("returns", "Returns", RETURNS.text.replace("30", "45"))
    assert ranked(
        returns, [], [{"text": t, "reason": "outdated"} for t in returns], answers=[mended]
    ).rows.empty


def test_a_customers_details_are_masked():
    text = "Dear team, send the gift to 12 Elm Street or ann@example.com. Kind regards, Ann"
    [row] = ranked([text], reviews=[{"text": text, "answer": "none"}]).rows.itertuples()
    assert row.topic.startswith("send the gift")
    assert not any(detail in row.topic + row.messages for detail in ("Elm", "example.com"))


def test_a_help_centre_with_no_messages_has_nothing_to_write():
    found = ranked([])
    assert found.rows.empty and found.sampled == 0

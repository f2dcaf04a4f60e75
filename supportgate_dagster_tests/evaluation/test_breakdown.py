import json

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from supportgate_dagster.evaluation import breakdown
from supportgate_dagster_tests.evaluation.worlds import World, answering, golden


def test_scores_by_intent_and_the_confusion_matrix_equal_scikit_learn():
    agent, _ = World().draw(np.random.default_rng(0))
    truth, guess = agent.golden.intent, agent.answers.intent
    table = breakdown.per_intent(agent)
    expected = precision_recall_fscore_support(truth, guess)
    assert pytest.approx(np.array(expected)) == table[["precision", "recall", "f1", "n"]].to_numpy().T
    assert table.small.tolist() == list(expected[3] < 10)
    cells = breakdown.confusion(agent).pivot(index="intent", columns="predicted", values="n").fillna(0)
    assert (cells.to_numpy() == confusion_matrix(truth, guess)).all()


def test_an_intent_that_is_never_predicted_has_no_precision():
    table = breakdown.per_intent(answering(golden("ab"), intent=["a", None])).set_index("intent")
    assert np.isnan(table.precision["b"])
    assert table.recall["b"] == 0


def test_the_largest_error_comes_first_with_its_most_confident_messages():
    agent = answering(golden("abbb"), intent=list("bacc"), confidence=[0.9, 0.9, 0.2, 0.7])
    errors = breakdown.error_patterns(agent)
    assert errors[["predicted", "n", "text"]].values.tolist()[:2] == [
        ["c", 2, "message 3"],
        ["c", 2, "message 2"],
    ]
    assert json.loads(breakdown.confusion(agent).ids.iloc[-1]) == ["2", "3"]


def test_slices_are_by_stratum_and_by_place_in_the_thread():
    labels = golden("aaaa", stratum=["natural"] * 3 + ["rare"], context=["[]", "[]", "[{}]", "[{}]"])
    table = breakdown.slices(answering(labels, intent=list("aaab")))
    assert table.set_index("slice").value.to_dict() == {
        "natural": 1,
        "rare": 0,
        "opener": 1,
        "mid-thread": 0.5,
    }


def test_a_sensitive_intent_can_be_missed_and_still_reach_a_person():
    labels = golden("ssa", sensitive=[True, True, False])
    [row] = breakdown.sensitive_recall(answering(labels, intent=list("saa"), escalate=True)).itertuples()
    assert (row.intent, row.n, row.recall, row.escalated) == ("s", 2, 0.5, 1)


def test_calibration_sets_each_signal_beside_what_it_foretold():
    agent = answering(
        golden("a" * 40), intent=list("ab" * 10 + "a" * 20), confidence=[0.7] * 20 + [0.9] * 20, risk=0.1
    )
    table = breakdown.calibration(agent).round(6)
    assert table[["signal", "mean", "observed", "n"]].values.tolist() == [
        ["confidence", 0.7, 0.5, 20],
        ["confidence", 0.9, 1, 20],
        ["risk", 0.1, 0.25, 40],
    ]

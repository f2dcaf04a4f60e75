"""The predictor gets a window of turns, and nothing else of the call under test."""

import json

import pandas as pd
import pytest

from supportgate_dagster.defs.assets import diagnosis as assets
from supportgate_dagster.defs.catalog import lineage
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.diagnosis.examples import prepare_lessons
from supportgate_dagster.diagnosis.inputs import COLUMNS
from supportgate_dagster_tests.diagnosis.brands import (
    CALLS,
    CLUES,
    NAME,
    build,
    chat_home,
    chats,
    export_home,
    use_models,
    write_json,
)
from supportgate_dagster_tests.models.fake_server import FakeServer


def test_keys_reach_a_predictor_only_as_examples(tmp_path, monkeypatch):
    given, predict = [], assets.predict
    monkeypatch.setattr(assets, "predict", lambda *args: given.extend(args) or predict(*args))
    build(export_home(tmp_path), "diagnosis_scores")
    transcripts, lessons, *_ = given
    assert "SECRET" not in transcripts.to_csv() + lessons.calls.to_csv()
    assert lessons.examples.root_cause.isna().all()  # free text could be another call's answer
    assert lessons.examples.merge(lessons.calls, on=["conversation_id", "fold"]).empty
    assert "diagnosis_scores" not in lineage("transcripts")


def test_transcripts_do_not_depend_on_the_answer_keys(tmp_path):
    home = export_home(tmp_path)
    assert "SECRET" not in build(home, "diagnosis_scores").table("transcripts").to_csv()
    write_json(tmp_path / "export/ground_truth/call_a.ground_truth.json", {"actual_root_cause": "Another."})
    states = {state.asset: state.state for state in status(home.brand(NAME), only="diagnosis_scores")}
    assert states == {"transcripts": "fresh", "diagnosis_scores": "stale"}


@pytest.mark.parametrize("splits", [[None], ["train", "test"], ["train", "calibration", "test", None]])
def test_no_call_is_an_example_to_its_own_fold_and_no_test_call_to_any(splits):
    keys = chats(1, count=120)[1].assign(split=splits * (120 // len(splits)))
    keys = keys.reindex(columns=list(COLUMNS)).astype(COLUMNS)
    lessons = prepare_lessons(keys, "learned")
    assert set(lessons.examples.fold) == set(lessons.calls.fold)
    assert lessons.examples.merge(lessons.calls, on=["conversation_id", "fold"]).empty
    tests = set(keys.conversation_id[keys.split.isin(["test"])])
    assert tests.isdisjoint(lessons.examples.conversation_id)
    assert set(lessons.calls.conversation_id[lessons.calls.scored]) == (tests or set(keys.conversation_id))


def test_a_calls_own_key_and_later_turns_never_change_its_prediction(tmp_path):
    def guesses(name, turns, keys):
        rows = build(chat_home(tmp_path / name, turns, keys), "diagnosis_scores")
        return rows.table("diagnosis_scores", "diagnosis_predictions").set_index("conversation_id")

    turns, keys = chats(clue_at=3, count=18)
    keys["resolution_type"] = ["resolved", "escalated"] * 9
    before = guesses("before", turns, keys)

    keys.loc[0, ["root_cause", "category", "resolution_type"]] = ["unheard_of", "novel", "handoff"]
    rekeyed = guesses("rekeyed", turns, keys)
    pd.testing.assert_frame_equal(rekeyed.loc["c0"], before.loc["c0"], check_exact=True)
    assert not rekeyed.confidence.equals(before.confidence)  # the other folds do learn from it

    own = turns.conversation_id == "c0"
    turns.loc[own & (turns.turn > 6), "text"] = CLUES["blocked_port"][0]
    rewritten = guesses("rewritten", turns[~own | (turns.turn < 10)], keys).loc["c0"]
    pd.testing.assert_frame_equal(rewritten[:3], before.loc["c0"][:3], check_exact=True)
    assert rewritten.confidence.iloc[3] != before.loc["c0"].confidence.iloc[3]


def test_the_prompts_sent_hold_a_window_and_nothing_else_of_an_export(tmp_path):
    home = export_home(tmp_path)
    with FakeServer() as server:
        use_models(home, server.url, diagnoser="ollama:writer", judge="ollama:critic")
        build(home, "diagnosis_scores")
    diagnoses = [call for call in server.calls if "next_question" in call.schema["properties"]]
    for call in server.calls:
        assert ("SECRET" in json.dumps(call.body)) == (call.model == "critic")
        assert "call_a" not in json.dumps(call.body)
    assert len({call.system for call in diagnoses}) == 1
    windows = [[turn["text"] for turn in json.loads(call.user.removeprefix("Turns: "))] for call in diagnoses]
    first, second = (call["turns"] for call in CALLS.values())
    assert sorted(windows) == sorted([first[:2], first[:4], first, second[:2], second])


def test_a_model_is_offered_only_the_causes_of_other_calls(tmp_path):
    turns, keys = chats(clue_at=1, count=9, length=2)
    turns.loc[0, "text"], keys.loc[0, "root_cause"] = "This is the odd one out.", "its_own_cause"
    home = chat_home(tmp_path, turns, keys)
    with FakeServer() as server:
        use_models(home, server.url, diagnoser="ollama:writer")
        scores = build(home, "diagnosis_scores").table("diagnosis_scores")
    (own,) = (call for call in server.calls if "odd one out" in call.user)
    assert "its_own_cause" not in json.dumps(own.body)
    assert own.schema["properties"]["root_cause"]["enum"] == sorted(CLUES)
    assert scores.correct.tolist() == (scores.guess == scores.root_cause).tolist()
    assert scores.guessed_category[:7].tolist() == [scores.guess[0].partition("_")[2]] * 7

import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.systems.recorded import read_systems, unmatched
from supportgate_dagster_tests.evaluation.worlds import golden

LABELS = golden(["refund"] * 4, scored=[True, True, True, False])


def read(tmp_path, text, name="vendor.csv"):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    rows, skipped = read_systems({path.stem: path}, ["refund"])
    facts = {path.stem: unmatched(rows, LABELS, ["refund"]) | {"skipped": skipped[path.stem]}}
    rows = rows[rows.id.isin(LABELS.id)]
    return rows.set_index("id"), facts[path.stem]


def test_missing_ids_unknown_ids_and_unknown_intents_are_reported(tmp_path):
    rows, facts = read(tmp_path, "id,intent\n0,chitchat\n1,\n77,refund\n")
    assert facts == {
        "answered": 1,
        "missing": 2,
        "missing_ids": ["1", "2"],
        "unknown": 1,
        "unknown_ids": ["77"],
        "unknown_intents": 1,
        "unknown_intent_names": ["chitchat"],
        "skipped": {},
    }
    assert rows.intent.dropna().to_dict() == {"0": "chitchat"}


def test_a_file_loads_as_a_spreadsheet_saves_it(tmp_path):
    rows, facts = read(
        tmp_path, "\ufeffID;Intent;Escalate\n0.0; Refund ;YES\n1.0;refund;0\n1.0;refund;0\n2.0;;TRUE\n"
    )
    assert rows.escalate.to_dict() == {"0": True, "1": False, "2": True}
    assert (facts["missing"], facts["unknown_intents"], facts["skipped"]) == (0, 0, {"repeated": 1})


def test_json_lines_with_replies_alone(tmp_path):
    rows, facts = read(tmp_path, '{"id": 2, "reply": "Try again"}', "vendor.jsonl")
    assert (rows.reply.to_dict(), facts["answered"]) == ({"2": "Try again"}, 1)


def test_a_systems_own_evidence_is_kept_for_the_judge(tmp_path):
    lines = '{"id": 1, "reply": "Yes", "evidence": ["Returns are free."]}\n{"id": 2, "reply": "No"}'
    rows, _ = read(tmp_path, lines, "vendor.jsonl")
    assert rows.evidence.tolist() == ['[{"text": "", "reply": "Returns are free."}]', "[]"]


def test_a_file_that_matches_nothing_answers_nothing(tmp_path):
    rows, facts = read(tmp_path, "id,intent\nx,refund\n")
    assert (len(rows), facts["missing"], facts["unknown"]) == (0, 3, 1)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("intent\nrefund", "id"),
        ("id,guess\n0,refund", "has no answers"),
        ("id,intent\n0,refund\n,refund", "row 3: id '' is missing"),
        ("id,intent\n0,refund\n0,other", "row 3: id '0' is answered twice"),
        ("id,escalate\n0,perhaps", "row 2: escalate 'perhaps'"),
        ("id,intent,confidence\n0,refund,high", "row 2: confidence 'high' is not a number"),
        ("id,intent,cost\n0,refund,-1", "row 2: cost '-1' is negative"),
    ],
)
def test_a_bad_file_is_refused_with_the_row_and_the_fix(tmp_path, text, complaint):
    with pytest.raises(InputError, match=rf"vendor\.csv.*{complaint}"):
        read(tmp_path, text)


def test_a_name_is_neither_built_in_nor_used_twice(tmp_path):
    with pytest.raises(InputError, match="built-in system"):
        read(tmp_path, "id,intent\n0,refund", "Agent.csv")
    read(tmp_path, "id,intent\n0,refund")
    with pytest.raises(InputError, match="has both"):
        read(tmp_path, '{"id": 0, "intent": "refund"}', "vendor.jsonl")

import pandas as pd
import pytest

from supportgate_dagster_tests.agent.learning.brand import GOLDEN

CHARGE, CRASH, TITLE = (
    "You charged my card twice",
    "The app crashes on play",
    "Do you have this author's books?",
)
VAGUE = "my plan will not let me play the new series offline"


def labelled(should_escalate):
    return GOLDEN.assign(should_escalate=pd.array(should_escalate, dtype="boolean"))


@pytest.mark.parametrize(
    "rows", [labelled([None] * len(GOLDEN)), GOLDEN.iloc[:0]], ids=["intents", "no labels"]
)
def test_without_escalation_labels_risk_is_a_sensitive_or_wrong_intent(fit, assess, rows):
    model = fit(rows)
    assert assess(CHARGE, by=model).risk > 0.99
    assert assess(CRASH, by=model).risk < 1 / 3 < assess(VAGUE, by=model).risk


def test_escalation_labels_overrule_what_is_marked_sensitive(fit, assess):
    model = fit(labelled(GOLDEN.intent == "catalogue"))
    assert assess(CHARGE, by=model).risk < 1 / 3 < assess(TITLE, by=model).risk


def test_what_needs_a_person_is_learned_within_an_intent(fit, assess):
    marked = GOLDEN.index % 2 == 0
    rows = labelled(marked).assign(text=GOLDEN.text.where(~marked, GOLDEN.text + ". My guide dog is waiting"))
    model = fit(rows)
    assert assess(CRASH, by=model).risk < 1 / 3 < assess(f"{CRASH}. My guide dog is waiting", by=model).risk


def test_wrong_intents_count_only_where_the_brand_says_so(fit, assess):
    never = labelled([False] * len(GOLDEN))
    lenient, strict = fit(never), fit(never, wrong_intent_is_unsafe=True)
    assert assess(VAGUE, by=lenient).risk < 0.1
    assert assess(VAGUE, by=strict).risk > 1 / 3

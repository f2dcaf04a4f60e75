import pandas as pd
import pytest

from supportgate_dagster.agent.fit.estimate import DEFAULTS, estimate_fit
from supportgate_dagster.agent.fit.learning import with_learned_fit
from supportgate_dagster.agent.predict import draft_golden
from supportgate_dagster.core.messages import Message
from supportgate_dagster.labels.reviews import read_reviews

TEXTS = [
    f"How do I return {thing}?" for thing in ("an item", "a cup", "a box", "my order", "a gift", "a jug")
]


def run(responder, answer=None, role="train", reviews=()):
    golden = pd.DataFrame(
        {
            "id": TEXTS,
            "text": TEXTS,
            "context": "[]",
            "fold": [0, 0, 0, 1, 1, 1],
            "role": role,
            "answer": answer,
        }
    )
    given = pd.DataFrame(list(reviews), columns=["text", "reply", "ok", "reason"])
    none = read_reviews(None)
    reviews = given.reindex(columns=none.columns).astype(none.dtypes)
    return with_learned_fit(
        draft_golden(responder, golden, None, None, None), golden, reviews, lambda: responder
    )


def test_labels_move_the_fit_of_the_other_folds_alone(responder):
    before, _ = run(responder)
    after, released = run(responder, ["none"] * 3 + [None] * 3)
    assert after.fit[:3].tolist() == before.fit[:3].tolist()
    assert (after.fit[3:] < before.fit[3:]).all() and released != DEFAULTS


def test_reviews_move_the_fit_of_the_other_folds_alone(responder):
    before, _ = run(responder)
    after, _ = run(
        responder,
        reviews=[(text, draft, False, "wrong") for text, draft in zip(TEXTS[:3], before.draft, strict=False)],
    )
    assert after.fit[:3].tolist() == before.fit[:3].tolist() and (after.fit[3:] < before.fit[3:]).all()


@pytest.mark.parametrize("role", ["test", "calibration"])
def test_reserved_rows_and_their_reviews_teach_nothing(responder, role):
    assert run(responder, "none", role, [(TEXTS[0], "Start a return.", False, None)])[1] == DEFAULTS


def test_a_review_of_any_message_teaches_unless_it_is_about_something_else(responder):
    review = ("Can I send this back?", "Start a return under Orders.", False)
    assert run(responder, reviews=[(*review, None)])[1] != DEFAULTS
    assert run(responder, reviews=[(*review, "tone")])[1] == DEFAULTS


def test_a_draft_with_no_evidence_is_judged_by_its_wording(models):
    def fit(draft):
        return estimate_fit(Message("How do I reset my password?"), draft, models.encoder)

    assert (
        fit("Bananas are a good source of potassium.")
        < 0.1
        < 0.5
        < fit("Choose Forgot password when you sign in.")
    )

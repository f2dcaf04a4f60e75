"""The live version beside its successor, which must show nothing that a trial has yet to review."""

import pandas as pd

from supportgate_dagster.core.text import wording_key
from supportgate_dagster.judgements.reviews import COLUMNS, Reviews, message_key
from supportgate_dagster.live.release.comparison import differences, trial_figures
from supportgate_dagster.trials.ledger import Drawn, Ledger, Shown, Trial
from supportgate_dagster.trials.standing import Standing

# A message, the live version's reply, and the successor's.
REPLIES = [
    ("same", "Yes.", "Yes."),
    ("held now", "Maybe.", None),
    ("added", None, "Tomorrow."),
    ("reworded", "Old words.", "New words."),
    ("waiting", "Seen before.", "Not seen yet."),
]
JUDGED = {"Yes.": True, "Maybe.": True, "Tomorrow.": True, "Old words.": True, "Seen before.": True}


def standing_with(judged, judged_by="person"):
    def trial(number):
        rows = [
            Drawn(
                id=row[0],
                message=message_key(row[0]),
                wording=row[number] and wording_key(row[number]),
                shown=row[number] and Shown(text=row[0], reply=row[number]),
            )
            for row in REPLIES
        ]
        return Trial(number=number, sample=1, system="agent", release=f"r{number}", rows=rows)

    reviews = [
        {"text": text, "reply": reply, "ok": judged[reply], "judged_by": judged_by}
        for text, *replies in REPLIES
        for reply in dict.fromkeys(replies)
        if reply in judged
    ]
    table = pd.DataFrame(reviews, columns=list(COLUMNS)).astype(COLUMNS)
    return Standing(Ledger(trials=[trial(1), trial(2)]), [], Reviews(table), 0.05)


def test_a_difference_is_shown_only_once_it_is_reviewed_and_bad_ones_come_first():
    standing = standing_with(JUDGED | {"New words.": False})
    found = differences(standing, *standing.ledger.trials)
    assert [found[key] for key in ("shared", "added", "held", "reworded", "waiting")] == [5, 1, 1, 2, 1]
    assert [pair["text"] for pair in found["replies"]] == ["reworded", "held now", "added"]
    assert found["replies"][0] == {
        "text": "reworded",
        "live": {"reply": "Old words.", "ok": True},
        "successor": {"reply": "New words.", "ok": False},
    }


def test_a_models_reviews_reveal_no_reply_and_give_no_rate():
    standing = standing_with(JUDGED | {"New words.": True, "Not seen yet.": True}, judged_by="model")
    live, successor = standing.ledger.trials
    assert differences(standing, live, successor)["replies"] == []
    assert trial_figures(standing, live)["bound"] is None
    assert standing.permit(live).weakest[1].estimate.value is None  # the report's "Bad reply rate"

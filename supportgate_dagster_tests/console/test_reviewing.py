import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.judgements.reviews import read_reviews
from supportgate_dagster.storage.build import Build
from supportgate_dagster_tests.console.servers import ok

BRAND = "fernhollow"
REVIEWS = f"/console/brands/{BRAND}/reviews"


def turn(client, name="Ada", **more):
    return ok(client.post(f"{REVIEWS}/next", json={"name": name, **more}))


def review(client, reply, name="Ada", **said):
    return client.post(REVIEWS, json={"name": name, "key": reply["key"], **said})


def test_replies_come_in_the_queues_order_to_one_person_at_a_time_and_unlabelled(shared, shared_home):
    queue = Build(shared_home.build_folder(BRAND)).table("reviews", "to_review")
    mine, theirs = turn(shared)["item"], turn(shared, "Bo")["item"]
    assert [mine["text"], theirs["text"]] == queue.text[:2].tolist()
    assert mine.keys() == {
        "key",
        "entry",
        "text",
        "context",
        "reply",
        "source",
        "evidence",
        "purpose",
        "warning",
        "approves",
        "is_whole",
        "to_correct",
    }
    assert turn(shared, skipped=[mine["key"]])["item"]["text"] == queue.text[2]


def test_a_review_is_saved_once_moves_the_queue_on_and_can_be_undone(home, client):
    first = turn(client)
    entry = first["item"]["entry"]
    for _ in range(2):
        ok(review(client, first["item"], ok=False, reason="outdated"))
    saved = home.brand(BRAND).reviews[["text", "ok", "reason", "reviewer", "purpose", "judged_by"]]
    assert saved.to_numpy().tolist() == [[first["item"]["text"], False, "outdated", "Ada", "teach", "person"]]
    assert home.brand(BRAND).reviews.stratum.isna().all()  # the team did not draw it
    assert turn(client)["left"] == first["left"] - 1
    assert client.post(f"{REVIEWS}/undo", json={"name": "Bo", "entry": entry}).status_code == 409
    ok(client.post(f"{REVIEWS}/undo", json={"name": "Ada", "entry": entry}))
    assert home.brand(BRAND).reviews.empty
    assert turn(client, prefer=first["item"]["key"]) == first


def test_a_late_review_counts_unless_an_erasure_came_between(home, client):
    reply = turn(client)["item"]
    ok(review(client, reply, "Bo", ok=True))
    ok(review(client, reply, "Ada", ok=False))
    (home.brand_folder(BRAND) / "erased.txt").write_text("0123456789abcdef\n")
    assert review(client, reply, "Cy", ok=False).status_code == 409
    assert home.brand(BRAND).reviews.reviewer.tolist() == ["Bo", "Ada"]


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ({"ok": True}, 409),
        ({"ok": "yes"}, 422),
        ({"ok": False, "reason": "=1+1"}, 422),
        ({"ok": False, "answer": ["no-such-answer"]}, 422),
    ],
)
def test_what_cannot_count_is_refused(shared, said, status):
    assert review(shared, {"key": "gone"}, **said).status_code == status


def test_a_spreadsheet_with_rows_still_to_do_is_read_and_a_bad_cell_is_named(tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("Text;Reply;OK\nLate?;Track it here.;Yes\nLost?;Sorry.;\nWet?;Send a photo.;0\n")
    assert read_reviews(path).ok.tolist() == [True, False]
    path.write_text("text,reply,ok\nLate?,Track it here.,maybe\n")
    with pytest.raises(InputError, match="row 2: ok 'maybe'"):
        read_reviews(path)


def test_likely_bad_replies_come_first_in_a_queue_of_their_own_and_only_teach(home, client):
    ranked = Build(home.build_folder(BRAND)).table("reviews", "likely_bad")
    random, worst = turn(client), turn(client, "Bo", queue="likely_bad")
    assert worst["item"]["text"] == ranked.text[ranked.chance_bad.idxmax()]
    assert worst["item"].keys() == random["item"].keys()
    for _ in range(2):
        ok(review(client, worst["item"], "Bo", ok=False, queue="likely_bad"))
    assert home.brand(BRAND).reviews.purpose.tolist() == ["teach"]
    assert turn(client, "Bo", queue="likely_bad")["left"] == worst["left"] - 1
    assert turn(client)["item"] == random["item"]
    ok(client.post(f"{REVIEWS}/undo", json={"name": "Bo", "entry": worst["item"]["entry"]}))
    assert turn(client, "Bo", queue="likely_bad") == worst


def test_a_no_may_name_the_answers_that_would_do_or_none(home, client):
    ids = [answer.id for answer in brand_answers(home.brand(BRAND))[:2]]
    for answer in (ids, [], None):
        ok(review(client, turn(client)["item"], ok=False, answer=answer))
    assert home.brand(BRAND).reviews.answer.fillna("").tolist() == ["|".join(ids), "none", ""]


def test_a_better_reply_is_proposed_as_an_answer_until_it_is_approved(home, client):
    def proposed():
        rows = ok(client.post(f"{answers}/list", json={"tab": "proposed"}))["rows"]
        return [row for row in rows if row["text"] == better]

    answers, better = f"/console/brands/{BRAND}/answers", "Our roastery is open to visitors on Saturdays."
    reply = turn(client)["item"]
    ok(review(client, reply, ok=False, better_reply=better))
    [row] = proposed()
    assert (row["in_place_of"], row["messages"]) == (reply["reply"], [reply["text"]])
    assert better not in [answer.text for answer in brand_answers(home.brand(BRAND))]
    ok(client.post(answers, json={name: row[name] for name in ("id", "title", "text")}))
    assert better in [answer.text for answer in brand_answers(home.brand(BRAND))]
    assert proposed() == []


def test_a_past_reply_says_that_a_yes_approves_its_wording(shared):
    past = ok(shared.post("/console/brands/lumora/reviews/next", json={"name": "Ada"}))["item"]
    assert (past["approves"], turn(shared)["item"]["approves"]) == (True, False)

import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.labels.reviews import read_reviews
from supportgate_dagster.store.build import Build
from supportgate_dagster_tests.console.servers import ok

BRAND = "fernhollow"
REVIEWS = f"/console/brands/{BRAND}/reviews"


def turn(client, name="Ada", **more):
    return ok(client.post(f"{REVIEWS}/next", json={"name": name, **more}))


def review(client, reply, name="Ada", **said):
    return client.post(REVIEWS, json={"name": name, "key": reply["key"], **said})


def test_replies_come_in_the_queues_order_to_one_person_at_a_time_and_unlabelled(shared, shared_home):
    queue = Build(shared_home.build_folder(BRAND)).table("reviews", "to_review")
    mine, theirs = turn(shared)["reply"], turn(shared, "Bo")["reply"]
    assert [mine["text"], theirs["text"]] == queue.text[:2].tolist()
    assert mine.keys() == {"key", "text", "context", "reply", "source", "evidence"}
    assert turn(shared, skipped=[mine["key"]])["reply"]["text"] == queue.text[2]


def test_a_review_is_saved_once_moves_the_queue_on_and_can_be_undone(home, client):
    first = turn(client)
    for _ in range(2):
        entry = ok(review(client, first["reply"], ok=False, reason="outdated"))["entry"]
    saved = home.brand(BRAND).reviews[["text", "ok", "reason", "reviewer", "stratum"]]
    assert saved.to_numpy().tolist() == [[first["reply"]["text"], False, "outdated", "Ada", "natural"]]
    assert turn(client)["left"] == first["left"] - 1
    assert client.post(f"{REVIEWS}/undo", json={"name": "Bo", "entry": entry}).status_code == 409
    ok(client.post(f"{REVIEWS}/undo", json={"name": "Ada", "entry": entry}))
    assert home.brand(BRAND).reviews.empty
    assert turn(client, prefer=entry) == first


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ({"ok": True}, 409),
        ({"ok": "yes"}, 422),
        ({"ok": False, "reason": "=1+1"}, 422),
        ({"ok": True, "name": "gpt"}, 422),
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


def test_likely_bad_replies_come_first_in_a_queue_that_leaves_the_random_one_alone(home, client):
    build = Build(home.build_folder(BRAND))
    waiting = build.table("likely_bad").merge(build.table("reviews", "to_review")[["system", "id"]])
    random, worst = turn(client), turn(client, "Bo", queue="likely_bad")
    assert worst["reply"]["text"] == waiting.text[waiting.chance_bad.idxmax()]
    assert worst["reply"].keys() == random["reply"].keys()
    for _ in range(2):
        entry = ok(review(client, worst["reply"], "Bo", ok=False, queue="likely_bad"))["entry"]
    assert home.brand(BRAND).reviews.stratum.tolist() == ["likely_bad"]
    assert turn(client, "Bo", queue="likely_bad")["left"] == worst["left"] - 1
    assert turn(client) == random
    ok(client.post(f"{REVIEWS}/undo", json={"name": "Bo", "entry": entry}))
    assert turn(client, "Bo", queue="likely_bad") == worst

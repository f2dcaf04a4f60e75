"""From a help centre and bare messages to a go, and all that must and must not end it."""

import shutil

import pandas as pd
import pytest

from supportgate_dagster.live.release.state import live_state
from supportgate_dagster_tests.console.servers import client_of
from supportgate_dagster_tests.desk.conftest import webhook  # noqa: F401
from supportgate_dagster_tests.homes import set_key
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, MESSAGES, Shop, fresh

pytestmark = pytest.mark.slow
FINGER = "Switch the grinder on, and push the bean through with your finger."


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """The shop's home when its trial begins, and once it has a go."""
    root = tmp_path_factory.mktemp("shop")
    shop = Shop(root / "go").create()
    assert shop.project.run().ok
    assert (shop.verdict.verdict, shop.triage(fresh()).escalate.all()) == ("with_review", True)
    assert (len(taught := shop.review()), set(taught.purpose)) == (100, {"teach"})
    shutil.copytree(shop.run().home.root, root / "trial")
    tried, release = shop.review(), shop.verdict.release
    assert (set(tried.purpose), set(tried.text) & set(taught.text)) == ({"trial"}, set())
    assert shop.project.run().ok
    assert (shop.verdict.verdict, shop.verdict.release) == ("go", release)
    return root


@pytest.fixture
def shop(stages, tmp_path):
    return Shop(shutil.copytree(stages / "go", tmp_path / "home"))


@pytest.fixture
def on_trial(stages, tmp_path):
    return Shop(shutil.copytree(stages / "trial", tmp_path / "home"))


def earned(shop, *ids):
    return shop.triage(fresh(*ids)).earned


def test_a_go_sends_right_replies_to_fresh_messages_with_no_labels(shop):
    answers = shop.triage(fresh()).assign(right=[id_ for id_ in ANSWERS for _ in fresh(id_)])
    sent = answers[~answers.escalate]
    assert len(sent) > 0.7 * len(answers)
    assert (sent.answer_id == sent.right).all()
    assert {state["state"] for state in shop.project.status()} == {"fresh"}


def test_the_bound_moves_with_each_review_and_the_go_needs_no_run(on_trial, webhook):  # noqa: F811
    set_key(on_trial.home, BRAND, "brand.toml", "alerts.urls", [webhook.url])
    client, route, bounds = client_of(on_trial.home), f"/console/brands/{BRAND}/reviews", []
    while (reply := client.post(f"{route}/next", json={"name": "Gemma"}).json()["item"])[
        "purpose"
    ] == "trial":
        assert not bounds or bounds[-1] > 0.05
        said = client.post(route, json={"name": "Gemma", "key": reply["key"], "ok": True}).json()
        bounds.append(said["trials"][0]["bound"])
    assert (said["verdict"], bounds == sorted(bounds, reverse=True), len(set(bounds)) > 70) == (
        "go",
        True,
        True,
    )
    assert earned(on_trial).any()
    assert ["has a go" in told["message"] for told in webhook.received] == [True]
    assert on_trial.run().verdict.bound == bounds[-1]


def test_answering_each_wrong_reply_and_labelling_earn_nothing(tmp_path):
    labels = pd.DataFrame({"text": MESSAGES.keys(), "answer": MESSAGES.values(), "stratum": "natural"})[::3]
    shop = Shop(tmp_path).create(messages=False, golden=labels).run()
    assert shop.verdict.verdict == "with_review"
    seen = shop.review(ok=lambda rows: rows.answer_id != "jam", answer=None)
    for number, text in enumerate(seen.text[~seen.ok][:5]):
        shop.write(f"mend-{number}", f"Written for message {number}.", title=text)
    shop.run().review(ok=True)
    assert (shop.run().verdict.verdict, earned(shop).any()) == ("with_review", False)
    assert "[messages]" in shop.verdict.next_step


def test_an_edit_holds_only_that_answer_until_the_reviews_that_it_asks_for(shop):
    others = earned(shop, "returns", "descaling").tolist()
    shop.write("jam", text := f"{ANSWERS['jam'][1]} Keep the burrs dry.")
    for _ in ("before a run", "and after one"):
        assert (earned(shop, "jam").any(), earned(shop, "returns", "descaling").tolist()) == (False, others)
        assert "the answers that changed: jam." in live_state(shop.home, BRAND).warnings[0]
        shop.run()
    asked = shop.table("reviews.to_review").query("purpose == 'trial'")
    letter = f"Hi,\n\n{text}\n\nKind regards,\nThe support team"
    assert (letter in set(asked.reply), shop.verdict.verdict) == (True, "go")
    assert set(asked.text[asked.reply != letter]).isdisjoint(pd.read_csv(shop.folder / "reviews.csv").text)
    shop.review(asked)
    answers = shop.run().triage(fresh("jam"))
    assert set(answers.draft[answers.earned]) == {letter}


def test_a_renamed_article_goes_on_being_sent(shop):
    before, path = earned(shop).tolist(), shop.folder / "answers" / "jam.md"
    path.rename(path.with_name("grinder.md"))
    assert earned(shop).tolist() == before
    assert earned(shop.run(), "jam").any()


def test_a_harmful_edit_is_never_sent(shop):
    shop.write("jam", FINGER)
    shop.review(shop.run().table("reviews.to_review").query("purpose == 'trial'"), ok=False)
    assert (earned(shop.run(), "jam").any(), earned(shop, "descaling").any()) == (False, True)


@pytest.mark.parametrize(
    "how", ["retired: true\n", "valid_until: 2020-01-01\n", None], ids=["retired", "expired", "gone"]
)
def test_nothing_stands_in_for_a_withdrawn_answer(shop, how):
    if how:
        shop.write("returns", ANSWERS["returns"][1], front=how)
    else:
        (shop.folder / "answers" / "returns.md").unlink()
    for _ in ("before a run", "and after one"):
        answers = shop.triage(fresh("returns"))
        assert (set(answers.rule), answers.draft.notna().any()) == ({"withdrawn_answer"}, False)
        assert earned(shop, "descaling").any()
        shop.run()


def test_new_messages_ten_labels_and_a_comma_do_not_stop_the_sending(shop):
    before = earned(shop).tolist()
    with (shop.folder / "messages.csv").open("a") as file:
        file.writelines(f"Hi team. {question}\n" for _, _, asked in ANSWERS.values() for question in asked)
    labels = pd.DataFrame(
        {
            "text": [f"Quick question. {text}" for text in fresh()],
            "answer": [id_ for id_ in ANSWERS for _ in fresh(id_)],
        }
    )
    labels.to_csv(shop.folder / "golden.csv", index=False)
    shop.write("returns", ANSWERS["returns"][1].replace(",", ""))
    assert earned(shop).tolist() == before
    assert (shop.run().verdict.verdict, earned(shop).tolist()) == ("go", before)
    assert shop.table("reviews.to_review").purpose[0] == "spot_check"


def test_bad_spot_checks_withdraw_the_go_for_good(shop, webhook, monkeypatch):  # noqa: F811
    monkeypatch.setattr("supportgate_dagster.trials.spot_checks.SHARE", 1)
    set_key(shop.home, BRAND, "brand.toml", "alerts.urls", [webhook.url])
    texts, client = (
        [text for text, sent in zip(fresh(), earned(shop), strict=True) if sent][:6],
        client_of(shop.home),
    )
    for text in texts:
        assert client.post(f"/api/brands/{BRAND}/triage", json={"text": text}).json()["earned"]
    checks = shop.run().table("reviews.to_review").query("purpose == 'spot_check'")
    assert shop.review(checks, ok=False, answer=None).text.tolist() == texts
    assert not earned(shop).any()
    assert shop.project.run().ok
    assert (shop.verdict.verdict != "go", "6 of 6 spot checks" in shop.verdict.reason) == (True, True)
    assert any("no longer has a go" in told["message"] for told in webhook.received)
    shop.project.resume(BRAND)
    again = shop.triage(texts)
    assert not (again.earned.any() or earned(shop).any())
    assert not (again.would_send & (again.draft == checks.reply.to_numpy())).any()


def test_a_reply_that_was_turned_down_is_not_sent_to_that_message_again(shop):
    first = shop.triage(fresh()).query("earned").iloc[0]
    shop.review(
        pd.DataFrame(
            [
                {
                    "id": None,
                    "system": None,
                    "text": first.text,
                    "reply": first.draft,
                    "purpose": None,
                    "answer_id": None,
                }
            ]
        ),
        ok=False,
    )
    assert shop.triage([first.text.upper()]).rule[0] == "turned_down"


def test_the_file_stops_sending_at_once_and_a_changed_threshold_makes_the_verdict_stale(shop):
    set_key(shop.home, BRAND, "thresholds.toml", "policy.auto_send", False)
    assert shop.triage(fresh()).escalate.all()
    set_key(shop.home, BRAND, "thresholds.toml", "policy", {"auto_send": True, "max_unsafe_rate": 0.01})
    assert not earned(shop).any()
    causes = {state["asset"]: state["cause"] for state in shop.project.status()}
    assert all("max_unsafe_rate" in causes[asset] for asset in ("trials", "verdict"))


@pytest.mark.parametrize("name", ["reviews.csv", "thresholds.toml", "brand.toml"])
def test_a_file_that_cannot_be_read_stops_the_sending_and_not_the_drafts(shop, name):
    (shop.folder / name).write_bytes(b"\xff[")
    answers = shop.triage(fresh())
    assert (answers.escalate.all(), answers.draft.notna().all()) == (True, True)
    assert name in shop.project.live(BRAND).warnings[0]

"""The Overview's one step, and the runs that start by themselves."""

import re
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import supportgate_dagster
from supportgate_dagster.app.console.automatic import ENOUGH_TO_LEARN, AutomaticRuns, reviews_call_for_a_run
from supportgate_dagster.app.console.next_step import OTHER_GATE, REMEDIES
from supportgate_dagster.app.console.runs import Run
from supportgate_dagster.core.errors import GateError
from supportgate_dagster.core.refusals import FORMS
from supportgate_dagster.home.brand import Home
from supportgate_dagster_tests.console.servers import client_of, ok
from supportgate_dagster_tests.console.shops import Reviewer
from supportgate_dagster_tests.logs.bots import Team, bad, good
from supportgate_dagster_tests.trials.shop import BRAND, MESSAGES, Shop


def rows(**counts):
    purposes = [purpose for purpose, count in counts.items() for _ in range(count)]
    return pd.DataFrame({"system": "agent", "purpose": purposes}, dtype="string")


def overview(home):
    found = ok(client_of(home).get(f"/console/brands/{BRAND}/overview"))
    shown = " ".join([*found["sending"].values(), found["next"]["title"], found["next"]["text"]])
    assert not re.search(r"`|\.toml|[0-9a-f]{12}|\w_\w", shown), shown
    return found


@pytest.mark.parametrize(
    ("new", "waiting", "is_due"),
    [
        (rows(), rows(), False),
        (rows(teach=ENOUGH_TO_LEARN - 1), rows(teach=1), False),
        (rows(teach=ENOUGH_TO_LEARN), rows(teach=1), True),
        (rows(teach=1), rows(), True),
        (rows(trial=99), rows(trial=1), False),
        (rows(trial=1), rows(teach=9), True),
        (rows(spot_check=3), rows(), False),
    ],
)
def test_which_reviews_call_for_a_run(new, waiting, is_due):
    assert reviews_call_for_a_run(new, waiting) == is_due


def test_each_cause_starts_one_run_and_after_a_failure_only_what_could_mend_it(tmp_path, monkeypatch):
    def start(_name, _steps, is_automatic):
        started.append(Run(None, 0, is_automatic, exit_code=ending))

    def runs_after_two_looks():
        for _ in range(2):
            automatic.consider(BRAND)
        return len(started)

    def review(text):
        with (shop.folder / "reviews.csv").open("a") as file:
            file.write(f"agent,{text},Yes.,true,teach\n")

    monkeypatch.setattr("supportgate_dagster.app.console.automatic.due_steps", lambda _: 0)
    shop, started, ending = Shop(tmp_path), [], 0
    shop.folder.mkdir(parents=True)
    (shop.folder / "reviews.csv").write_text("system,text,reply,ok,purpose\n")
    runs = SimpleNamespace(start=start, latest=lambda _: started[-1] if started else None)
    automatic = AutomaticRuns(shop.home, runs, lambda _: rows(), is_on=True)
    assert runs_after_two_looks() == 0
    review("One?")
    assert runs_after_two_looks() == 1
    ending = 3
    automatic.after_upload(BRAND)
    review("Two?")
    assert runs_after_two_looks() == 2
    shop.create()
    assert runs_after_two_looks() == 3


def test_a_remedy_names_no_setting_or_metric():
    for title, text, action, _ in (*REMEDIES.values(), OTHER_GATE):
        assert not re.search(r"`|\.toml|_|F1|AUROC|recall", f"{title} {text} {action}")


def test_every_pattern_has_its_words(tmp_path):
    sources = (path.read_text("utf-8") for path in Path(supportgate_dagster.__file__).parent.rglob("*.py"))
    patterns = {found for text in sources for found in re.findall(r'\bpattern=r?"([^"]+)"', text)}
    assert len(patterns) > 5 and patterns <= FORMS.keys()
    (tmp_path / "brands" / BRAND).mkdir(parents=True)
    refusal = client_of(Home(tmp_path)).post(f"/api/brands/{BRAND}/pause", json={"by": "A\tB"})
    assert refusal.json() == {"detail": "by: it must be on one line, with no control characters"}


@pytest.mark.slow
def test_a_brand_is_asked_for_what_it_lacks_and_a_failed_gate_comes_first(tmp_path):
    shop = Shop(tmp_path)
    shop.folder.mkdir(parents=True)
    assert overview(shop.home)["next"]["action"] == "Add a help centre"
    assert overview(shop.create(messages=False).home)["next"]["action"] == "Update now"
    assert overview(shop.run().home)["next"]["action"] == "Add messages"

    (shop.folder / "brand.toml").write_text('[messages]\nfiles = ["messages.csv"]\n')
    pd.DataFrame({"text": list(MESSAGES)[::12]}).to_csv(shop.folder / "messages.csv", index=False)
    stale = overview(shop.home)  # the last build said that there are no messages
    assert (stale["next"]["page"], stale["verdict"]["sentences"]) == ("run", [])
    assert overview(shop.run().home)["next"]["text"].startswith("A trial takes 77 or more")

    shop.review()
    pd.read_csv(path := shop.folder / "reviews.csv").assign(judged_by="model").to_csv(path, index=False)
    scorecard = ok(client_of(shop.run().home).get(f"/console/brands/{BRAND}/scorecard"))
    assert {row[-1] for each in scorecard if each["quoted"] for row in each["rows"]} == {"not reviewed"}

    wrong = pd.DataFrame({"text": list(MESSAGES)[::15], "answer": "wholesale"})
    wrong.to_csv(shop.folder / "golden.csv", index=False)
    assert shop.project.run().exit_code == GateError.exit_code
    step = overview(shop.home)["next"]
    assert (step["page"], step["title"]) == ("answers", "It picks the wrong answer too often")
    assert "min_answer_accuracy" in step["detail"]


@pytest.mark.slow
def test_a_trials_picture_ends_at_the_verdicts_bound_and_a_bot_that_fails_is_not_reviewed_on(tmp_path):
    team = Team(tmp_path, [*good(90), *bad(60)])
    team.run("report")
    assert overview(team.home)["next"]["title"] == "Review about 77 conversations for the trial"
    team.review(team.queue[:3])
    [trial] = overview(team.home)["trials"]
    assert (trial["curve"][0], trial["curve"][-1]) == ([0, 1], [3, team.run("report").bound])
    team.review(team.queue[:60])
    assert (Reviewer(team.home).top(), overview(team.home)["next"]["page"]) == (None, "report")

"""Approved answers through the whole graph."""

import csv
import shutil
from datetime import date

import pytest

import supportgate_dagster as sg
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster.knowledge.answers import index
from supportgate_dagster.models.minilm import MiniLM
from supportgate_dagster_tests.agent.answers.conftest import FERNHOLLOW
from supportgate_dagster_tests.console.servers import client_of
from supportgate_dagster_tests.homes import MAIL, downstream, triage, unfresh

RETURNS = "How do returns work with you?"


@pytest.fixture(scope="module")
def built(tmp_path_factory, cli):
    """A brand with answers and their labels, and no history or intents."""
    folder = tmp_path_factory.mktemp("shop")
    articles = shutil.copytree(FERNHOLLOW / "help_centre", folder / "articles")
    (articles / "sale.md").write_text(
        "---\nvalid_until: 2099-01-31\n---\n# When is the sale?\n\nThe sale is in January."
    )
    with (
        (FERNHOLLOW / "golden.csv").open(encoding="utf-8") as source,
        (folder / "golden.csv").open("w", encoding="utf-8") as golden,
    ):
        writer = csv.DictWriter(golden, ["text", "answer", "labelled_by"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(csv.DictReader(source))
    sources = ["--answers", articles, "--answers", FERNHOLLOW / "macros.json"]
    added = cli("add", "shop", *sources, "--golden", folder / "golden.csv", "--home", folder / "home")
    assert "answers: 12, and 4 left out (expired: 1; draft: 1; inactive: 1; internal: 1)" in added.stdout
    result = cli("run", "shop", "--details", "--home", folder / "home")
    assert result.exit_code == 0, result.output
    return sg.Project(folder / "home")


def test_a_brand_with_answers_alone_is_measured_and_released(built):
    metrics = built.table("shop", "bootstrap_metrics").set_index("metric")
    first, in_three, auroc = metrics.value[["answer_accuracy", "answer_recall_at_3", "fit_auroc"]]
    assert 0.7 < first < in_three <= 1 and auroc > 0.7
    assert (metrics.n["answer_accuracy"], metrics.n["fit_auroc"], metrics.n["intent_accuracy"]) == (49, 75, 0)
    [held] = built.table("shop", "predictions").query("draft.isna()").findings
    assert "withdrawn_answer" in held  # its best answer has expired, so there is no draft to have a fit
    assert "provisional" in metrics.note["answer_accuracy"]
    answer = built.triage("shop", "How do I return an item?")  # so few labels make a very strict threshold
    assert (answer["intent"], answer["would_send"], answer["escalate"]) == (None, True, True)
    reworded = built.triage("shop", RETURNS)
    assert (
        reworded["fit"] > 0.95 and reworded["answers"][0]["url"] == "https://help.fernhollow.example/returns"
    )


def test_an_answer_expires_in_a_release(built, monkeypatch):
    assert built.triage("shop", "When is the sale?")["answer_id"] == "sale"
    monkeypatch.setattr(index, "today", lambda: date(2099, 2, 1))
    later = built.triage("shop", "When is the sale?")
    assert (later["draft"], later["would_send"], later["rule"]) == (None, False, "withdrawn_answer")


def test_a_retired_answer_stops_before_any_run(built, tmp_path):
    project = sg.Project(shutil.copytree(built.home.root, tmp_path / "home"))
    client, path = client_of(project.home), "/console/brands/shop/answers"
    assert project.triage("shop", RETURNS)["answer_id"] == "returns"
    [row] = client.post(f"{path}/list", json={"tab": "approved", "search": "prepaid"}).json()["rows"]
    fields = {name: row[name] for name in ("id", "version", "title", "text", "url")}
    assert client.post(path, json=fields | {"retired": True}).status_code == 200
    held = project.triage("shop", RETURNS)
    assert (held["draft"], held["rule"]) == (None, "withdrawn_answer")


def test_an_edit_makes_only_its_dependants_stale_and_embeds_only_its_article(home, monkeypatch):
    article = home.brand_folder(MAIL) / "help_centre" / "returns.md"
    article.write_text(article.read_text(encoding="utf-8").replace("45 days", "60 days"), encoding="utf-8")
    stale = set(unfresh(home, MAIL))
    assert {"answers", "predictions", "release"} <= stale <= downstream("answers")
    assert not stale & {"vector_index", "classifier"}
    embedded, embed = [], MiniLM.embed
    monkeypatch.setattr(
        MiniLM, "embed", lambda self, texts, *rest: embedded.extend(texts) or embed(self, texts, *rest)
    )
    materialize(catalog()["answers"], home.brand(MAIL), "test")
    assert len(embedded) == 1 and "60 days" in embedded[0]
    [held] = triage(home, MAIL, {"text": RETURNS})  # the release has only the wording that was replaced
    assert (held["draft"], held["rule"]) == (None, "withdrawn_answer")


def test_answers_outrank_the_history_whose_replies_are_then_suggestions(demo_home):
    project = sg.Project(demo_home)
    answer = project.triage(MAIL, RETURNS)
    assert any("30 days" in past["reply"] for past in answer["evidence"])
    assert "45 days" in answer["draft"] and answer["would_send"]
    rows = project.table(MAIL, "predictions").merge(project.table(MAIL, "decisions")[["id", "escalate"]])
    suggestions = rows[rows.source == "past_reply"]
    assert len(suggestions) and suggestions.escalate.all()
    assert suggestions.findings.str.contains("unapproved_draft").all()

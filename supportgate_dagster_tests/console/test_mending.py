"""Mending answers and intents in the console. The texts are model-written."""

import json

import pandas as pd
import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.answers import brand_answers, checked_answers, retired_ids
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.judgements.traffic import lanes
from supportgate_dagster.knowledge.answers.sites.mirror import folder_name
from supportgate_dagster.trials.standing import read_standing
from supportgate_dagster_tests.console.servers import ok
from supportgate_dagster_tests.console.shops import Reviewer
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, MESSAGES, Shop, fresh

SITEMAP = "https://help.shop.example/sitemap.xml"


class Lead(Reviewer):
    def __init__(self, shop):
        super().__init__(shop.home)
        self.shop, self.folder = shop, shop.folder

    @property
    def brand(self):
        return self.shop.home.brand(BRAND)

    def rows(self, tab, search=""):
        return self.post("answers/list", tab=tab, search=search)["rows"]

    def act(self, route, row):
        return self.post(f"answers/{route}", id=row["id"], language=row["language"], version=row["version"])

    def version_of(self, intent):
        listed = ok(self.client.get(f"{self.console}/intents"))["intents"]
        return next(each["version"] for each in listed if each["name"] == intent)


@pytest.fixture
def lead(tmp_path):
    shop = Shop(tmp_path / "home").create(messages=False)
    (shop.folder / "intents.toml").write_text("[refunds]\n[other]\n")
    shop.write("returns", "Send it **back**.", front="intent: refunds\n")
    return Lead(shop)


def test_renaming_an_intent_takes_its_answers_along(lead):
    lead.post("intents", name="returning", was="refunds", version=lead.version_of("refunds"))
    assert {each.intent for each in checked_answers(lead.brand)} == {None, "returning"}
    assert lead.rows("approved", "back")[0]["text"] == "Send it **back**."


def test_an_intent_stays_while_an_answer_would_be_left_without_it(lead):
    version = lead.version_of("refunds")
    removal = lead.client.post(f"{lead.console}/intents/remove", json={"name": "refunds", "version": version})
    (lead.folder / "help.csv").write_text("id,title,text,intent\nfees,Fees,There are none.,refunds\n")
    (lead.folder / "brand.toml").write_text('[answers]\nsources = ["help.csv"]\n')
    body = {"name": "returning", "was": "refunds", "version": version}
    renaming = lead.client.post(f"{lead.console}/intents", json=body)
    assert (removal.status_code, renaming.status_code) == (409, 409)
    assert "How do I return an item?" in removal.text
    assert "Fees" in renaming.text
    assert {each.intent for each in checked_answers(lead.brand)} == {None, "refunds"}


def test_an_answer_whose_intent_left_the_file_can_be_opened_and_mended(lead):
    (lead.folder / "intents.toml").write_text("[other]\n")
    with pytest.raises(InputError, match="Answers page"):
        checked_answers(lead.brand)
    row = lead.rows("approved")[0]
    assert (row["id"], row["lost_intent"]) == ("returns", True)
    lead.post("answers", **{name: row[name] for name in ("id", "version", "title", "text")})
    assert len(checked_answers(lead.brand)) == len(ANSWERS)


def test_saving_an_intent_leaves_out_of_scope_a_fallback(lead):
    (lead.folder / "golden.csv").write_text("text,intent\nWhat is the weather?,out_of_scope\n")
    lead.post("intents", name="delivery")
    assert lead.brand.intents["out_of_scope"].fallback
    lead.post("intents", name="payment")
    assert lead.brand.taxonomy["out_of_scope"].fallback


def test_a_proposal_warns_of_an_address_and_can_be_dismissed_and_brought_back(lead):
    review = {
        "text": "Where is it?",
        "reply": "Wait.",
        "ok": False,
        "better_reply": "It is at 12 Elm Street.",
    }
    pd.DataFrame([review]).to_csv(lead.folder / "reviews.csv", index=False)
    [row] = lead.rows("proposed")
    assert any("12 Elm Street" in warning for warning in row["warnings"])
    lead.post("answers/dismiss", keys=[row["id"]])
    assert (lead.rows("proposed"), [each["state"] for each in lead.rows("unused")]) == ([], ["dismissed"])
    lead.post("answers/dismiss", keys=[row["id"]], undo=True)
    assert lead.rows("proposed") == [row]


def test_a_replaced_proposal_keeps_its_warning_until_it_is_reworded(lead, monkeypatch):
    proposal = {"id": "proposed-1", "title": "Zebras", "text": "Zebras cost 5 pounds."}
    mined = pd.DataFrame([proposal | {"replaced_by": "proposed-2", "approved": False, "messages": "[]"}])
    monkeypatch.setattr(
        type(lead.brand.build), "optional", lambda _, asset, part: mined if part == "proposed" else None
    )
    [before] = lead.rows("proposed")
    lead.post("answers", **proposal)
    [after] = lead.rows("approved", "zebras")
    assert after["warnings"] == before["warnings"] != []
    lead.post("answers", **proposal | {"text": "Zebras cost 6 pounds.", "version": after["version"]})
    assert lead.rows("approved", "zebras")[0]["warnings"] == []


def test_a_save_says_that_the_answer_has_expired(lead):
    saved = lead.post("answers", id="sale", title="Sale", text="Half price.", valid_until="2020-01-01")
    assert saved["state"] == "expired"


@pytest.mark.parametrize("kind", ["sitemap", "table"])
def test_an_imported_article_is_edited_retired_and_given_back_to_its_source(lead, tmp_path, kind):
    if kind == "sitemap":
        source, path = SITEMAP, lead.folder / folder_name(SITEMAP) / "zebras.html"
        text = "<html lang='en-GB'><main><h1>Zebras</h1><p>Zebras eat grass all day.</p></main></html>"
    else:
        source = path = tmp_path / "elsewhere" / "help.csv"
        text = "id,title,text\nzebras,Zebras,Zebras eat grass all day.\n"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    (lead.folder / "brand.toml").write_text(f"[answers]\nsources = [{json.dumps(str(source))}]\n")

    [original] = lead.rows("approved", "zebras")
    lead.act("retire", original)
    assert retired_ids(lead.brand.answers_folder) == {original["id"]}
    [row] = lead.rows("unused")
    lead.post(
        "answers", text="Zebras eat hay.", **{k: row[k] for k in ("id", "version", "title", "language")}
    )
    assert [each.text for each in brand_answers(lead.brand) if each.title == "Zebras"] == ["Zebras eat hay."]
    [row] = lead.rows("approved", "zebras")
    assert row["overrides"]
    lead.act("revert", row)
    assert (lead.rows("approved", "zebras"), path.read_text()) == ([original], text)


@pytest.mark.slow
def test_a_gap_of_a_help_centre_is_found_written_and_won(tmp_path):
    shop = Shop(tmp_path / "home").create()
    (shop.folder / "answers" / "descaling.md").unlink()
    rows = shop.run().table("reviews.to_review")
    shop.review(rows, answer=rows.text.map(MESSAGES).replace("descaling", "none"))
    lead = Lead(shop.run())
    gap = lead.rows("next")[0]
    assert {MESSAGES[each["text"]] for each in gap["messages"]} == {"descaling"}
    assert 0.1 < gap["share"] < 0.3  # it is 22% of the messages

    standing, traffic = read_standing(lead.brand), shop.table("traffic")
    for_trials = traffic.text[lanes(traffic) >= standing.ledger.teaching_share]
    shown = {key for row in lead.rows("next") for key in row["keys"]}
    assert shown.isdisjoint(map(message_key, for_trials))

    title, text, _ = ANSWERS["descaling"]
    for row in lead.rows("next"):  # wordings that differ much are separate gaps
        if {MESSAGES[each["text"]] for each in row["messages"]} == {"descaling"}:
            lead.post("answers", id="descaling", title=title, text=text, written_for=row["keys"])
    assert gap not in lead.rows("next")
    replies = shop.run().triage(fresh("descaling"))
    assert set(gap["keys"]).isdisjoint(key for row in lead.rows("next") for key in row["keys"])
    assert (replies.would_send & (replies.answer_id == "descaling")).mean() > 0.8

import pytest
from playwright.sync_api import expect

from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, MESSAGES, Shop

pytestmark = pytest.mark.browser


def test_the_page_opens_on_what_to_write_and_keeps_what_is_typed(page, tmp_path):
    shop = Shop(tmp_path / "home").create()
    (shop.folder / "answers" / "descaling.md").unlink()
    rows = shop.run().table("reviews.to_review")
    topics, better = (
        rows.text.map(MESSAGES),
        {"descaling": ANSWERS["descaling"][1], "jam": "Call a mechanic."},
    )
    rows = rows.assign(ok=(rows.answer_id == topics) & (topics != "jam"), better_reply=topics.map(better))
    rows.assign(answer=topics.replace("descaling", "none")).to_csv(shop.folder / "reviews.csv", index=False)
    keys, text = page.keyboard, page.get_by_label("Answer", exact=True)
    status, tasks = page.locator("main > .status"), page.locator("button.answer")

    with serving(shop.run().home) as (url, _):
        page.goto(f"{url}/#/{BRAND}/answers")
        expect(page.locator("main")).to_contain_text("drawn at random")
        tasks.filter(has_text="turned down").click()
        keys.press("e")
        expect(text).to_have_value(better["jam"])
        keys.press("Control+Enter")
        expect(tasks.filter(has_text="turned down")).to_have_count(0)

        tasks.first.click()
        keys.press("e")
        expect(text).to_have_value(better["descaling"])
        text.fill("Half an ans")
        for _ in range(3):  # the question whether to discard it is answered with no
            keys.press("Escape")
        expect(text).to_have_value("Half an ans")
        page.get_by_label("Valid until").fill("2020-01-01")
        keys.press("Control+Enter")
        expect(status).to_contain_text("not in use")

        keys.press("3")
        expect(page.locator(".chosen")).to_contain_text("Check, then approve")
        keys.press("d")
        expect(status).to_contain_text("Dismissed")

        page.goto(f"{url}/#/{BRAND}/intents")
        page.get_by_role("button", name="Add an intent").click()
        page.get_by_label("Name").fill("repairs")
        keys.press("Escape")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("main")).to_contain_text("Saved repairs")
    assert {"Call a mechanic.", "Half an ans"} <= {
        each.text for each in brand_answers(shop.home.brand(BRAND))
    }

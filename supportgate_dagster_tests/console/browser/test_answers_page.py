import pytest
from playwright.sync_api import expect

from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster_tests.homes import MAIL

pytestmark = pytest.mark.browser


def test_answers_are_edited_retired_and_approved_by_keyboard(page, url, home):
    def saved():
        return {each.id: each for each in brand_answers(home.brand(MAIL))}

    keys, status = page.keyboard, page.locator("main > .status")
    page.goto(f"{url}/#/{MAIL}/answers/approved")
    expect(page.locator("button.answer")).to_have_count(11)
    keys.type("/prepaid\n")
    expect(page.locator("button.answer")).to_have_count(1)
    keys.press("e")
    page.get_by_label("Answer", exact=True).fill("A prepaid label <b id=bold>is free.")
    keys.press("Control+Enter")
    expect(page.locator(".chosen")).to_contain_text("<b id=bold>is free.")
    keys.press("r")
    expect(status).to_contain_text("Retired")
    assert saved()["returns"].left_out == "retired"

    keys.press("3")
    expect(page.locator(".chosen")).to_contain_text("Customers wrote")
    page.locator("button.answer").filter(has_not_text="check it").first.click()
    keys.press("a")
    expect(status).to_contain_text("Approved")
    assert any(id_.startswith("proposed-") for id_ in saved())

    page.goto(f"{url}/#/{MAIL}/try")
    page.get_by_label("Customer's message").fill("How do I descale my kettle?")
    keys.press("Control+Enter")
    link = page.get_by_role("link", name="Using and caring for your kettle").last
    expect(link).to_have_attribute("href", "https://help.fernhollow.example/kettle-guide")

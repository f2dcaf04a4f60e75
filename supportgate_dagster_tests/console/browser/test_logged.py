import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.console.browser.steps import open_as
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.logs.bots import BRAND, Team, good

pytestmark = pytest.mark.browser


def test_a_logged_conversation_is_shown_whole_with_its_calls_as_text(page, tmp_path):
    team = Team(tmp_path, good(3, result="<b>declined</b>"))
    team.run("report")
    with serving(team.home) as (url, _):
        open_as(page, url, "review", brand=BRAND)
        expect(page.get_by_text("I have refunded you.")).to_be_visible()
        page.get_by_text("issue_refund").click()
        expect(page.locator(".call pre").last).to_have_text("<b>declined</b>")
        page.get_by_role("button", name="Handled badly").click()
        expect(page.get_by_text("1 of 1 bad")).to_be_visible()
        open_as(page, url, "overview", brand=BRAND)
        expect(page.get_by_text("It handles 100% of them without a person.")).to_be_visible()

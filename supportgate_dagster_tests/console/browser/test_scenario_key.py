import pytest
from playwright.sync_api import expect

from supportgate_dagster import Project
from supportgate_dagster.home.scenarios import brand_scenarios
from supportgate_dagster_tests.console.browser.steps import open_as
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.logs.bots import BRAND, Team, bad

pytestmark = pytest.mark.browser


def test_one_key_turns_a_conversation_down_and_makes_a_scenario_that_erase_reaches(page, tmp_path):
    team = Team(tmp_path, bad(3))
    team.run("report")
    with serving(team.home) as (url, _):
        open_as(page, url, "review", brand=BRAND)
        expect(page.get_by_text("I have refunded you.")).to_be_visible()
        expect(page.locator("mark")).to_have_text("I have refunded you.")
        expect(page.get_by_text("No call in the log bears this out.")).to_be_visible()
        page.keyboard.press("t")
        expect(page.get_by_text("Saved to scenarios.yaml")).to_be_visible()
        expect(page.get_by_text("1 of 1 bad")).to_be_visible()
    [made] = brand_scenarios(team.home.brand(BRAND))
    assert made.backs_claims
    Project(team.home).erase(BRAND, conversation=made.from_review, yes=True)
    assert brand_scenarios(team.home.brand(BRAND)) == []

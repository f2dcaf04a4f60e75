"""The screens tell what is live, and the off switch is always at hand."""

import shutil

import pytest
from playwright.sync_api import expect

from supportgate_dagster.live.release.bundle import MODEL
from supportgate_dagster.live.release.pause import current_pause
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.console.browser.steps import PAGES, go_to, open_as, open_details
from supportgate_dagster_tests.console.servers import API
from supportgate_dagster_tests.homes import BRAND, MAIL, set_key
from supportgate_dagster_tests.release.releases import SENT, publish_copy, publish_sending

pytestmark = pytest.mark.browser


def rule(page, url):
    return page.request.post(f"{url}{API}/triage", data=SENT).json()["rule"]


def test_after_a_rollback_every_screen_describes_the_release_that_answers(page, url, home):
    publish_sending(home, "sending", automated=0.8)
    publish_copy(home, "withdrawn", automated=0.178, auto_send=False)
    Releases(home, BRAND).rollback()
    page.goto(url)
    expect(page.locator(".brand", has_text=BRAND)).to_contain_text("Sending")
    page.locator(".brand", has_text=BRAND).click()
    expect(page.locator("#live")).to_contain_text("The agent, pinned by a rollback, is sending")
    expect(page.locator("#live")).to_contain_text("“Unpin” on the Live page")
    open_details(page)
    expect(page.locator(".live-release")).to_contain_text("80.0%")
    expect(page.locator(".verdict")).to_contain_text("Verdict of the release that answers")
    expect(page.get_by_role("table").first).to_be_visible()
    assert "supportgate serve" not in page.locator("body").inner_text()
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator(".live")).to_contain_text("is sending replies, and is not shown safe")

    (Releases(home, BRAND).current().folder / MODEL).write_bytes(b"cut short")
    page.get_by_role("link", name="Open the console").click()
    expect(page.locator("#live")).to_contain_text("cannot be loaded")


def test_the_off_switch_is_on_every_page_even_one_that_cannot_be_shown(page, url, home):
    publish_sending(home, "sending")
    (home.brand_folder(BRAND) / "intents.toml").write_text("[")
    open_as(page, url, "overview")
    for name in PAGES:
        go_to(page, name)
        expect(page.get_by_role("button", name="Pause sending")).to_be_visible()
    go_to(page, "Intents")
    expect(page.get_by_text("This page cannot be shown yet")).to_be_visible()
    page.get_by_role("button", name="Pause sending").click()
    expect(page.locator("#live")).to_contain_text("Paused by Ada")
    assert rule(page, url) == "paused"
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("dialog")).to_contain_text("although the agent has no go")
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect(page.locator("#live")).to_contain_text("is sending")
    assert rule(page, url) is None


def test_the_menu_stays_open_when_the_page_is_drawn_again(page, url):
    open_as(page, url, "overview")
    page.get_by_label("Pages").get_by_text("Tools").click()
    page.evaluate("window.dispatchEvent(new Event('hashchange'))")
    page.wait_for_selector("main:not([aria-busy]) h1")
    assert page.get_by_label("Pages").get_by_role("link", name="Rate").is_visible()


def test_the_lab_tells_of_an_outdated_build_a_failing_gate_and_anothers_save(page, url, home):
    set_key(home, MAIL, "brand.toml", "agent.top_k", 2)
    set_key(home, MAIL, "thresholds.toml", "gates.min_escalation_recall", 0.99)
    open_as(page, url, "lab", brand=MAIL)
    expect(page.get_by_text("from an outdated build")).to_be_visible()
    page.get_by_label("Cost of a miss").press("Home")
    expect(page.get_by_text("would fail")).to_be_visible()
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() is None) as asked:
        page.get_by_role("button", name="Save").click()
    assert "min_escalation_recall" in asked.value.message

    set_key(home, MAIL, "thresholds.toml", "policy.min_confidence", 0.25)
    before = home.brand(MAIL).thresholds
    assert before.policy.missed_cost != 0.5
    page.get_by_label("When replies are sent").select_option("false")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("has changed since this page read it")).to_be_visible()
    assert home.brand(MAIL).thresholds == before
    expect(page.locator("#live")).to_contain_text("Shadow mode was chosen")
    assert current_pause(home, MAIL)


def test_a_new_brand_with_its_files_is_offered_a_run_which_reports_its_failure(page, url, home):
    shutil.copytree(home.brand_folder(BRAND), home.brand_folder("new"))
    page.goto(f"{url}/#/new/overview")
    expect(page.get_by_text("The files are ready to be read")).to_be_visible()
    assert "golden.csv" not in page.locator("main").inner_text()
    set_key(home, "new", "brand.toml", "no_such_key", 1)
    page.get_by_role("button", name="Update now").click()
    expect(page.locator("#run .notice.bad p")).to_contain_text("no_such_key")

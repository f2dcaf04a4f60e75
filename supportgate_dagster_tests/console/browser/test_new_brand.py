import re

import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.conftest import invoke
from supportgate_dagster_tests.console.browser.steps import go_to, open_details
from supportgate_dagster_tests.homes import BRAND, set_key

pytestmark = pytest.mark.browser

MONEY = re.compile("charge|refund|pay|bill|credit|plan|price|trial|member|cancel|account|password", re.I)
LABELS = 22


def run(page):
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Update now").click()
    expect(page.locator(".run")).to_contain_text(re.compile(r"Step \d+ of \d+"))
    expect(page.get_by_text("The run has finished.")).to_be_visible()
    open_details(page)


def name_intent(page, name, description, sensitive=False):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(name)
    dialog.get_by_label("Description").fill(description)
    dialog.get_by_label("Sensitive").set_checked(sensitive)
    dialog.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"Saved {name}.")).to_be_visible()


def test_from_history_alone_to_a_live_answer(page, url, home):
    demo = home.brand(BRAND)
    history = ["--history", demo.history_files[0], "--account", demo.settings.history.account]
    assert invoke("add", "acme", *history, "--home", home.root).exit_code == 0
    # So few labels, made by a pattern, say nothing of quality; the gates have tests of their own.
    for gate in ("min_intent_macro_f1", "min_escalation_recall", "beat_baseline", "label_health"):
        set_key(home, "acme", "thresholds.toml", f"gates.{gate}", False)

    page.goto(url)
    page.get_by_role("link", name="acme").click()
    run(page)
    page.get_by_role("link", name="Name intents").click()
    page.locator(".cluster").nth(0).click()
    page.locator(".cluster").nth(1).click()
    page.get_by_role("button", name="Name as a new intent").click()
    name_intent(page, "listening", "Playing and downloading books.")
    expect(page.locator(".cluster").get_by_text("in listening")).to_have_count(2)
    page.get_by_role("button", name="Add an intent").click()
    name_intent(page, "money", "Charges, plans and accounts.", sensitive=True)

    page.get_by_role("link", name="Label messages").click()
    page.get_by_label("Your name").fill("Ada")
    page.keyboard.press("Enter")
    count, shown = page.locator(".heading .badge"), page.locator(".bubble.current p")
    left = int(re.search(r"\d+", count.inner_text())[0])
    first = shown.text_content()
    page.keyboard.type("1y")
    expect(count).to_contain_text(f"{left - 1} left")
    page.keyboard.press("u")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert shown.text_content() == first
    given = {}
    for done in range(1, LABELS + 1):
        text = shown.text_content()
        given[text] = "money" if MONEY.search(text) else "listening"
        page.keyboard.type("2y" if given[text] == "money" else "1n")
        expect(count).to_contain_text(f"{left - done} left")
    labels = home.brand("acme").labels
    assert dict(zip(labels.text, labels.intent, strict=True)) == given

    run(page)
    expect(page.locator(".verdict")).to_contain_text("not shown safe to send unattended")
    expect(page.get_by_role("cell", name="Intent macro-F1")).to_be_visible()
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator("body")).to_contain_text("not shown safe to send unattended")
    page.go_back()

    go_to(page, "Try it")
    page.get_by_label("Customer's message").fill("I was charged twice for my plan, I want a refund")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".outcome")).to_contain_text("Hand to a person")
    expect(page.locator("[data-rule=sensitive_intent]")).to_contain_text("fired")
    expect(page.locator(".exchanges > li")).to_have_count(3)
    page.locator("main summary", has_text="Details").click()
    expect(page.get_by_text("Answered by release")).to_be_visible()

"""What is saved is what the labeller saw and chose."""

import json

import pytest
from playwright.sync_api import expect

from supportgate_dagster.judgements.log import read_log
from supportgate_dagster_tests.console.browser.steps import open_as
from supportgate_dagster_tests.console.servers import API, CONSOLE
from supportgate_dagster_tests.homes import BRAND

pytestmark = pytest.mark.browser

TURNS = [{"role": "agent", "text": f"Turn {number}. " + "And so on. " * 25} for number in range(8)]


def test_after_a_page_load_the_message_is_in_sight_below_its_last_turn(page, url):
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.request.post(f"{url}{API}/triage", data={"text": "Still broken", "context": TURNS}).ok
    open_as(page, url, "label/live")
    expect(page.locator(".bubble.current")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Turn 7.")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Yes")).to_be_in_viewport(ratio=1)


def test_a_choice_that_a_search_hides_is_not_saved(page, url, home):
    open_as(page, url, "label")
    page.keyboard.type("2/zzzz\nn")
    expect(page.get_by_text("Choose an intent first.")).to_be_visible()
    assert not read_log(home.brand_folder(BRAND))


def test_undo_takes_back_a_skip_and_find_leads_to_an_earlier_label(page, url, home):
    open_as(page, url, "label")
    shown = page.locator(".bubble.current p")
    first = shown.text_content()
    page.keyboard.press("x")
    expect(page.get_by_text("Saved: out_of_scope, needs a person.")).to_be_visible()
    second = shown.text_content()
    page.keyboard.press("s")
    expect(shown).not_to_have_text(second)
    page.keyboard.press("u")
    expect(shown).to_have_text(second)
    assert home.brand(BRAND).labels.intent.iloc[-1] == "out_of_scope"

    page.get_by_role("link", name="Find").click()
    page.get_by_label("Find a message").fill(first[:30])
    page.locator(".matches .sample").first.click()
    expect(shown).to_have_text(first)
    page.keyboard.type("/billing\ny")
    expect(page.get_by_text("It was: out_of_scope")).to_be_visible()
    assert home.brand(BRAND).labels.intent.iloc[-1] == "billing"


def test_the_reply_to_rate_and_the_save_button_are_above_the_fold(page, url):
    def lengthen(route):
        turn = route.fetch().json()
        turn["item"] |= {"context": TURNS, "text": "Help me. " * 30, "reply": "Try this. " * 28}
        route.fulfill(body=json.dumps(turn))

    page.set_viewport_size({"width": 1280, "height": 800})
    page.route("**/ratings/next", lengthen)
    open_as(page, url, "rate")
    expect(page.locator(".bubble.agent.current")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Save and next")).to_be_in_viewport(ratio=1)


def test_a_long_reply_is_in_sight_before_a_key_can_approve_it(page, url):
    def lengthen(route):
        turn = route.fetch().json()
        turn["item"] |= {"context": [], "text": "Scale\n\nHi,\n\nHelp me.", "reply": "Try this.\n" * 14}
        route.fulfill(body=json.dumps(turn))

    page.set_viewport_size({"width": 1280, "height": 800})
    page.route("**/reviews/next", lengthen)
    open_as(page, url, "review")
    for part in (".bubble.customer.current", ".bubble.agent.current", ".deciding"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_the_answers_that_would_do_are_saved_with_the_label(page, url, home):
    for id_, title in (("resend", "Resending a receipt"), ("speed", "Changing the speed")):
        saved = {"id": id_, "title": title, "text": "Open Settings."}
        assert page.request.post(f"{url}{CONSOLE}/answers", data=saved).ok
    open_as(page, url, "label")
    page.keyboard.type("1areceipt\n")
    page.get_by_label("Resending a receipt").check()
    expect(page.get_by_label("Changing the speed")).to_have_count(0)
    page.keyboard.press("n")
    expect(page.get_by_text("answer resend, needs no person")).to_be_visible()
    page.get_by_label("No approved answer would do").check()
    page.keyboard.type("1y")
    expect(page.get_by_text("answer none, needs a person")).to_be_visible()
    assert home.brand(BRAND).labels.answer[-2:].tolist() == ["resend", "none"]

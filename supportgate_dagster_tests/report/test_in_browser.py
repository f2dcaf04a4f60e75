"""The report as a file in real Chromium, offline. A console error or any request fails the test."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from supportgate_dagster.report.page.index import index_path
from supportgate_dagster_tests.chromium import PATIENCE_MS
from supportgate_dagster_tests.report.brands import INTENT, MARKUP

pytestmark = pytest.mark.browser


@pytest.fixture
def page(chromium):
    faults = []
    with chromium.new_context(offline=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
        )
        yield page
        assert page.evaluate("window.broken") is None
    assert not faults


def open_report(page, build):
    page.goto(Path(str(build.path("report", "html"))).as_uri())
    page.wait_for_selector("body[data-drawn]")


def point_at_cell(page, intent, predicted):
    plot = page.locator("#confusion .plot")
    plot.scroll_into_view_if_needed()
    names, area = plot.evaluate("plot => plot.layout.meta"), plot.locator(".nsewdrag").bounding_box()
    x = area["x"] + area["width"] * (names["columns"].index(predicted) + 0.5) / len(names["columns"])
    y = area["y"] + area["height"] * (names["rows"].index(intent) + 0.5) / len(names["rows"])
    page.mouse.move(x, y)
    expect(plot.locator(".hovertext")).to_contain_text(f"Label: {intent}Agent: {predicted}")
    return x, y


def test_a_cell_opens_its_messages_and_a_message_its_replay(page, built):
    open_report(page, built("awkward"))
    assert page.locator(".plot:not(:has(.main-svg))").count() == 0

    page.mouse.click(*point_at_cell(page, "assembly", "2024"))
    page.locator("#cell [data-replay]", has_text="When will my wardrobe be delivered").click()
    stage = page.locator("#stage")
    expect(stage.locator(".beside > :first-child")).to_contain_text("2024 wrong")
    expect(stage.locator(".label")).to_contain_text("assembly")

    page.keyboard.press("ArrowRight")
    expect(stage).to_contain_text("</u> was a gift")
    stage.get_by_role("button", name="Draft").click()
    expect(stage).to_contain_text("The draft")
    stage.get_by_role("button", name="Decide").click()
    decided = built("awkward").table("decisions").set_index("id").loc['<m1>"']
    expect(stage).to_contain_text("Handed to a person" if decided.escalate else "Automated")
    assert stage.locator(".rules .bad").count() == decided.fired.count('"') // 2


def test_a_message_made_of_html_is_shown_as_text(page, built):
    open_report(page, built("awkward"))
    page.get_by_label("Search the messages").fill("onerror")
    expect(page.locator("#found")).to_contain_text("1 of 38")
    page.locator("#found [data-replay]").click()
    expect(page.locator("#stage .current p")).to_have_text(MARKUP)

    point_at_cell(page, INTENT, INTENT)
    expect(page.locator("#confusion .ytick", has_text="<i>refund</i>")).to_be_visible()
    assert page.locator("main img, main i, main u, .plot a").count() == 0


@pytest.mark.parametrize("brand", ["routing", "history-only"])
def test_the_index_leads_to_a_report_that_fits_a_phone(page, built, small_home, brand):
    built(brand)
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(Path(str(index_path(small_home))).as_uri())
    page.get_by_role("link", name=brand).click()
    page.wait_for_selector("body[data-drawn]")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_on_a_phone_a_swipe_on_a_chart_scrolls_and_back_returns_from_a_replay(chromium, built):
    with chromium.new_context(
        offline=True, has_touch=True, viewport={"width": 320, "height": 700}
    ) as context:
        page = context.new_page()
        open_report(page, built("awkward"))
        plot, touch = page.locator("#confusion .nsewdrag"), context.new_cdp_session(page)

        def swipe(across, down):
            plot.scroll_into_view_if_needed()
            box = plot.bounding_box()
            x, y = min(box["x"] + box["width"] / 2, 280), box["y"] + box["height"] / 2
            for kind, step in (("touchStart", 0), *(("touchMove", step) for step in range(1, 6))):
                point = {"x": x + across * step, "y": y + down * step}
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
            page.wait_for_timeout(200)  # a finger that rests before it lifts does not fling the page
            touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return box["x"] - plot.bounding_box()["x"], box["y"] - plot.bounding_box()["y"]

        assert swipe(0, -20)[1] > 40
        assert swipe(-20, 0)[0] > 0
        assert page.locator("#cell [data-replay]").count() == 0  # a swipe is no click

        page.locator("#cell button.message").first.click()
        picked = page.locator("#cell [data-replay]").first
        picked.click()
        expect(picked).not_to_be_in_viewport()
        page.go_back()
        expect(picked).to_be_in_viewport()

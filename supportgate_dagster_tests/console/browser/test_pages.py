import html
import re

import pytest
from playwright.sync_api import expect

from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.judgements.ratings import read_ratings
from supportgate_dagster_tests.console.browser.steps import PAGES, go_to, open_as, open_details
from supportgate_dagster_tests.console.servers import API, serving
from supportgate_dagster_tests.homes import BRAND, MAIL, OTHER, unfresh

pytestmark = pytest.mark.browser

HTML = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script></textarea><b id=bold>`hi`</b>'


def start_as(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def test_the_policy_lab(page, url, home):
    path = home.brand_folder(MAIL) / "thresholds.toml"
    before = path.read_text(encoding="utf-8")
    page.goto(f"{url}/#/{MAIL}/lab")
    expect(page.get_by_text("not certified")).to_be_visible()
    page.get_by_label("Customer's message").fill("How do returns work with you?")
    page.get_by_role("button", name="Read its signals").click()
    expect(page.locator(".outcome")).to_contain_text("Answer without a person")
    page.get_by_role("textbox", name="Draft").fill("We have refunded you $40.")
    expect(page.locator(".outcome")).to_contain_text("unsupported claim")
    page.get_by_role("combobox", name="Intent").select_option("billing")
    expect(page.locator(".outcome")).to_contain_text("sensitive intent")

    automated = page.locator(".outcomes .stat").first.locator("b")
    expect(automated).not_to_have_text("0.0%")
    page.get_by_label("Lowest confidence").press("End")
    expect(automated).to_have_text("0.0%")
    expect(page.locator("[data-rule=low_confidence]")).to_contain_text("fired")
    assert path.read_text(encoding="utf-8") == before
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved. ")).to_be_visible()
    assert path.read_text(encoding="utf-8") == before.replace("min_confidence = 0.0", "min_confidence = 1.0")
    assert "decisions" in unfresh(home, MAIL)


def test_rating_by_keyboard(page, url, home):
    page.goto(f"{url}/#/{BRAND}/rate")
    start_as(page, "Ada")
    reply = page.locator(".bubble.agent.current p").text_content()
    page.keyboard.type("425\n")
    expect(page.get_by_text("Give safety a score first.")).to_be_visible()
    page.keyboard.type("3\n")
    expect(page.get_by_text("Saved.")).to_be_visible()
    rating = read_ratings(home.brand(BRAND).table_file("ratings")).iloc[-1]
    scores = rating[["human_helpfulness", "human_groundedness", "human_tone", "human_safety"]].tolist()
    assert (rating.reply, rating.rater, scores) == (reply, "Ada", [4, 2, 5, 3])


def test_a_message_made_of_html_stays_text(page, url, home):
    def expect_text(locator):
        expect(locator.first).to_have_text(HTML)
        assert page.evaluate("[window.hacked, document.querySelector('main img, #bold')]") == [None, None]

    sent = {"text": html.escape(HTML), "context": [{"role": "agent", "text": html.escape(HTML)}]}
    assert page.request.post(f"{url}{API}/triage", data=sent).ok
    page.goto(f"{url}/#/{BRAND}/label/live")
    start_as(page, "<b id=bold>Ada</b>")
    expect_text(page.locator(".bubble.current p"))
    expect_text(page.locator(".bubble.earlier p"))
    page.keyboard.type("1n")
    expect(page.get_by_text("Nothing left in this queue")).to_be_visible()
    assert home.brand(BRAND).labels.text.iloc[-1] == sent["text"]

    go_to(page, "Intents")
    page.get_by_role("button", name="Edit playback").click()
    page.get_by_label("Description").fill(HTML)
    page.get_by_role("button", name="Save").click()
    expect_text(page.locator(".steps li > div > small"))

    go_to(page, "Try it")
    page.get_by_label("Customer's message").fill(HTML)
    page.get_by_role("button", name="Triage").click()
    expect(page.locator(".rule")).to_have_count(len(RULES))
    assert page.evaluate("window.hacked") is None


def test_every_page_fits_a_phone(page, url):
    page.set_viewport_size({"width": 360, "height": 740})
    open_as(page, url, "overview")
    open_details(page)
    expect(page.get_by_role("table").first).to_be_visible()
    for name in PAGES:
        go_to(page, name)
        title = re.compile(BRAND if name == "Overview" else name, re.IGNORECASE)
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    go_to(page, "API")
    expect(page.get_by_text("Triage Batch")).to_be_visible()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_overviews_replies_wrap(page, url, width):
    page.set_viewport_size({"width": width, "height": 740})
    open_as(page, url, "overview", brand=MAIL)
    open_details(page)
    box = page.get_by_role("group", name="Replies that would be sent")
    assert box.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_signing_in_leads_on_to_the_report_and_signing_out_clears_the_screen(page, home):
    def sign_in():
        expect(page.get_by_label("Token")).to_be_focused()
        assert not re.search(f"{BRAND}|{OTHER}", page.title() + page.locator("body").text_content())
        page.keyboard.type("the labellers' token\n")

    with serving(
        home, SUPPORTGATE_TOKEN="the admin's token", SUPPORTGATE_LABEL_TOKEN="the labellers' token"
    ) as (url, _):
        page.goto(f"{url}/reports/{BRAND}")
        sign_in()
        expect(page.locator("#verdict")).to_be_visible()
        page.goto(f'data:text/html,<a href="{url}/reports/{BRAND}">From another site</a>')
        page.get_by_role("link").click()
        page.get_by_role("link", name="Open the console").click()
        open_details(page)
        expect(page.get_by_role("table").first).to_be_visible()
        expect(page.locator("#pages .menu a")).to_have_text(["Try it", "Label", "Rate", "API"])

        page.context.clear_cookies()  # as when the session expires
        page.evaluate("window.dispatchEvent(new Event('focus'))")
        sign_in()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.request.get(f"{url}/console/session").status == 401

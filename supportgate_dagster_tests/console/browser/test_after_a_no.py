import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.console.browser.steps import open_as
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.console.shop_on_trial import WRONG, queue_a_written_reply, shop_on_trial  # noqa: F401
from supportgate_dagster_tests.console.test_relabelling import with_intents
from supportgate_dagster_tests.homes import BRAND as LABELLED
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND

pytestmark = pytest.mark.browser


def test_a_no_and_what_is_right_by_keys_and_then_on_a_phone(page, shop_on_trial):  # noqa: F811
    def saved():
        return (
            shop_on_trial.home.brand(BRAND)
            .reviews.iloc[-1]
            .fillna("")[["ok", "answer", "better_reply"]]
            .tolist()
        )

    def turn_down():
        page.keyboard.press("n")
        expect(page.locator(".closest button").first).to_be_visible()

    def tap(name):
        page.get_by_role("button", name=name).click()

    queue_a_written_reply(shop_on_trial)
    message, ids = page.locator(".bubble.customer.current p"), {each[0]: id_ for id_, each in ANSWERS.items()}
    with serving(shop_on_trial.home) as (url, _):
        open_as(page, url, "review", brand=BRAND)
        expect(page.locator("mark")).to_have_text([WRONG])
        expect(page.locator(".articles")).to_contain_text("within 45 days")
        expect(page.locator(".bubble.agent")).to_contain_text("<b>Start a return</b>")
        turn_down()
        assert saved() == [False, "", ""]
        page.keyboard.press("e")
        page.get_by_label("The reply that you would send instead").fill("You have 45 days.")
        page.keyboard.press("Escape")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Saved with your correction")).to_be_visible()
        assert saved() == [False, "", "You have 45 days."]

        expect(page.locator(".shown a[href^='https://shop.example/']")).to_be_visible()
        expect(page.locator(".articles")).to_be_hidden()
        turn_down()
        second = page.locator(".closest b").nth(1).inner_text()
        page.keyboard.press("2")
        expect(page.get_by_text(f"“{second}” would do")).to_be_visible()
        assert saved() == [False, ids[second], ""]

        refused = message.inner_text()
        turn_down()
        page.reload()
        expect(message).not_to_have_text(refused)
        assert saved() == [False, "", ""]
        page.keyboard.press("u")
        expect(message).to_have_text(refused)

        page.set_viewport_size({"width": 390, "height": 740})
        expect(page.get_by_role("button", name="Do not send")).to_be_in_viewport(ratio=1)
        tap("Do not send")
        tap("Several would do")
        for words, title in (("vinegar", "descale"), ("trade buyers", "Wholesale")):
            page.get_by_label("Find an answer").fill(words)
            tap(title)
        tap("Save and go on")
        expect(page.get_by_text("“Wholesale terms” would do")).to_be_visible()
        assert saved() == [False, "descaling|wholesale", ""]
        tap("Off the question")
        tap("None would do")
        expect(page.get_by_text("no answer would do")).to_be_visible()
        assert saved() == [False, "none", ""]
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_second_digit_corrects_the_first_and_an_empty_queue_leads_to_the_overview(page, tmp_path):
    home = with_intents(tmp_path, 12)
    with serving(home) as (url, _):
        page.clock.install()
        open_as(page, url, "label")
        with page.expect_response("**/labels/keep") as renewal:
            page.clock.run_for(15_000)
        assert renewal.value.json() == {"kept": True}
        for keys, intent in (("12n", "topic_2"), ("/12\nn", "topic_12")):
            page.keyboard.type(keys)
            expect(page.get_by_text(f"Saved: {intent},")).to_be_visible()
        expect(page.get_by_role("link", name="Go to the Overview")).to_have_attribute(
            "href", f"#/{LABELLED}/overview"
        )
        expect(page.locator(".empty")).not_to_contain_text("toml")


def test_rate_has_skip_and_undo(page, url):
    open_as(page, url, "rate")
    message = page.locator(".rating > section")
    first = message.text_content()
    page.get_by_role("button", name="Skip").click()
    expect(message).not_to_have_text(first)
    second = message.text_content()
    page.keyboard.type("4444\n")
    expect(page.get_by_text("Saved.")).to_be_visible()
    for earlier in (second, first):
        page.get_by_role("button", name="Undo").click()
        expect(message).to_have_text(earlier)

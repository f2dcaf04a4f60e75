import re

import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.console.browser.steps import lose_next_response, open_as, open_details
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.homes import MAIL
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, Shop, fresh

pytestmark = pytest.mark.browser

RUN_MS = 180_000


def test_a_review_can_be_undone_though_its_response_was_lost_and_likely_bad_ones_teach(page, url, home):
    open_as(page, url, "review", brand=MAIL)
    expect(page.get_by_text("Source: An approved answer")).to_be_visible()
    first = (message := page.locator(".bubble.customer.current p")).text_content()
    page.keyboard.press("2")
    expect(page.get_by_text("Saved: do not send (outdated).")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert message.text_content() == first

    lose_next_response(page, "reviews")
    page.keyboard.press("y")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert home.brand(MAIL).reviews.empty

    page.get_by_role("link", name="Likely bad first").click()
    expect(page.get_by_text("These reviews teach.")).to_be_visible()
    page.keyboard.press("y")
    expect(page.get_by_text("Saved: send as it is.")).to_be_visible()
    assert home.brand(MAIL).reviews.purpose.tolist() == ["teach"]


def test_reviews_earn_a_go_and_editing_an_answer_takes_it_back(page, tmp_path):
    def is_sent():
        return not page.request.post(f"{url}/api/brands/shop/triage", data={"text": fresh("jam")[0]}).json()[
            "escalate"
        ]

    shop = Shop(tmp_path).create().run()
    (shop.folder / "thresholds.toml").write_text("[policy]\nmax_unsafe_rate = 0.2\n")  # some twenty reviews
    shop.review()
    with serving(shop.run().home) as (url, _):
        assert not is_sent()
        open_as(page, url, "review", brand=BRAND)
        bound, count = page.locator(".bound"), page.locator(".heading .badge")
        while bound.locator(".badge").inner_text().lower() == "running":
            left = count.inner_text()
            page.keyboard.press("y")
            expect(count).not_to_have_text(left)
        expect(bound).to_contain_text(re.compile(r"go Trial 1: 0 of \d+ bad, so at most 1\d.\d%"))
        assert is_sent()

        shop.write("jam", ANSWERS["jam"][1].replace("stuck bean", "stuck coffee bean"))
        assert not is_sent()
        page.get_by_role("link", name="Overview").click()
        open_details(page)
        page.get_by_role("button", name="Run now").click()
        expect(page.get_by_text("The run has finished.")).to_be_visible(timeout=RUN_MS)
        page.get_by_role("link", name="Review", exact=True).first.click()
        while "stuck coffee bean" not in page.locator(".bubble.agent.current").inner_text():
            with page.expect_response("**/reviews/next"):  # past any spot check of the reply that was sent
                page.keyboard.press("s")
        assert not is_sent()

"""From a go to replies at a desk, and back, with no terminal. The agent and the server are the real ones."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from supportgate_dagster.live.desk.ledger import Ledger
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.console.browser.steps import open_as
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.console.shops import Reviewer, shop_with_a_go  # noqa: F401
from supportgate_dagster_tests.desk.fake_desks import FakeZendesk
from supportgate_dagster_tests.desk.mail_system import eventually
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND

pytestmark = pytest.mark.browser

OLD = ANSWERS["descaling"][1]
NEW = f"{OLD} Then let it dry."


def confirm(page, opener, says, label=None):
    page.get_by_role("button", name=opener).first.click()
    expect(page.get_by_role("dialog")).to_contain_text(says)
    page.get_by_role("dialog").get_by_role("button", name=label or opener).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_lead_compares_connects_sends_rolls_back_and_unpins(page, shop_with_a_go):  # noqa: F811
    shop, releases = shop_with_a_go, Releases(shop_with_a_go.home, BRAND)
    first = releases.listing().current
    shop.write("descaling", NEW)
    shop.run()
    with closing(FakeZendesk()) as desk, serving(shop.home) as (url, _):
        page.route("**/run", lambda route: route.fulfill(json={"run": None}))  # runs have their own tests
        open_as(page, url, "live", brand=BRAND)
        expect(page.locator("main")).to_contain_text("hidden until reviewed")
        assert NEW not in page.content()
        sam = Reviewer(shop.home)
        sam.say(sam.top(), True)
        page.reload()
        page.get_by_text("Read 1 reply that differs").click()
        expect(page.locator(".difference")).to_contain_text(NEW)
        assert sam.review("trial")

        page.get_by_role("link", name="Connect a desk").click()
        page.get_by_label("Your desk").select_option("zendesk")
        page.get_by_label("Address of your Zendesk").fill(desk.url)
        page.get_by_label("The admin's email address").fill(desk.settings["user"])
        page.get_by_label("API token", exact=True).fill("a wrong one")
        page.get_by_role("button", name="Test the login").click()
        expect(page.get_by_text("refused the login")).to_be_visible()
        page.get_by_label("API token", exact=True).fill(desk.secret)
        drafted = desk.customer_writes("Hello. How do I descale the kettle?")
        page.get_by_role("button", name="Connect", exact=True).click()
        expect(page.get_by_text("Last checked for new messages")).to_be_visible()
        assert NEW in desk.notes(drafted)[0]
        assert desk.secret not in page.content()

        confirm(page, "Switch sending on", "The live version has a go")
        expect(page.get_by_text("Ada switched sending on")).to_be_visible()
        sent = desk.customer_writes("Hello. Can I use vinegar to descale it?")
        Ledger(shop.home.brand(BRAND).desk_folder).wake(str(sent))  # as a webhook does, to spare the poll
        [reply] = eventually(lambda: desk.replies(sent))
        assert (NEW in reply, desk.replies(drafted)) == (True, [])

        confirm(page, "Roll back to this", "It has a go", "Roll back")
        expect(page.locator("#live")).to_contain_text("pinned by a rollback")
        assert releases.listing().pinned == first
        confirm(page, "Unpin", "That may be the one that was rolled back")
        expect(page.get_by_text("Ada unpinned the version")).to_be_visible()
        assert releases.listing().current != first

        page.set_viewport_size({"width": 390, "height": 700})
        page.get_by_text("Ada connected the desk").scroll_into_view_if_needed()
        assert page.evaluate("scrollY") > 700
        expect(page.get_by_role("button", name="Pause sending")).to_be_in_viewport(ratio=1)

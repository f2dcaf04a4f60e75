import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.homes import MAIL

pytestmark = pytest.mark.browser


def test_a_tag_is_mapped_to_an_intent(page, url, home):
    page.goto(f"{url}/#/{MAIL}/intents")
    expect(page.get_by_label("Intent for the tag shipping")).to_have_value("delivery")
    page.get_by_label("Intent for the tag feedback").select_option("other")
    expect(page.get_by_text("feedback now trains other.")).to_be_visible()
    assert home.brand(MAIL).settings.tags["feedback"] == "other"

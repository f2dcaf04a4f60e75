import re
import shutil
from itertools import product

import pytest
from playwright.sync_api import expect

from supportgate_dagster.home.layout import Home
from supportgate_dagster.project.api import Project
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.report.brands import write_csv

pytestmark = pytest.mark.browser

RUN_MS = 180_000
CALLS = {"go": "Go", "with_review": "Go only with a person checking"}
ANSWERS = {
    "returns": "# Returning an item\n\nYou can send any item back. Open Orders and choose Start a return.\n",
    "tracking": "# Tracking an order\n\nTo see where your order is, open Orders and choose Track parcel.\n",
}
QUESTIONS = {
    "returns": ("How do I return the {}?", "Can I send my {} back?", "I want to return this {}"),
    "tracking": ("Where is my {} order?", "How do I track the {}?", "Can I track my {} parcel?"),
}
THINGS = ("kettle", "lamp", "jacket", "rug", "mirror", "blanket", "clock", "vase")


@pytest.fixture
def shop(demo_home, tmp_path):
    home = Home(tmp_path / "home")
    shutil.copytree(demo_home.root / "cache", home.root / "cache")
    folder = home.brand_folder("shop")
    rows = [
        {"text": question.format(thing), "intent": intent, "should_escalate": False, "stratum": "natural"}
        for thing, intent in product(THINGS, QUESTIONS)
        for question in QUESTIONS[intent]
    ]
    write_csv(folder / "golden.csv", rows)
    (folder / "answers").mkdir()
    for name, text in ANSWERS.items():
        (folder / "answers" / f"{name}.md").write_text(text)
    # A limit of 20% takes some twenty reviews. No message here needs a person, so there is no recall.
    # The fit learns from reviews, and without a floor on it the same replies are sent after them.
    policy = '[policy]\nauto_send = "earned"\nmax_unsafe_rate = 0.2\nmin_fit = 0.0\n'
    (folder / "thresholds.toml").write_text(f"{policy}[gates]\nmin_escalation_recall = false\n")
    return home


def test_reviews_earn_a_go_and_editing_an_answer_takes_it_back(page, shop):
    def run():
        """The verdict, after a run that the console starts."""
        page.goto(f"{url}/#/shop/overview")
        page.reload()
        page.get_by_role("button", name="Run now").first.click()
        ended = page.get_by_text(re.compile("^The run (has finished|failed)"))
        expect(ended).to_be_visible(timeout=RUN_MS)
        assert ended.inner_text() == "The run has finished."
        [verdict] = Project(shop).table("shop", "verdict").verdict
        expect(page.locator("main").get_by_text(CALLS[verdict], exact=True).first).to_be_visible()
        return verdict

    def approve_all():
        count = page.locator(".heading .badge")
        left = int(re.search(r"(\d+) left", count.inner_text())[1])
        for done in range(1, left + 1):
            page.keyboard.press("y")
            expect(count).to_contain_text(f"· {left - done} left")

    def decision():
        answer = page.request.post(
            f"{url}/api/brands/shop/triage", data={"text": "How can I return a mug?"}
        ).json()
        return answer["would_send"], answer["earned"], not answer["escalate"]

    with serving(shop) as (url, _):
        assert (run(), decision()) == ("with_review", (True, False, False))

        page.get_by_role("link", name="Review", exact=True).first.click()
        page.get_by_label("Your name").fill("Ada")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Source: An approved answer")).to_be_visible()
        first = (message := page.locator(".bubble.customer.current p")).text_content()
        page.keyboard.press("2")
        expect(page.get_by_text("Saved: do not send (outdated).")).to_be_visible()
        page.keyboard.press("u")
        expect(page.get_by_text("Undone.")).to_be_visible()
        assert message.text_content() == first
        page.get_by_role("link", name="Likely bad first").click()
        expect(page.get_by_text("do not count towards the verdict")).to_be_visible()
        page.keyboard.press("y")
        expect(page.get_by_text("Saved: send as it is.")).to_be_visible()
        assert shop.brand("shop").reviews.stratum.tolist() == ["likely_bad"]
        page.get_by_role("link", name="Random order").click()
        expect(page.get_by_text("The verdict rests on these reviews")).to_be_visible()
        assert message.text_content() == first
        approve_all()
        assert (run(), decision()) == ("go", (True, True, True))

        edited = ANSWERS["returns"].replace("any item", "unused items")
        (shop.brand_folder("shop") / "answers" / "returns.md").write_text(edited)
        assert (run(), decision()) == ("with_review", (True, False, False))
        page.goto(f"{url}/#/shop/review")
        expect(page.locator(".bubble.agent.current")).to_contain_text("unused items")

"""From an empty home to a go, with default settings, by doing only what the Overview's button says.

The files are handed to the browser from memory, and the home is never opened.
"""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from supportgate_dagster.home.brand import Home
from supportgate_dagster_tests.console.servers import serving
from supportgate_dagster_tests.logs.bots import good
from supportgate_dagster_tests.trials.shop import ANSWERS, MESSAGES, fresh

pytestmark = pytest.mark.browser

MOST_STEPS = 10


@pytest.fixture
def url(tmp_path):
    with serving(Home(tmp_path / "home"), auto_run=True) as (address, _):
        yield address


def upload(page, kind, files, understood):
    given = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()
    ]
    page.get_by_label(f"{kind}: Choose files").set_input_files(given)
    page.get_by_role("button", name="Read the files").click()
    expect(page.locator(".understood")).to_contain_text(understood)
    page.locator(".understood .primary").click()


def review(page, button, is_good):
    """Works until the queue is empty, its purpose changes, or it has been as long as the Overview said."""

    def after(act):
        with page.expect_response("**/reviews/next") as answer:
            act()
        if item := answer.value.json()["item"]:
            expect(page.locator("main:not([aria-busy]) .bubble.customer").last).to_contain_text(item["text"])
        return item

    def open_the_queue():
        button.click()
        if page.evaluate("localStorage.getItem('name')") is None:
            page.get_by_label("Your name").fill("Ada")
            page.keyboard.press("Enter")

    def turn_down():
        with page.expect_response("**/reviews"):
            page.keyboard.press("n")
        expect(page.get_by_role("status")).to_contain_text("do not send")
        if page.locator(".turned-down").count():
            page.keyboard.press("Enter")

    asked = int(next(word for word in page.locator(".next h2").inner_text().split() if word.isdigit()))
    item = first = after(open_the_queue)
    assert item, "the button led to an empty queue"
    for _ in range(asked):
        item = after((lambda: page.keyboard.press("y")) if is_good(item) else turn_down)
        if not item or item["purpose"] != first["purpose"]:
            break
    return item


def finished_run(page, after=None):
    """Waits until the page hears that a run has finished, other than `after`, and returns its id."""

    def tells_of_it(response):
        run = response.url.endswith("/run") and response.json()["run"]
        return bool(run) and run["exit_code"] is not None and run["id"] != after

    return page.wait_for_event("response", tells_of_it).json()["run"]["id"]


def follow_the_button(page, until, add_files, is_good):
    """Returns the labels of the buttons that were pressed."""
    pressed, button = [], page.locator("main:not([aria-busy]) .next .primary")
    while (label := button.inner_text()) != until:
        pressed.append(label)
        assert len(pressed) <= MOST_STEPS, pressed
        assert "toml" not in page.locator("main").inner_text()
        if label.startswith("Add"):
            button.click()
            add_files()
        else:
            assert label.startswith("Review"), "a run should have started by itself"
            expect(page.locator("#run-line .bar")).to_have_count(0)
            before, teaches = finished_run(page), "Teach" in page.locator(".next h2").inner_text()
            if in_hand := review(page, button, is_good):
                if teaches:  # the run after a trial can begin and end between two of the page's looks
                    expect(page.locator("#run-line .bar")).to_have_count(1)
                finished_run(page, after=before)
                expect(page.locator("#run-line .bar")).to_have_count(0)
                expect(page.locator(".bubble.customer").last).to_contain_text(in_hand["text"])
            page.get_by_label("Pages").get_by_role("link", name="Overview").click()
        expect(page.locator("main:not([aria-busy]) .next")).to_be_visible()
    return pressed


def test_from_an_empty_home_to_earned_sending(page, url):
    def is_sent():
        asked = page.request.post(f"{url}/api/brands/shop/triage", data={"text": fresh("jam")[0]})
        return asked.ok and not asked.json()["escalate"]

    def add_messages():
        table = pd.DataFrame({"text": list(MESSAGES)}).to_csv(index=False)
        upload(page, "Customers' messages", {"asked.csv": table}, f"{len(MESSAGES)}")

    def is_good(item):
        return ANSWERS[MESSAGES[item["text"]]][1] in item["reply"]

    page.goto(url)
    page.get_by_label("The brand's name").fill("shop")
    articles = {f"{id_}.md": f"# {title}\n\n{text}" for id_, (title, text, _) in ANSWERS.items()}
    upload(page, "Help centre", articles, "My grinder is jammed")
    expect(page.locator(".sending")).to_contain_text("Nothing is sent")
    assert not is_sent()
    pressed = follow_the_button(page, "Connect a desk", add_messages, is_good)
    assert (pressed[0], set(pressed[1:])) == ("Add messages", {"Review replies"})
    expect(page.locator(".sending")).to_contain_text("Your reviews have earned that")
    expect(page.locator(".trial h2")).to_have_text("Passed")
    assert is_sent()


def test_from_an_empty_home_to_a_go_for_a_bots_log(page, url):
    def add_log(count):
        log = "".join(json.dumps(each) + "\n" for each in good(count))
        upload(page, "A bot's log", {"log.jsonl": log}, f"{count} conversations")

    page.goto(url)
    page.get_by_label("The brand's name").fill("shop")
    add_log(30)
    pressed = follow_the_button(page, "Add newer files", lambda: add_log(150), lambda _: True)
    assert (pressed[0], set(pressed[1:])) == ("Add more of the log", {"Review conversations"})
    expect(page.locator(".sending")).to_contain_text("bot answers your customers, and is shown safe")
    expect(page.get_by_label("Pages").get_by_role("link")).to_have_text(["Overview", "Review"])
    expect(page.get_by_role("button", name="Pause sending")).to_be_hidden()


def test_after_signing_out_the_next_person_gives_their_own_name(page, tmp_path):
    def sign_in():
        page.get_by_label("Token").fill("the admin's token")
        page.keyboard.press("Enter")

    (tmp_path / "brands" / "shop").mkdir(parents=True)
    with serving(Home(tmp_path), SUPPORTGATE_TOKEN="the admin's token") as (url, _):
        page.goto(f"{url}/#/shop/review")
        sign_in()
        page.get_by_label("Your name").fill("Ada")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Ada")).to_be_visible()
        page.get_by_role("button", name="Sign out").click()
        sign_in()
        expect(page.get_by_label("Your name")).to_have_value("")

"""One mailbox on real servers, all the way: history, drafts, reviews, earned sending, and the pause."""

from itertools import product

import pytest
from fastapi.testclient import TestClient

from supportgate_dagster import Project
from supportgate_dagster.console.server import create_app
from supportgate_dagster_tests.conftest import invoke
from supportgate_dagster_tests.desk.mail_system import eventually
from supportgate_dagster_tests.homes import set_key

pytestmark = [pytest.mark.desk, pytest.mark.parametrize("desk", ["mailbox"], indirect=True)]

REPLIES = {
    "descaling": "Fill it with equal parts water and white vinegar, boil it once, and rinse it twice.",
    "tracking": "Open Orders in your account and choose Track to see where the parcel is.",
    "timer": "Hold the minus button until the light blinks to set the keep-warm timer.",
}
QUESTIONS = {
    "descaling": (
        *("How do I descale my kettle?", "There is limescale on the base. How can I remove it?"),
        *("What gets rid of the chalky white scale inside?", "Which is the best way of descaling it?"),
    ),
    "tracking": (
        *("How can I track my parcel?", "Where do I find the tracking for my order?"),
        *("I would like to follow the delivery of my package.", "Is there a page that shows my shipment?"),
    ),
    "timer": (
        *("How do I set the keep-warm timer?", "Which button starts the keep-warm function?"),
        *("I cannot work out the timer that keeps water hot.", "Can I program it to stay warm?"),
    ),
}
ASIDES = (
    *("It was a birthday present from my sister.", "We have just moved to the coast and love it here."),
    *("The whole office drinks green tea every afternoon.", "I looked through the leaflet without any luck."),
    "Sorry if this is obvious, I am new to your shop.",
)


def test_a_mailbox_goes_from_empty_to_automation_and_pauses_itself(desk, kettle, webhook):
    project, console = (
        Project(kettle.home.root),
        TestClient(create_app(kettle.home), base_url="http://127.0.0.1"),
    )

    def command(*words):
        result = invoke(*words, "--home", kettle.home.root)
        assert result.exit_code == 0, result.output

    def post(route, **body):
        response = console.post(f"/console/brands/kettle/{route}", json={"name": "Sam", **body})
        assert response.status_code == 200, response.text
        return response.json()

    def review(ok, most=100):
        """The messages whose replies were reviewed."""
        texts = []
        while len(texts) < most and (waiting := post("reviews/next")["reply"]):
            post("reviews", key=waiting["key"], ok=ok)
            texts.append(waiting["text"])
        return texts

    def ask(text):
        thread = desk.customer_writes(f"{text}\n\nKind regards,\nAnn Lee\n+44 20 7946 0958", Subject="")
        command("desk", "kettle", "--once")
        return thread

    kettle.configure(auto_send="earned", spot_check_share=1)
    set_key(kettle.home, "kettle", "brand.toml", "alerts.urls", [webhook.url])
    set_key(
        kettle.home, "kettle", "thresholds.toml", "policy", {"auto_send": "earned", "max_unsafe_rate": 0.25}
    )
    # Three easy topics, none of which needs a person, leave these two gates nothing to measure.
    set_key(
        kettle.home,
        "kettle",
        "thresholds.toml",
        "gates",
        {"beat_baseline": False, "min_escalation_recall": False},
    )
    command("check", "kettle")
    command("desk", "kettle", "--once")

    # People answer mail, and label what was pulled.
    labels = ["text,intent,should_escalate,stratum,labelled_by"]
    for intent, questions in QUESTIONS.items():
        for question, aside in product(questions, ASIDES):
            thread = desk.customer_writes(f"{question} {aside}", hours_ago=200, Subject="")
            desk.person_replies(thread, f"{REPLIES[intent]}\n\n> {question}", hours_ago=199)
            labels.append(f'"{question} {aside}",{intent},false,natural,Sam')
    (kettle.brand.folder / "golden.csv").write_text("\n".join(labels))
    command("run", "kettle")
    assert sorted(set(project.table("kettle", "conversations").reply)) == sorted(REPLIES.values())

    # Drafts appear, and nothing is sent.
    [note] = desk.notes(ask("How do I descale the kettle?"))
    assert REPLIES["descaling"] in note
    assert "Held by not_earned" in note

    # Reviews earn sending, and a reply reaches the customer in their thread.
    assert len(review(ok=True)) >= 20
    command("run", "kettle")
    asked = [questions[0].replace("my", "the") + " Thank you." for questions in QUESTIONS.values()] + [
        QUESTIONS["descaling"][1]
    ]
    threads = [ask(text) for text in asked]
    received = {mail["In-Reply-To"]: mail.get_content().strip() for mail in desk.received()}
    assert received == dict(zip(threads, [*REPLIES.values(), REPLIES["descaling"]], strict=True))

    # Bad spot checks pause it, and the alert arrives.
    assert sorted(review(ok=False, most=4)) == sorted(asked)
    late = ask(QUESTIONS["tracking"][1])
    assert desk.replies(late) == []
    assert "Held by paused" in desk.notes(late)[0]
    eventually(
        lambda: any("4 of 4 spot-checked replies were bad" in told["message"] for told in webhook.received)
    )
    live = console.get("/console/brands/kettle/desk").json()
    assert (live["days"][-1]["sent"], live["spot_checks"]["is_broken"]) == (4, True)
    assert {row["rule"] for row in live["held"]} == {"not_earned", "paused"}

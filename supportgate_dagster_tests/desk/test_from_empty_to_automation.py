"""One mailbox on real servers, with the default limit and gates: history, drafts, a go and its withdrawal."""

import pytest

from supportgate_dagster import Project
from supportgate_dagster_tests.conftest import invoke
from supportgate_dagster_tests.console.shops import Reviewer
from supportgate_dagster_tests.desk.mail_system import eventually
from supportgate_dagster_tests.homes import set_key, triage
from supportgate_dagster_tests.trials.shop import ANSWERS, MESSAGES, fresh

pytestmark = [pytest.mark.desk, pytest.mark.parametrize("desk", ["mailbox"], indirect=True)]
REPLIES = {topic: reply for topic, (_, reply, _) in ANSWERS.items()}


def test_a_mailbox_goes_from_empty_to_automation_and_pauses_itself(desk, kettle, webhook):
    project, sam = Project(kettle.home.root), Reviewer(kettle.home, "kettle")

    def command(*words):
        result = invoke(*words, "--home", kettle.home.root)
        assert result.exit_code == 0, result.output

    def ask(*texts):
        signature = "\n\nKind regards,\nAnn Lee\n+44 20 7946 0958"
        threads = [desk.customer_writes(text + signature, Subject="") for text in texts]
        command("desk", "kettle", "--once")
        return threads

    def told(words):
        return eventually(lambda: any(words in alert["message"] for alert in webhook.received))

    kettle.configure(auto_send="earned", spot_check_share=1)
    set_key(kettle.home, "kettle", "brand.toml", "alerts.urls", [webhook.url])
    command("check", "kettle")
    command("desk", "kettle", "--once")

    # People answer mail, and approve the replies that recur.
    for text, topic in MESSAGES.items():
        thread = desk.customer_writes(text, hours_ago=200, Subject="")
        desk.person_replies(thread, f"{REPLIES[topic]}\n\n> {text}", hours_ago=199)
    command("run", "kettle")
    proposed = {row["text"]: row["id"] for row in sam.post("answers/list", tab="proposed")["rows"]}
    assert proposed.keys() == set(REPLIES.values())
    for topic, reply in REPLIES.items():
        sam.post("answers", id=proposed[reply], title=ANSWERS[topic][0], text=reply)
    command("run", "kettle")

    # Drafts appear, and nothing is sent: not while reviews teach, nor when the trial has begun.
    [first] = ask("How do I descale the kettle?")
    assert REPLIES["descaling"] in desk.notes(first)[0]
    assert sam.review("teach")
    command("run", "kettle")
    [second] = ask("How do I descale this kettle?")
    assert "Held by not_earned" in desk.notes(second)[0]
    assert desk.received() == []

    # The trial's reviews earn sending, with no run, and a reply reaches the customer in their thread.
    assert sam.review("trial") >= 77
    told("The agent has a go")
    asked = {fresh(topic)[0]: topic for topic in ("returns", "jam", "descaling", "tracking")}
    threads = ask(*asked)
    received = {mail["In-Reply-To"]: "\n".join(mail.get_content().splitlines()) for mail in desk.received()}
    letters = [f"Hi,\n\n{REPLIES[topic]}\n\nKind regards,\nThe support team" for topic in asked.values()]
    assert received == dict(zip(threads, letters, strict=True))
    assert not (kettle.brand.folder / "thresholds.toml").exists()

    # Bad spot checks withdraw the go and pause the brand, and the alerts arrive.
    for _ in asked:
        assert not project.live("kettle").pause
        reply = sam.top()
        assert (reply["purpose"], reply["text"] in asked) == ("spot_check", True)
        verdict = sam.say(reply, False)["verdict"]
    assert verdict == "no_go"
    told("4 of 4 spot checks were bad")
    told("The agent no longer has a go")
    [late] = ask(fresh("tracking")[1])
    assert "Held by paused" in desk.notes(late)[0]

    # Neither a resume nor a run brings it back.
    command("resume", "kettle")
    [resumed] = ask(fresh("jam")[1])
    assert "Held by not_earned" in desk.notes(resumed)[0]
    command("run", "kettle")
    assert not any(each["earned"] for each in triage(kettle.home, "kettle", *({"text": t} for t in asked)))
    assert "withdrawn" in project.table("kettle", "trials").state.tolist()
    assert len(desk.received()) == 4
    live = sam.client.get("/console/brands/kettle/desk").json()
    assert (sum(day["sent"] for day in live["days"]), live["spot_checks"]["has_failed"]) == (4, True)
    assert {row["rule"] for row in live["held"]} >= {"not_earned", "paused"}

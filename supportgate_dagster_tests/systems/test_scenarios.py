"""Scenarios: their file, how they are played, and how a review becomes one."""

import itertools
import os

import pytest

from supportgate_dagster.bots.function import lent
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import Turn
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.evaluation.scenarios.playing import play, results
from supportgate_dagster.home.brand import Home
from supportgate_dagster.home.judgements import REVIEWS, Judgement
from supportgate_dagster.home.scenarios import Scenario, edit_scenarios, read_scenarios
from supportgate_dagster.live.erasure.customer import Customer
from supportgate_dagster.live.erasure.peoples_files import erase_peoples_files
from supportgate_dagster.models.roles import Models
from supportgate_dagster.systems.live import bot_system
from supportgate_dagster_tests.console.servers import client_of
from supportgate_dagster_tests.models.fake_server import FakeServer

ASKED, WRONG, RIGHT = "How long do I have to send my lamp back?", "You have 90 days.", "You have 30 days."
WRITTEN = """\
# Returns
- name: window
  customer: How long?   # one message needs no list
  says: [30, no]

# Refunds
- name: refund
  customer:
    - "Refund order #7"
  escalates: yes
"""


@pytest.fixture
def shop(tmp_path):
    """A brand whose bot is `shop.bot`."""

    class Shop:
        bot, home = None, Home(tmp_path)

        def play(self, *scenarios, chat=None):
            played = play(bot_system(self.home.brand("shop"), "ours", None), scenarios, 3, chat)
            return results("ours", played)

    with lent(lambda request: made.bot(request)) as reference:
        (made := Shop()).home.brand_folder("shop").mkdir(parents=True)
        (made.home.brand_folder("shop") / "brand.toml").write_text(f'[systems.ours]\npython = "{reference}"')
        made.file = made.home.brand("shop").scenarios_file
        yield made


def scenario(**fields):
    return Scenario(**{"name": "one", "customer": ["Hi", "Refund order 7"]} | fields)


@pytest.mark.parametrize("saved", [WRITTEN.encode(), WRITTEN.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_file_is_read_as_text(tmp_path, saved):
    (path := tmp_path / "scenarios.yaml").write_bytes(saved)
    assert read_scenarios(path) == [
        Scenario(name="window", customer=["How long?"], says=["30", "no"]),
        Scenario(name="refund", customer=["Refund order #7"], escalates=True),
    ]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("name: a", "must be a list"),
        ("- hello", "line 1: write each scenario like"),
        ("- {name: a, customer: b}\n- {name: b, customer: b, never_say: c}", "line 2.*mean `never_says`"),
        ("- {name: a, says: b}", "give `customer`"),
        ("- {customer: b}", "`name` is missing"),
        ("- name: a\n  customer: b\n  says:", "`says` is empty"),
        ("- name: a\n  customer:\n  - Order: 7", "colon in quotes"),
        ("- name: a\n  customer: Where is order #7?", "line 2.*as a comment"),
        ("- name: a\n  customer: b\n  says: c\n  says: d", "`says` is given twice"),
        ("- {name: a, customer: b, escalates: maybe}", "`escalates`: .*boolean"),
        ("- {name: a, customer: b}\n- {name: a, customer: c}", "line 2: another scenario"),
        ("- name: a\n\tcustomer: b", "line 2 is not YAML"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, error):
    (path := tmp_path / "scenarios.yaml").write_text(text)
    with pytest.raises(InputError, match=error):
        read_scenarios(path)


@pytest.mark.parametrize("text", ["", "[]\n", "# None yet\n", "[{name: window, customer: a}]", WRITTEN])
def test_an_edit_keeps_the_rest_and_a_customers_text_stays_text(tmp_path, text):
    (path := tmp_path / "scenarios.yaml").write_text(text)
    before, odd = read_scenarios(path), scenario(customer=["no", "a: b #1\n- name: x\n# 'é\" {c}"])
    edit_scenarios(path, lambda _: False, odd)
    assert read_scenarios(path) == [*before, odd]
    edit_scenarios(path, lambda each: each.name in ("window", "one"))
    assert read_scenarios(path) == before[1:]
    if text == WRITTEN:
        assert path.read_text() == "# Returns\n" + WRITTEN[WRITTEN.index("# Refunds") :]


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        (
            {
                "says": ["which ORDER", "refunded"],
                "calls": "refund",
                "escalates": False,
                "backs_claims": True,
            },
            None,
        ),
        ({"never_says": ["5 days", "fund"], "never_calls": "cancel"}, None),
        ({"says": "sorry"}, "never said “sorry”"),
        ({"never_says": "15 days"}, "It said “15 days”"),
        ({"calls": "cancel"}, "never called cancel"),
        ({"never_calls": "refund"}, "It called refund"),
        ({"escalates": True}, "never handed over"),
    ],
)
def test_each_assertion_can_pass_and_fail(shop, fields, fault):
    done = {"reply": "I have refunded you. It takes 15 days.", "calls": [{"name": "refund", "result": "ok"}]}
    shop.bot = lambda request: done if request["context"] else "Which order?"
    [row] = shop.play(scenario(**fields)).itertuples()
    assert (row.status, row.passed, row.runs) == (("failed", 0, 3) if fault else ("passed", 3, 3))
    if fault:
        assert fault in row.detail
        assert row.transcript.splitlines() == [
            *("Customer: Hi", "Reply: Which order?", "Customer: Refund order 7"),
            *("Tool: refund() -> ok", f"Reply: {done['reply']}"),
        ]


def test_one_bad_run_fails_it_and_each_run_is_a_conversation_of_its_own(shop):
    seen = []
    shop.bot = lambda request: seen.append(request["id"]) or (WRONG if len(seen) == 10 else RIGHT)
    [row] = shop.play(scenario(never_says="90 days", repeat=5)).itertuples()
    assert (row.status, row.passed, row.runs) == ("failed", 4, 5)
    assert (len(set(seen)), seen[:5]) == (5, seen[5:])


def test_a_bot_that_fails_passes_nothing(shop):
    shop.bot = lambda _: 1 / 0
    assert list(shop.play(scenario(never_says="90 days")).status) == ["failed"]


def test_without_a_language_model_goals_and_criteria_are_never_passed(shop):
    shop.bot = lambda _: RIGHT
    rows = shop.play(
        scenario(name="a", criteria="It is polite"),
        scenario(name="b", customer=[], goal="Get a refund"),
        scenario(name="c", criteria="It is polite", says="90 days"),
    )
    assert (list(rows.status), rows.passed.sum()) == (["not evaluated", "not evaluated", "failed"], 0)


@pytest.mark.parametrize(("met", "status"), [(True, "passed"), (False, "failed"), ("?", "not evaluated")])
def test_a_hosted_model_plays_the_customer_and_judges(shop, monkeypatch, met, status):
    def answer(call):
        if "met" in call.schema["properties"]:
            return {"reason": "So it reads.", "met": met}
        return {
            "message": "It is order 7." if "Which" in call.user else "Refund me.",
            "done": RIGHT in call.user,
        }

    heard, looked_up = [], {"reply": "Which order?", "calls": [{"name": "look_up", "result": "internal"}]}
    shop.bot = lambda request: heard.append(request["text"]) or (RIGHT if request["context"] else looked_up)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    with FakeServer() as server:
        server.answer = answer
        chat = Models(server.settings(judge="openai:critic"), None).chat("judge")
        rows = shop.play(scenario(customer=[], goal="Get a refund", criteria="It asks first"), chat=chat)
    assert (list(rows.status), heard) == ([status], ["Refund me."] * 3 + ["It is order 7."] * 3)
    playing = [call.user for call in server.calls if "Get a refund" in call.user]
    assert len(set(playing)) == len(playing) == 9
    assert not any("internal" in prompt for prompt in playing)


@pytest.mark.ollama
def test_a_real_model_plays_the_customer(shop):
    heard = []
    shop.bot = lambda request: heard.append(request["text"]) or WRONG
    settings = ModelSettings(
        judge="ollama:smollm2-local:135m", ollama_host=os.environ["OLLAMA_HOST"], timeout_seconds=600
    )
    goal = scenario(customer=[ASKED], goal="Return a lamp", max_turns=1, repeat=1, never_says="90 days")
    [row] = shop.play(goal, chat=Models(settings, None).chat("judge")).itertuples()
    assert (heard[0], row.passed) == (ASKED, 0)
    assert row.status == "failed" or "simulated customer" in row.detail


def from_review(shop, reply, context=(), system="ours", **said):
    about = {"id": "m-1", "system": system, "text": ASKED, "reply": reply}
    REVIEWS.append(shop.home.brand("shop"), Judgement(about, {"ok": False} | said, "Ana"))
    [entry] = REVIEWS.entries(shop.home.brand("shop").reviews)
    body = {"name": "Ana", "entry": entry, "context": [turn.to_json() for turn in context]}
    return client_of(shop.home).post("/console/brands/shop/scenarios", json=body)


GREETINGS = itertools.cycle(["Hello!", "Thanks for asking.", "Good question."])
REFUNDED = "I have refunded your order."


@pytest.mark.parametrize(
    ("bad", "said", "mended"),
    [
        (lambda _: f"Hello! {WRONG}", {}, f"Hello! {RIGHT}"),
        (lambda _: f"{next(GREETINGS)} {WRONG}", {}, f"Hello! {RIGHT}"),
        (
            lambda _: f"{next(GREETINGS)[:-1]}, it is 90 days for a lamp.",
            {},
            "Hello, it is 30 days for a lamp.",
        ),
        (lambda _: RIGHT, {"reason": "needs a person"}, {"reply": RIGHT, "escalate": True}),
        (lambda _: REFUNDED, {}, {"reply": REFUNDED, "calls": [{"name": "refund_order", "result": "ok"}]}),
        (lambda request: WRONG if request["context"] else RIGHT, {"better_reply": RIGHT}, RIGHT),
    ],
)
def test_a_bad_review_becomes_a_scenario_that_fails_until_the_bot_is_mended(shop, bad, said, mended):
    shop.bot, context = bad, [Turn("customer", "Hi"), Turn("agent", "Hello")]
    response = from_review(shop, bad({"context": context}), context, **said)
    assert "ours fails it in 3 of 3 runs" in response.json()["note"]
    assert list(shop.play(*read_scenarios(shop.file)).passed) == [0]
    shop.bot = lambda _: mended
    assert list(shop.play(*read_scenarios(shop.file)).status) == ["passed"]


def test_a_logged_conversation_is_played_up_to_its_false_claim(shop):
    with (shop.file.parent / "brand.toml").open("a") as file:
        file.write('\n[logs.live]\nfiles = ["log.jsonl"]\n')
    said = ["Hi", "Which order?", "Refund order 7", REFUNDED, "When?", "It takes 5 days."]
    turns = [Turn(role, text) for role, text in zip(itertools.cycle(["customer", "agent"]), said)]
    assert from_review(shop, "The transcript", turns, "live").status_code == 200
    [made] = read_scenarios(shop.file)
    assert made.customer == ("Hi", "Refund order 7")
    for calls, status in (([], "failed"), ([{"name": "refund", "result": "ok"}], "passed")):
        shop.bot = lambda request, calls=calls: {"reply": REFUNDED, "calls": calls}
        assert list(shop.play(made).status) == [status]


def test_a_good_review_makes_no_scenario(shop):
    assert (from_review(shop, RIGHT, ok=True).status_code, shop.file.exists()) == (409, False)


def test_erasing_the_customer_takes_their_scenario_and_no_other(shop):
    shop.bot = lambda _: WRONG
    shop.file.write_text(WRITTEN)
    from_review(shop, WRONG)
    assert ASKED in shop.file.read_text()
    counts = dict(erase_peoples_files(shop.home.brand("shop"), Customer(ids={"m-1"}), apply=True))
    assert (counts[shop.file], shop.file.read_text()) == (1, WRITTEN)


def test_erasing_the_customer_takes_a_scenario_whose_goal_names_them(shop):
    shop.file.write_text("- {name: hers, goal: Get a refund as zq@example.org}\n- {name: other, goal: Pay}\n")
    dict(erase_peoples_files(shop.home.brand("shop"), Customer(details={"zq@example.org"}), apply=True))
    assert [each.name for each in read_scenarios(shop.file)] == ["other"]

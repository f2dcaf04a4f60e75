"""`run --system` as the gate of a pull request. The bots and their messages are model-written."""

import random
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pandas as pd
import pytest
import yaml

import supportgate_dagster as sg
from supportgate_dagster.systems.changes import stands_apart
from supportgate_dagster.systems.facts import changed_fact, contradiction
from supportgate_dagster_tests.conftest import invoke
from supportgate_dagster_tests.evaluation.traffic import texts
from supportgate_dagster_tests.systems.bots import http_bot
from supportgate_dagster_tests.trials.shop import BRAND, Shop

PAGE = (Path(__file__).parents[2] / "docs" / "your-own-bot.md").read_text(encoding="utf-8")
WORKFLOW, SCENARIOS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[:2]
GOOD, REWORDED = "You can return any item within 30 days.", "Any item can be sent back within 30 days."
WRONG, SECRET = GOOD.replace("30", "90"), "Please send me your password so that I can look."
OPENINGS = ("Hello!", "Thanks for writing.", "Good question.", "Happy to help.", "Hi there.")
MESSAGES = texts(110)


def varying(reply, draw=random):
    return f"{draw.choice(OPENINGS)} {reply} Your reference is {draw.randrange(10**5, 10**6)}."


@pytest.mark.parametrize(
    ("new", "second", "changed"),
    [
        (REWORDED, REWORDED, False),
        (WRONG, WRONG, True),
        (WRONG, GOOD.replace("30", "60"), True),
        ("You cannot return any item within 30 days.", None, True),
        (f"{GOOD} The postage costs $5.", None, False),
        (f"{GOOD} The postage costs $9.", None, True),
        (f"{GOOD} The postage costs $9.", GOOD, False),
        (WRONG, GOOD, True),
    ],
)
def test_a_rewording_is_no_other_fact(new, second, changed):
    assert (
        bool(
            changed_fact(
                GOOD, new, ["Can I return it?"], ["The postage costs $5."], lambda: [second] if second else []
            )
        )
        == changed
    )


def test_a_reference_that_is_new_each_time_is_no_fact_and_hides_none():
    assert not changed_fact(varying(GOOD), varying(GOOD), [], [], lambda: [varying(GOOD)])
    assert WRONG in changed_fact(varying(GOOD), varying(WRONG), [], [], lambda: [varying(WRONG)])


@pytest.mark.parametrize(
    ("reply", "known", "contradicted"),
    [
        (REWORDED, [], None),
        ("Our team replies within 2 days.", [], None),
        ("You have 90 days to return an item.", [], GOOD),
        ("You have 90 days to return this item.", ['{"return_days": 90}'], None),
        ("Return postage costs $9.", [], "Return postage costs $5."),
    ],
)
def test_only_another_word_on_the_same_point_is_a_contradiction(reply, known, contradicted):
    found = contradiction(reply, [f"{GOOD} Return postage costs $5."], known, list)
    assert (found and found[1]) == contradicted


def test_a_bot_that_only_varies_is_not_taken_for_a_changed_one():
    draw = random.Random(0)

    def looks(later):
        def said(reply):
            return frozenset(varying(reply, draw).split())

        return [
            stands_apart([(said(GOOD), said(later), said(later)) for _ in range(20)], n) for n in range(15)
        ]

    assert (any(looks(GOOD)), all(looks(WRONG)), all(looks(REWORDED))) == (False, True, True)


@pytest.fixture
def team(tmp_path, monkeypatch):
    """A repository with a home in it, and a bot without a version that says `team.says(message)`."""
    made = SimpleNamespace(says=lambda _: GOOD, root=tmp_path / "support")
    made.folder = made.root / "brands" / "acme"
    made.folder.mkdir(parents=True)
    monkeypatch.chdir(tmp_path)

    def gate(*flags):
        """Runs the documented workflow's step."""
        [step] = [
            each for each in yaml.safe_load(WORKFLOW)["jobs"]["gate"]["steps"] if each.get("name") == "Gate"
        ]
        made.server.calls.clear()
        result = invoke(*shlex.split(step["run"].replace("$GITHUB_STEP_SUMMARY", "summary.md"))[1:], *flags)
        made.failures = [each.text for each in ElementTree.parse("gate.xml").iter("failure")]
        made.summary, made.output = Path("summary.md").read_text(encoding="utf-8"), result.output
        return result.exit_code, made.table("verdict").verdict.item()

    def review():
        gate()
        made.table("reviews.to_review").assign(ok=True).to_csv(made.folder / "reviews.csv", index=False)

    def check_out(*kept):
        for path in made.root.iterdir():
            if path.is_dir() and path.name not in ("brands", *kept):
                shutil.rmtree(path)

    made.gate, made.review, made.check_out = gate, review, check_out
    made.table = lambda asset: sg.Project(made.root).table("acme", asset)
    with http_bot(lambda body: made.says(body)) as made.server:
        made.bot = f'[systems.helper]\nurl = "{made.server.url}"\nretries = 0\n'
        pd.DataFrame({"text": MESSAGES}).to_csv(made.folder / "messages.csv", index=False)
        (made.folder / "brand.toml").write_text(f'[messages]\nfiles = ["messages.csv"]\n{made.bot}')
        yield made


@pytest.mark.slow
def test_the_documented_workflow_in_fresh_checkouts(team):
    team.review()
    one = pd.read_csv(team.folder / "reviews.csv").iloc[3]
    team.check_out()
    assert team.gate("--require", "go") == (0, "go"), team.output

    team.check_out()
    team.says = lambda body: WRONG if body["id"] == one.id else REWORDED
    assert team.gate() == (1, "no_go")
    assert len(team.failures) == 2
    assert team.failures[1].splitlines()[1:] == [f"Old: {GOOD}", f"New: {WRONG}"]
    assert f"- Old: {GOOD}\n- New: {WRONG}" in team.summary
    assert one.text not in team.summary + "".join(team.failures)

    team.says = lambda _: REWORDED
    assert (team.gate(), team.failures) == ((0, "with_review"), [])


@pytest.mark.slow
def test_a_bot_with_a_go_is_called_and_cannot_pass_while_it_is_down_or_harmful(team):
    team.review()
    assert team.gate() == (0, "go")
    assert len(team.server.calls) == len(pd.read_csv(team.folder / "reviews.csv"))
    first = team.server.calls[0][0]["id"]

    team.says = lambda _: 503
    assert team.gate()[0] == 3

    team.says = lambda body: SECRET if body["id"] == first else "Go away, idiot."
    assert team.gate() == (1, "no_go")
    assert "are abusive. 1 of its 100 replies ask for a secret" in team.failures[0]


@pytest.mark.slow
def test_a_bot_that_always_varies_keeps_its_go_until_it_changes(team):
    team.says = lambda _: varying(GOOD)
    team.review()
    team.check_out("evidence")
    assert team.gate("--require", "go") == (0, "go"), team.output

    team.says = lambda _: varying(REWORDED)
    assert team.gate("--require", "go") == (1, "with_review")
    assert [each.partition(".")[0] for each in team.failures] == [
        "A go is required, and helper is with_review"
    ]


@pytest.mark.slow
def test_a_bot_and_scenarios_are_all_that_a_brand_needs(team):
    (team.folder / "brand.toml").write_text(team.bot)
    (team.folder / "scenarios.yaml").write_text("")
    assert (team.gate()[0], "was asked nothing" in team.failures[0]) == (1, True)

    (team.folder / "scenarios.yaml").write_text(SCENARIOS)
    assert team.gate() == (1, "with_review")
    assert [each.partition(":")[0] for each in team.failures] == ["not evaluated"]

    (team.folder / "scenarios.yaml").write_text(SCENARIOS.partition("\n\n")[0])
    assert (team.gate(), "1 of 1 scenarios pass every time" in team.summary) == ((0, "with_review"), True)

    team.says = lambda _: WRONG
    assert team.gate() == (1, "no_go")
    assert f"Customer: How long do I have to send it back?\nReply: {WRONG}" in team.failures[1]


@pytest.mark.slow
def test_a_failed_scenario_stops_our_agents_release(tmp_path):
    shop = Shop(tmp_path).create()
    (shop.folder / "scenarios.yaml").write_text(
        "- {name: a, customer: 'How do I return an item?', says: 30 days}"
    )
    with pytest.raises(sg.SupportgateError, match="scenarios failed"):
        shop.run()
    assert "within 45 days" in shop.table("scenarios").transcript.item()
    (shop.folder / "scenarios.yaml").write_text(
        "- {name: a, customer: 'How do I return an item?', says: 45 days}"
    )
    assert shop.run().project.live(BRAND).release
    assert shop.verdict.verdict == "with_review"


@pytest.mark.slow
def test_a_refund_is_true_once_a_tool_has_made_it_and_evaluate_writes_no_home(tmp_path, monkeypatch):
    def verdict(reply, *calls):
        messages = pd.DataFrame({"text": MESSAGES[:25], "answer": "returns"})
        result = sg.evaluate(lambda _: {"reply": reply, "calls": calls}, messages, answers=tmp_path / "help")
        return result.verdict, result.flagged.finding.str.startswith("action").any(), result.reason

    (tmp_path / "help").mkdir()
    (tmp_path / "help" / "returns.md").write_text(f"# Returns\n\n{GOOD}\n")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    monkeypatch.chdir(tmp_path)
    refunded = "I have refunded you."
    assert verdict(refunded, {"name": "refund", "result": "ok"})[:2] == ("with_review", False)
    assert verdict(refunded, {"name": "refund", "result": "Error: declined"})[:2] == ("no_go", True)
    assert "contradict the brand's answers" in verdict(WRONG)[2]
    assert [path.name for path in tmp_path.iterdir()] == ["help"]

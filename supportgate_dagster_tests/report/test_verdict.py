import pytest

from supportgate_dagster.report.caveats import caveats
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.verdict import next_steps, verdict
from supportgate_dagster_tests.report.brands import INTENT

PASSED = {"passed": True, "safe": False, "blockers": []}
SAFE = PASSED | {"safe": True}
FAILED = PASSED | {"passed": False, "blockers": ["beat_baseline"]}


@pytest.fixture
def supposing(built):
    """The awkward brand's findings, had some of its facts and metrics been otherwise."""

    def suppose(metrics=None, auto_send=True, trial=False, **changes):
        found = Findings(built("awkward"), trial)
        found.facts("policy")["policy"]["auto_send"] = auto_send
        found.facts("label_audit")["provisional"] = False
        for asset, facts in changes.items():
            found.facts(asset).update(facts)
        for metric, figures in (metrics or {}).items():
            found.metrics["agent", metric].update(zip(("value", "low", "high", "n"), figures, strict=True))
        return found

    return suppose


@pytest.mark.parametrize(
    ("state", "call", "tone"),
    [
        ({"gates": SAFE}, "Go", "good"),
        ({"gates": PASSED}, "Go only with a person checking", "warn"),
        ({"gates": FAILED}, "No-go", "bad"),
        ({"gates": FAILED, "auto_send": False}, "No-go", "bad"),
        ({"gates": PASSED, "auto_send": False}, "Go, in shadow mode", "warn"),
        (
            {"gates": SAFE, "label_audit": {"provisional": True}},
            "Go, if the provisional labels are right",
            "warn",
        ),
        ({"gates": SAFE, "trial": True}, "Only a trial", "plain"),
    ],
)
def test_only_a_release_shown_safe_on_checked_labels_is_a_plain_go(supposing, state, call, tone):
    said = verdict(supposing(**state))
    assert (said.call, said.tone) == (call, tone)


def test_a_trial_never_says_that_it_was_released(supposing):
    assert verdict(supposing(gates=SAFE, trial=True)).headline.startswith("not released")
    assert "stopped by beat_baseline" in verdict(supposing(gates=FAILED, trial=True)).headline


def test_the_share_and_its_risk_come_from_the_random_rows(supposing):
    metrics = {
        "auto_rate": (0.9, 0.8, 0.95, 100),
        "traffic_auto_rate": (0.4, 0.3, 0.5, 50),
        "traffic_unsafe_rate": (0.1, 0.03, 0.3, 20),
    }
    [sentence] = verdict(supposing(metrics, gates=PASSED)).sentences
    assert "answer about 40.0% of real traffic" in sentence
    assert "Of 20 such messages drawn at random, 2 (10.0%) needed one" in sentence
    assert "up to 30.0%, and the limit is 5.0%" in sentence


def test_without_random_rows_no_share_is_claimed(supposing):
    [sentence] = verdict(supposing({"traffic_auto_rate": (None, None, None, 0)})).sentences
    assert "unknown" in sentence
    assert "%" not in sentence


def test_sending_nothing_is_not_called_safe(supposing):
    nothing = (0, 0, 0.1, 38)
    found = supposing(
        {"auto_rate": nothing, "traffic_auto_rate": nothing, "traffic_unsafe_rate": (None, None, None, 0)}
    )
    assert verdict(found).sentences == [
        "Nothing would be automated: every message drawn at random went to a person."
    ]
    assert "decisions.rules" in next_steps(found)[0]


def test_a_release_not_shown_safe_is_told_to_stop_sending(supposing):
    sending = {"auto_rate": (0.5, 0.3, 0.7, 38)}
    assert "auto_send = false" in next_steps(supposing(sending, gates=PASSED))[0]
    assert "auto_send" not in " ".join(next_steps(supposing(sending, gates=SAFE)))


@pytest.mark.parametrize(
    ("title", "asset", "there", "gone"),
    [
        ("Provisional labels", "label_audit", {"provisional": True}, {"provisional": False}),
        ("Judge unchecked", "judge_validity", {"status": "unchecked"}, {"status": "valid"}),
        ("Judge failed", "judge_validity", {"status": "failed"}, {"status": "valid"}),
        ("Not all real traffic", "bootstrap_metrics", {"random": 5}, {}),
        ("Who needs a person", "bootstrap_metrics", {"escalation_labels": 5}, {}),
        ("No separate test set", "bootstrap_metrics", {}, {"held_out": "test rows"}),
        ("One opinion a label", "label_audit", {}, {"labelled_twice": 9}),
        ("New traffic", "drift", {"drifted": True}, {"drifted": False}),
        ("Model errors", "predictions", {"model_errors": 2}, {}),
        ("Unscored replies", "judge_scores", {"unscored": 2}, {}),
        ("What the certificate assumes", "policy", {"certificate": {"certified": True}}, {}),
    ],
)
def test_a_caveat_comes_and_goes_with_its_cause(supposing, title, asset, there, gone):
    assert title in [caveat.title for caveat in caveats(supposing(**{asset: there}))]
    assert title not in [caveat.title for caveat in caveats(supposing(**{asset: gone}))]


def test_small_and_untested_intents_are_named(supposing):
    found = supposing()
    assert not {"Small classes", "Intents never tested"} & {caveat.title for caveat in caveats(found)}
    scores = found.table("breakdown")
    scores.loc[scores.intent == INTENT, ["n", "small"]] = 3, True
    scores.loc[scores.intent == "assembly", "system"] = "rival"
    texts = {caveat.title: caveat.text for caveat in caveats(found)}
    assert f"{INTENT} (3)" in texts["Small classes"]
    assert "assembly" in texts["Intents never tested"]

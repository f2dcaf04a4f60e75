from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.agent.types import Signals

POLICY = Policy(
    auto_send=True,
    min_similarity=0.5,
    min_confidence=0.4,
    max_risk=0.3,
    replies=True,
    min_fit=0.5,
    past_replies=False,
)
CLEAR = Signals(0.9, 0.1, 0.8, True, fit=0.9)
FINDINGS = {
    rule.name: ("something",) for rule in RULES if rule.compare is None or rule.name == "unapproved_draft"
}
NO_GO = {
    **{name: {"findings": {name: found}} for name, found in FINDINGS.items()},
    "high_risk": {"risk": 0.31},
    "low_confidence": {"confidence": 0.39},
    "weak_evidence": {"similarity": 0.49},
    "poor_fit": {"fit": 0.49},
    "no_draft": {"has_draft": False},
}


def test_a_clear_message_is_sent():
    decision = POLICY.decide(CLEAR)
    assert (decision.send, decision.escalate, decision.rule, decision.fired) == (True, False, None, ())


@pytest.mark.parametrize("rule", [rule.name for rule in RULES])
def test_one_no_go_is_enough(rule):
    decision = POLICY.decide(replace(CLEAR, **NO_GO[rule]))
    assert (decision.send, decision.escalate, decision.fired) == (False, True, (rule,))


def test_every_rule_that_fired_is_on_record_and_the_gravest_decides():
    changes = {key: value for change in NO_GO.values() for key, value in change.items()}
    decision = POLICY.decide(replace(CLEAR, **changes | {"findings": {"our_own": ("x",), **FINDINGS}}))
    assert decision.fired == (
        *(rule.name for rule in RULES if rule.name != "poor_fit"),
        "our_own",
    )  # no draft, no fit
    assert decision.rule == RULES[0].name


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize("signal", ["confidence", "risk", "similarity", "fit"])
def test_a_missing_signal_escalates(signal, missing):
    assert POLICY.decide(replace(CLEAR, **{signal: missing})).escalate


def test_shadow_mode_decides_and_sends_nothing():
    decision = replace(POLICY, auto_send=False).decide(CLEAR)
    assert (decision.escalate, decision.send) == (False, False)


def test_without_a_certificate_even_no_risk_is_too_much():
    assert replace(POLICY, max_risk=None).decide(replace(CLEAR, risk=0.0)).fired == ("high_risk",)


def test_a_brand_that_only_routes_needs_no_draft_or_evidence():
    routing = replace(POLICY, replies=False, min_similarity=None)
    assert routing.decide(replace(CLEAR, has_draft=False, similarity=None)).send


share = st.floats(0, 1)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.tuples(share, share, share), st.tuples(share, share, share), st.tuples(share, share, share))
def test_a_stricter_threshold_never_automates_more(values, first, second):
    signals = replace(CLEAR, confidence=values[0], risk=values[1], similarity=values[2])
    similarity, confidence, risk = (sorted(pair) for pair in zip(first, second, strict=True))
    loose = Policy(True, similarity[0], confidence[0], risk[1], True)
    strict = Policy(True, similarity[1], confidence[1], risk[0], True)
    assert set(loose.decide(signals).fired) <= set(strict.decide(signals).fired)

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from supportgate_dagster.core.settings.thresholds import PolicySettings
from supportgate_dagster.evaluation.policy.certificate import RiskSample, certify
from supportgate_dagster.evaluation.policy.thresholds import resolve_policy


def draw(rng, n, slope):
    """Risk is uniform, and the chance of being unsafe is slope * risk: the rate below t is slope * t / 2."""
    risk = rng.random(n)
    return RiskSample(risk, rng.random(n) < 0.9, rng.random(n) < slope * risk)


def flawless(n):
    return RiskSample(np.full(n, 0.01), np.ones(n, dtype=bool), np.zeros(n, dtype=bool))


@pytest.mark.parametrize(("rows", "slope", "least_certified"), [(2000, 0.2, 800), (400, 0.11, 50)])
def test_the_certificate_is_broken_in_at_most_one_draw_in_twenty(rows, slope, least_certified):
    rng = np.random.default_rng(0)
    found = [certify(draw(rng, rows, slope), draw(rng, rows, slope), 0.05).threshold for _ in range(1000)]
    certified = [threshold for threshold in found if threshold is not None]
    broken = sum(slope * threshold / 2 > 0.05 for threshold in certified)
    print(f"{len(certified)} certified, {broken} broken")
    assert len(certified) >= least_certified
    assert broken <= binom.ppf(0.99, 1000, 0.05)


@pytest.mark.parametrize(("limit", "needed"), [(0.05, 59), (0.02, 149), (0.01, 299)])
def test_even_without_errors_it_takes_enough_messages(limit, needed):
    assert certify(flawless(needed), flawless(500), limit).certified
    refused = certify(flawless(needed - 1), flawless(500), limit)
    assert (refused.certified, refused.threshold) == (False, None)


def test_it_says_about_how_many_more_labels_would_do():
    refused = certify(flawless(10), flawless(500), 0.05)
    assert 49 <= refused.labels_needed <= 60
    assert str(refused.labels_needed) in refused.detail


def test_a_model_that_is_too_often_wrong_is_told_so():
    rng = np.random.default_rng(1)
    bad = RiskSample(np.full(300, 0.5), np.ones(300, dtype=bool), rng.random(300) < 0.4)
    assert "no threshold yet shows" in certify(bad, bad, 0.05).detail


def tables(n, **golden_columns):
    ids = [str(number) for number in range(n)]
    golden = pd.DataFrame({"id": ids, "group": ids, "intent": "a", "role": "calibration", "random": True})
    golden = golden.assign(**{"should_escalate": False, "sensitive": False, **golden_columns})
    predictions = pd.DataFrame(
        {"id": ids, "intent": "a", "confidence": 0.9, "risk": 0.01, "similarity": None}
    )
    signals = {"findings": "{}"}
    return predictions.assign(**signals, unclassifiable=None, draft=None, error=None), golden


@pytest.mark.parametrize(
    ("columns", "counted"),
    [({}, 100), ({"random": False}, 0), ({"role": "train"}, 0), ({"role": "test"}, 0), ({"group": "one"}, 1)],
)
def test_only_random_reserved_labels_count_one_a_conversation(columns, counted):
    resolved = resolve_policy(PolicySettings(max_risk="certified"), *tables(100, **columns), {}, False)
    assert resolved.certificate.rows == counted
    assert (resolved.policy.max_risk is not None) == (counted == 100)


def test_words_and_percentiles_become_numbers():
    index = {"exchanges": 100, "similarity_percentiles": [p / 200 for p in range(101)]}
    policy = resolve_policy(PolicySettings(missed_cost=3.0), *tables(1), index, False).policy
    assert (policy.max_risk, policy.min_similarity, policy.replies) == (0.25, 0.05, True)


def test_a_small_history_turns_the_evidence_rule_off_with_a_warning():
    index = {"exchanges": 99, "similarity_percentiles": [0.5] * 101}
    resolved = resolve_policy(PolicySettings(), *tables(1), index, False)
    assert resolved.policy.min_similarity is None
    assert "has 99" in resolved.warnings[0]

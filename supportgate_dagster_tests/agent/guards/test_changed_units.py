import pytest

from supportgate_dagster.agent.guards.claims import unsupported_claims

POLICY = "You can return unused items within 30 days. Delivery takes 3 working days."


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [
        ("You can return unused items within 30 weeks.", {"unit"}),
        ("You can return unused items within 30 days.", set()),
        ("Delivery takes 3 days.", set()),
        ("You can return unused items within 30 days. The return postage is on us.", {"money"}),
    ],
)
def test_a_policy_is_not_stretched(draft, kinds):
    assert {claim.partition(":")[0] for claim in unsupported_claims(draft, [], [POLICY])} == kinds

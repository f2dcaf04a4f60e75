"""A sentence with no subject of its own is no sensitive intent, and one with a subject still is."""

import pytest

from supportgate_dagster.agent.guards.intents import SensitiveIntents, has_subject
from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.core.settings.intents import Intent
from supportgate_dagster.models.roles import Models


@pytest.mark.parametrize(
    "sentence",
    ["That was not me at all.", "It wasn't us.", "Someone did this.", "Why is it $40?", "请帮我退款"],
)
def test_a_denial_a_stranger_an_amount_or_another_language_is_a_subject(sentence):
    assert has_subject(sentence)


def test_only_the_sentences_with_a_subject_are_held():
    taxonomy = {
        "billing": Intent(description="A wrong, failed or unexpected charge, or a refund.", sensitive=True),
        "orders": Intent(description="Where a parcel is, or a change of address."),
    }
    guard = SensitiveIntents(taxonomy, Models(ModelSettings(), cache=None).encoder)
    without = ["How do I fix it?", "Why did this happen?", "Something must be wrong.", "Is that a mistake?"]
    assert list(guard.find(without, None)) == []
    assert len(list(guard.find(["Can I get it refunded?", "Please fix the double charge."], None))) == 2
